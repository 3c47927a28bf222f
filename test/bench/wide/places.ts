import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const CLI = join(ROOT, 'dist/cli.js');
/** Builds that later runs reuse. */
export const WORK = join(ROOT, '.cache/wide');

// Outside the checkout, whose .gitignore would keep `crabrix share` from reading it.
export const scratch = mkdtempSync(join(tmpdir(), 'crabrix-wide-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function newFolder(): string {
  return mkdtempSync(join(scratch, 'project-'));
}
