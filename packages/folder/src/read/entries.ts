import { type Dirent, existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { FolderEntry } from '@crabrix/project/folder';
import { isExecutable, pathFrom, readPlain } from './files.ts';

export type DiskEntry = FolderEntry & { location?(): string };

function follow(root: string, link: string): { path: string } | { reason: string } {
  if (!existsSync(link)) return { reason: 'it is a broken symbolic link' };
  const path = pathFrom(root, realpathSync.native(link));
  const isOutside = isAbsolute(path) || path.split('/')[0] === '..';
  return isOutside ? { reason: 'it is a symbolic link that leads out of the folder' } : { path: path.normalize('NFC') };
}

function entryOf(root: string, folder: string, found: Dirent): DiskEntry {
  const { name } = found;
  const location = (): string => join(folder, name);
  if (name.includes('\uFFFD') && !existsSync(location()))
    return { name, kind: 'other', reason: 'its name is not UTF-8' };
  if (found.isDirectory()) return { name, kind: 'folder', list: async () => entriesOf(root, location()) };
  if (found.isSymbolicLink()) return { name, kind: 'link', follow: async () => follow(root, location()) };
  if (!found.isFile()) return { name, kind: 'other', reason: 'it is a pipe, socket or device' };
  const open = async () => {
    const stats = lstatSync(location());
    return { size: stats.size, executable: isExecutable(stats), read: async () => readPlain(location()) };
  };
  return { name, kind: 'file', open, location };
}

/** A folder at or below `root`, which is a real path. The calls block, since that is several times quicker. */
export function entriesOf(root: string, folder = root): FolderEntry[] {
  return readdirSync(folder, { withFileTypes: true }).map((found) => entryOf(root, folder, found));
}
