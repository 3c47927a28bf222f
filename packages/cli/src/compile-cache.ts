// Lets Node 22 and later keep the bytecode of what is imported after this, which shortens every later start.
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import * as modules from 'node:module';
import { join } from 'node:path';
import { crabrixHome } from '@crabrix/engine/home';

const PRIVATE = 0o700;

/** Node runs what it finds there, so nobody else may be able to put anything in. */
function isPrivate(folder: string): boolean {
  const { uid, mode } = statSync(folder);
  return !process.geteuid || (uid === process.geteuid() && (mode & 0o022) === 0);
}

/** Node never removes what other versions of itself or of Crabrix left, so each month begins afresh. */
function thisMonth(cache: string): string {
  const month = new Date().toISOString().slice(0, 7);
  const folder = join(cache, month);
  if (mkdirSync(folder, { recursive: true, mode: PRIVATE })) {
    for (const name of readdirSync(cache))
      if (name !== month && /^\d{4}-\d\d$/.test(name)) rmSync(join(cache, name), { recursive: true, force: true });
  }
  return folder;
}

try {
  const home = crabrixHome();
  const cache = join(home, 'node-cache');
  if (isPrivate(home)) {
    mkdirSync(cache, { recursive: true, mode: PRIVATE });
    if (isPrivate(cache))
      (modules as unknown as { enableCompileCache(folder: string): void }).enableCompileCache(thisMonth(cache));
  }
} catch {
  // The home folder is missing or read-only, and commands work as well without the cache.
}
