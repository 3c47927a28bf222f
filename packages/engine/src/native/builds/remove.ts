import { execFile } from 'node:child_process';
import { lstat, rm } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** Deletes whatever a job left at a path, following no link. None of its processes may be alive. */
export async function remove(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    // A job can leave folders that are closed to their owner, or nested too deeply for any path to name.
    if (!(await lstat(path)).isDirectory()) throw error;
    await run('chmod', ['-R', 'u+rwx', path]);
    await run('rm', ['-rf', path]);
  }
}
