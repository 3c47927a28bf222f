import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { type Bytes, CrabrixError } from '@crabrix/protocol';

/** Holds even if a link or a pipe takes a file's place after it was looked at. Windows has neither flag. */
const PLAIN_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export const openPlain = (location: string): number => openSync(location, PLAIN_READ);

export function readPlain(location: string): Bytes {
  const file = openPlain(location);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

const block = Buffer.allocUnsafeSlow(64 * 1024);

/** Compares a block at a time, since fresh memory for a large file costs more than reading it. */
export function holdsBytes(location: string, data: Uint8Array): boolean {
  const file = openPlain(location);
  try {
    for (let at = 0; ; ) {
      const read = readSync(file, block);
      if (read === 0) return at === data.length;
      if (!block.subarray(0, read).equals(data.subarray(at, at + read))) return false;
      at += read;
    }
  } finally {
    closeSync(file);
  }
}

/** Undefined when nothing is there, also because a file stands where a folder would have to. */
export function statOf(location: string): Stats | undefined {
  try {
    return lstatSync(location, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Undefined also when its folder may not be read, or the name is none that a file can have. */
export function entryAt(location: string): Stats | undefined {
  try {
    return statOf(location);
  } catch {
    return undefined;
  }
}

/** Differs after any change to a file, or to the names in a folder. */
export function signatureOf(stats: Stats | undefined): string | undefined {
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** A file's times come from a clock that ticks every few milliseconds, and some file systems keep only seconds. */
export const TICK_MS = { fine: 20, coarse: 2020 };

/** Whether a further change could still leave the signature as it is. Git calls such a file racy. */
export function isRacy({ ctimeMs }: Stats): boolean {
  return Math.abs(Date.now() - ctimeMs) < (ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine);
}

/** Of whatever a location leads to, through symbolic links. */
export function statThrough(location: string): Stats | undefined {
  try {
    return statSync(location, { throwIfNoEntry: false });
  } catch {
    // A file stands where a folder would have to, or the name is none that a file can have.
    return undefined;
  }
}

/** Equal to an earlier stamp only if what the location leads to has not changed since. */
export function stampOf(location: string): string | symbol | undefined {
  const stats = statThrough(location);
  return stats && isRacy(stats) ? Symbol() : signatureOf(stats);
}

export const temporaryOf = (location: string): string => `${location}.tmp`;

/** A crash leaves the old content or the new. */
export function replaceFile(location: string, data: string | Uint8Array): void {
  const temporary = temporaryOf(location);
  try {
    writeFileSync(temporary, data);
    renameSync(temporary, location);
  } catch (error) {
    // It may hold the last free space of the disk.
    rmSync(temporary, { force: true });
    throw error;
  }
}

export function isExecutable({ mode }: Stats): boolean {
  return (mode & constants.S_IXUSR) !== 0;
}

/** The text of a plain file, or nothing when there is none. */
export function readSettings(location: string): string {
  return statOf(location)?.isFile() ? new TextDecoder().decode(readPlain(location)) : '';
}

/** A room's path is composed, and a disk may hold it decomposed. */
export const spellingsOf = (path: string): string[] => [path, path.normalize('NFD')];

/** With `/` on every system. */
export function pathFrom(base: string, location: string): string {
  return relative(base, location).replaceAll(sep, '/');
}

/** The folder, then each one above it. */
export function lineage(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...lineage(dirname(folder))];
}

/** Why a system call failed, in words. Undefined for any other error. */
export function systemReason(cause: unknown): string | undefined {
  return getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1];
}

/** Turns a failed system call into an error that names the file, and throws anything else as it is. */
export function failOnDisk(cause: unknown, verb: 'read' | 'write', action: string): never {
  const { path } = cause as NodeJS.ErrnoException;
  const reason = systemReason(cause);
  if (!reason) throw cause;
  throw new CrabrixError('INVALID_ARGUMENT', `Cannot ${verb}${path ? ` "${path}"` : ''}: ${reason}.`, {
    action,
    cause,
  });
}
