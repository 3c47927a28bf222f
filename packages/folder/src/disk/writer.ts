import {
  chmodSync,
  chownSync,
  close,
  constants,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersOf, foldPath } from '@crabrix/project';
import { isWithin } from '@crabrix/project/cargo';
import { isGitDirectory } from '@crabrix/project/folder';
import { randomBytes, toHex } from '@crabrix/protocol';
import { holdsBytes, openPlain, statOf } from '../read/files.ts';
import { type Incoming, isNested } from '../reconcile/incoming.ts';
import type { Version } from '../reconcile/state.ts';

const READ_BITS = 0o444;
const EXECUTE_BITS = 0o111;
/** Well under the usual limit on open files. */
const MAX_CLOSING = 512;

/** Where a room's path is on disk. It throws, with the reason, if writing there could do more than change that one file. */
function locate(root: string, path: string, isWriting: boolean): string {
  let location = root;
  for (const name of path.split('/')) {
    const stats = statOf(location);
    if (stats && !stats.isDirectory()) throw new Error('a file or a symbolic link is where its folder would be');
    // Only a name with two Unicode forms, or a folder with a HEAD, is worth a listing.
    const isPlain =
      /^[ -~]*$/.test(name) && foldPath(name) !== 'head' && !(isWriting && statOf(join(location, 'HEAD')));
    const names = stats && !isPlain ? readdirSync(location) : [];
    if (isWriting && isGitDirectory([...names, name])) throw new Error('it would be part of a Git repository');
    location = join(location, names.find((other) => other.normalize('NFC') === name) ?? name);
  }
  if (statOf(location)?.isSymbolicLink()) throw new Error('it is a symbolic link');
  return location;
}

function holds(location: string, version: Version | undefined): boolean {
  const stats = statOf(location);
  if (!stats || !version) return !stats && !version;
  return stats.isFile() && stats.size === version.data.length && holdsBytes(location, version.data);
}

/** Writes a file beside `location` that can take its place, with the mode and owner of `like`. */
function prepare(location: string, { data, executable }: Version, like: Stats | undefined): string {
  const temporary = join(dirname(location), `.${toHex(randomBytes(6))}.crabrix-tmp`);
  try {
    writeFileSync(temporary, data, { flag: 'wx', mode: like ? 0o600 : executable ? 0o777 : 0o666 });
    if (!like) return temporary;
    const mode = like.mode & 0o777;
    const wanted = executable ? mode | ((mode & READ_BITS) >> 2) : mode & ~EXECUTE_BITS;
    chmodSync(temporary, executable === !!(mode & constants.S_IXUSR) ? mode : wanted);
    if (process.getuid?.() === 0) chownSync(temporary, like.uid, like.gid);
    return temporary;
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

let closing = 0;

/**
 * Whoever lets go of a replaced file last waits while its blocks are freed, which can take longer than all the rest of
 * a write. So it is held, and closed on another thread. Windows would not replace an open file.
 */
function keepOpen(location: string): (() => void) | undefined {
  if (process.platform === 'win32' || closing >= MAX_CLOSING) return undefined;
  const file = openPlain(location);
  closing++;
  return () => close(file, () => closing--);
}

/** As Git does, so that a file can take the place of a folder. */
function removeEmptyFolders(root: string, location: string): void {
  for (let folder = dirname(location); folder !== root && readdirSync(folder).length === 0; folder = dirname(folder)) {
    rmdirSync(folder);
  }
}

function applyNested(root: string, { path, after }: Incoming, source: NonNullable<Incoming['source']>): boolean {
  const emptied = foldersOf(source.path).filter((folder) => isWithin(folder, path));
  if (emptied.some((folder) => readdirSync(locate(root, folder, false)).length > 1))
    throw new Error('a folder has that path');
  return (
    applyChange(root, { path: source.path, before: source.base, after: undefined }) &&
    applyChange(root, { path, before: undefined, after })
  );
}

/** Makes one change, atomically, if the disk still holds what it starts from. Nothing else runs in between. */
export function applyChange(root: string, change: Incoming): boolean {
  const { path, before, after, source } = change;
  if (source && isNested(source.path, path)) return applyNested(root, change, source);
  const location = locate(root, path, !!after);
  const origin = source && locate(root, source.path, false);
  // Without case, a file that is renamed to another spelling is already there.
  const isRespelt = origin !== undefined && !before && statOf(origin)?.ino === statOf(location)?.ino;
  const isAsSeen = (): boolean => (isRespelt || holds(location, before)) && (!origin || holds(origin, source?.base));
  const old = statOf(origin ?? location);
  // A file that is written over is compared once, at the last moment.
  const isOverwritten = !origin && before && after && old?.isFile();
  if (!isOverwritten && !isAsSeen()) {
    if (statOf(location)?.isDirectory()) throw new Error('a folder has that path');
    return false;
  }
  if (old && !(old.mode & constants.S_IWUSR)) throw new Error('the file is read-only');
  if (!after) {
    rmSync(location);
    removeEmptyFolders(root, location);
    return true;
  }
  if (!isOverwritten) mkdirSync(dirname(location), { recursive: true });
  if (origin && after.data === source?.base.data && after.executable === source.base.executable)
    renameSync(origin, location);
  else {
    const temporary = prepare(location, after, old);
    let isPlaced = false;
    let release: (() => void) | undefined;
    try {
      if (!isAsSeen()) return false;
      if (isOverwritten) release = keepOpen(location);
      if (origin) renameSync(origin, location);
      renameSync(temporary, location);
      isPlaced = true;
    } finally {
      release?.();
      if (!isPlaced) rmSync(temporary, { force: true });
    }
  }
  if (origin) removeEmptyFolders(root, origin);
  return true;
}
