import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { FolderReader, maxNames } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import type { DiskTree } from '../guard/guard.ts';
import { entriesOf } from '../read/entries.ts';
import { pathFrom, readSettings, signatureOf, statOf } from '../read/files.ts';
import { workspaceAbove } from '../read/read-folder.ts';
import type { Scanner } from './scanner.ts';

/** The disk as the guard reads it. For a workspace's member that is all of the workspace, whose other members may build with it. */
export async function diskTree(root: string, scanner: Scanner, limits: Limits): Promise<DiskTree> {
  const top = workspaceAbove(root) ?? root;
  const prefix = top === root ? '' : `${pathFrom(top, root)}/`;
  const around = prefix
    ? await new FolderReader(entriesOf(top), { exclude: [`/${prefix}`] }).walk('', 10 * maxNames(limits))
    : undefined;
  const outer = around?.files.map(({ path }) => path) ?? [];
  const realLocation = (path: string): string => {
    const location = resolve(top, path);
    return existsSync(location) ? realpathSync.native(location) : location;
  };
  let listed: { own: string[]; all: string[] } | undefined;
  return {
    prefix,
    paths() {
      const own = scanner.paths;
      if (listed?.own !== own) listed = { own, all: [...outer, ...own.map((path) => prefix + path)] };
      return listed.all;
    },
    read: (path) => readSettings(realLocation(path)),
    real: (path) => pathFrom(top, realLocation(path)),
    stamp: (path) => (existsSync(resolve(top, path)) ? signatureOf(statOf(realLocation(path))) : undefined),
  };
}
