import { lstat, open, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Collected, collectFiles, type FolderEntry, type FolderOptions } from '@crabrix/project/folder';
import { CrabrixError } from '@crabrix/protocol';
import { failOnDisk, lineage, PLAIN_READ, readSettings } from './disk.ts';
import { walk } from './walk.ts';

const SNIFFED_BYTES = 8000;

/** Git's test. It lets a compiled program with no extension be skipped rather than counted against the limits. */
async function isBinary(location: string): Promise<boolean> {
  const file = await open(location, PLAIN_READ);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(SNIFFED_BYTES));
    return buffer.subarray(0, bytesRead).includes(0);
  } finally {
    await file.close();
  }
}

async function workspaceAbove(root: string): Promise<string | undefined> {
  for (const folder of lineage(root).slice(1)) {
    const manifest = await readSettings(join(folder, 'Cargo.toml'));
    if (/^[ \t]*\[ *workspace *[\].]/m.test(manifest)) return manifest;
  }
  return undefined;
}

async function collect(root: string, exclude: string[], options: FolderOptions): Promise<Collected> {
  const { files, skipped } = await walk(root, exclude);
  const entries: FolderEntry[] = [];
  for (const [path, location] of files) {
    const { size } = await lstat(location);
    const tooLarge = size > options.limits.maxFileBytes && !/\.(rs|toml)$/.test(path);
    if (tooLarge && (await isBinary(location))) skipped.push({ path, reason: 'it is not text' });
    else entries.push({ path, size, read: () => readFile(location, { flag: PLAIN_READ }) });
  }
  const collected = await collectFiles(entries, { ...options, workspaceManifest: await workspaceAbove(root) });
  return { ...collected, skipped: [...skipped, ...collected.skipped].sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

/** What of a folder on disk goes into a room. */
export async function readFolder(folder: string, options: FolderOptions & { exclude?: string[] }): Promise<Collected> {
  try {
    return await collect(await realpath(folder), options.exclude ?? [], options);
  } catch (error) {
    if (error instanceof CrabrixError && error.details?.paths) {
      const flags = error.code === 'LIMIT_EXCEEDED' ? '--exclude PATTERN' : '--exclude PATTERN and --entry PATH';
      throw new CrabrixError(error.code, error.message, { ...error, action: `${error.action} See ${flags}.` });
    }
    return failOnDisk(error, 'read', 'Name a folder that you can read, or leave that path out with --exclude.');
  }
}
