import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { succeed } from '../support/commands.ts';
import { ROOT } from '../support/processes.ts';

/**
 * Copies the Go module, the crate and the plugin into a folder, as a clone has them, with a bridge packed from dist/.
 * The committed bridge is refreshed for releases only, so tests never run it.
 */
async function copyCarriers(folder: string) {
  const list = ['ls-files', '--cached', '--others', '--exclude-standard', 'go', 'rust', 'plugin'];
  for (const path of (await succeed('git', list, { cwd: ROOT })).trim().split('\n')) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(folder, path));
  }
  await succeed(join(ROOT, 'node_modules/.bin/tsx'), ['scripts/bridge.ts', '--into', folder], { cwd: ROOT });
}

/** A clone outside the checkout, for the tests of one file. */
export function useCarriers() {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
  const clone = join(folder, 'crabrix');
  beforeAll(() => copyCarriers(clone));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return clone;
}
