import { lstat, open, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Collected, collectFiles, type FolderEntry, type FolderOptions, isSource } from '@crabrix/project/folder';
import { CrabrixError } from '@crabrix/protocol';
import { failOnDisk, lineage, PLAIN_READ, readSettings } from './files.ts';
import { walk } from './walk.ts';

const SNIFFED_BYTES = 8000;

interface Selection extends FolderOptions {
  /** Patterns as in a .gitignore. */
  exclude?: string[];
  sourceOnly?: boolean;
}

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

async function collect(root: string, options: Selection): Promise<Collected> {
  const { files, skipped } = await walk(root, options.exclude ?? []);
  const entries: FolderEntry[] = [];
  for (const [path, location] of files) {
    const { size } = await lstat(location);
    const tooLarge = size > options.limits.maxFileBytes && !isSource(path);
    if (options.sourceOnly && !isSource(path)) skipped.push({ path, reason: 'it is not source' });
    else if (tooLarge && (await isBinary(location))) skipped.push({ path, reason: 'it is not text' });
    else entries.push({ path, size, read: () => readFile(location, { flag: PLAIN_READ }) });
  }
  const collected = await collectFiles(entries, { ...options, workspaceManifest: await workspaceAbove(root) });
  return { ...collected, skipped: [...skipped, ...collected.skipped].sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

/** What of a folder on disk goes into a room. */
export async function readFolder(folder: string, options: Selection): Promise<Collected> {
  try {
    return await collect(await realpath(folder), options);
  } catch (error) {
    if (error instanceof CrabrixError && error.details?.paths) {
      const flags =
        error.code === 'LIMIT_EXCEEDED' ? '--source-only and --exclude PATTERN' : '--exclude PATTERN and --entry PATH';
      throw new CrabrixError(error.code, error.message, { ...error, action: `${error.action} See ${flags}.` });
    }
    return failOnDisk(error, 'read', 'Name a folder that you can read, or leave that path out with --exclude.');
  }
}
