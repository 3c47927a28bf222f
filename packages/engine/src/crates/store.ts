import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type CacheOptions, toolchainFolder, writeAtomically } from '../toolchain/cache.ts';
import { type LibraryStore, MAX_STORED } from './set.ts';

/** A folder that cannot be read or written only means compiling again. */
export function folderStore(options: CacheOptions): LibraryStore {
  const folder = join(toolchainFolder(options), 'compiled-1');
  const put: LibraryStore['put'] = async (key, bytes) => {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeAtomically(join(folder, key), bytes);
    const paths = (await readdir(folder)).map((name) => join(folder, name));
    if (paths.length <= MAX_STORED) return;
    const dated = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
    for (const { path } of dated.sort((a, b) => b.time - a.time).slice(MAX_STORED)) await rm(path);
  };
  return {
    get: (key) => readFile(join(folder, key)).catch(() => undefined),
    put: (key, bytes) => put(key, bytes).catch(() => {}),
  };
}
