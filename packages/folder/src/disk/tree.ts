import { existsSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isManifest } from '@crabrix/project/cargo';
import { FolderReader, maxNames } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import type { DiskTree } from '../guard/guard.ts';
import { entriesOf } from '../read/entries.ts';
import { pathFrom, readSettings, signatureOf } from '../read/files.ts';
import { workspaceAbove } from '../read/read-folder.ts';
import type { Scanner } from './scanner.ts';

const MAX_LINKS = 40;

/** Where a location leads, also through a link to a file that the room has yet to create. */
function destinationOf(location: string, links = 0): string {
  if (existsSync(location)) return realpathSync.native(location);
  if (dirname(location) === location) return location;
  const folder = destinationOf(dirname(location), links);
  const own = join(folder, basename(location));
  try {
    return links < MAX_LINKS ? destinationOf(resolve(folder, readlinkSync(own)), links + 1) : own;
  } catch {
    // It is no link.
    return own;
  }
}

/** The disk as the guard reads it. For a workspace's member that is all of the workspace, whose other members may build with it. */
export async function diskTree(root: string, scanner: Scanner, limits: Limits): Promise<DiskTree> {
  const top = workspaceAbove(root) ?? root;
  const prefix = top === root ? '' : `${pathFrom(top, root)}/`;
  const around = prefix
    ? await new FolderReader(entriesOf(top), { exclude: [`/${prefix}`] }).walk('', 10 * maxNames(limits))
    : undefined;
  const outer = around?.files.map(({ path }) => path) ?? [];
  const realLocation = (path: string): string => destinationOf(resolve(top, path));
  let listed: { own: string[]; all: string[] } | undefined;
  return {
    prefix,
    paths() {
      const own = scanner.paths;
      if (listed?.own !== own) listed = { own, all: [...outer, ...own.map((path) => prefix + path)] };
      return listed.all;
    },
    read(path) {
      const text = readSettings(realLocation(path));
      if (!isManifest(path)) return text;
      // A path that is absolute, or goes through a link or a folder outside, may still lead into the tree.
      const folder = resolve(top, path, '..');
      const direct = (written: string): string =>
        JSON.stringify(pathFrom(folder, realLocation(resolve(folder, written))) || '.');
      return text.replace(/(?<=\bpath["']?[ \t]*=[ \t]*)(["'])(.+?)\1/g, (whole, _quote, written) =>
        written.endsWith('.rs') ? whole : direct(written),
      );
    },
    real: (path) => pathFrom(top, realLocation(path)),
    stamp(path) {
      try {
        return signatureOf(statSync(`${top}/${path}`, { throwIfNoEntry: false }));
      } catch {
        // A file stands where a folder would have to, or the name is none that a file can have.
        return undefined;
      }
    },
  };
}
