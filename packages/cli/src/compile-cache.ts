// Lets Node 22 and later keep the bytecode of what is imported after this, which shortens every later start.
import { mkdirSync, statSync } from 'node:fs';
import * as modules from 'node:module';
import { join } from 'node:path';
import { crabrixHome } from '@crabrix/engine/home';

const PRIVATE = 0o700;

/** Node runs what it finds there, so nobody else may be able to put anything in. */
function isPrivate(folder: string): boolean {
  const { uid, mode } = statSync(folder);
  return !process.geteuid || (uid === process.geteuid() && (mode & 0o022) === 0);
}

try {
  const home = crabrixHome();
  const cache = join(home, 'node-cache');
  if (isPrivate(home)) {
    mkdirSync(cache, { recursive: true, mode: PRIVATE });
    if (isPrivate(cache))
      (modules as unknown as { enableCompileCache(folder: string): void }).enableCompileCache(cache);
  }
} catch {
  // The home folder is missing or read-only, and commands work as well without the cache.
}
