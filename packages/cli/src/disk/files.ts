import { constants } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { CrabrixError } from '@crabrix/protocol';

/** Holds even if a link or a pipe takes a file's place after it was looked at. Windows has neither flag. */
export const PLAIN_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

const MAX_SETTINGS_BYTES = 1024 * 1024;

/** The text of a .gitignore or Cargo.toml, or nothing when there is no such plain file. */
export async function readSettings(path: string): Promise<string> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile()) return '';
  if (stats.size > MAX_SETTINGS_BYTES) {
    throw new CrabrixError('LIMIT_EXCEEDED', `"${path}" is over ${MAX_SETTINGS_BYTES} bytes.`, {
      action: 'Shorten it.',
    });
  }
  return new TextDecoder().decode(await readFile(path, { flag: PLAIN_READ }));
}

/** The folder, then each one above it. */
export function lineage(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...lineage(dirname(folder))];
}

/** Turns a failed system call into an error that names the file, and throws anything else as it is. */
export function failOnDisk(cause: unknown, verb: 'read' | 'write', action: string): never {
  const { errno, path } = cause as NodeJS.ErrnoException;
  const [, reason] = getSystemErrorMap().get(errno ?? 0) ?? [];
  if (!reason) throw cause;
  throw new CrabrixError('INVALID_ARGUMENT', `Cannot ${verb}${path ? ` "${path}"` : ''}: ${reason}.`, {
    action,
    cause,
  });
}
