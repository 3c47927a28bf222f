import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isManifest } from '@crabrix/project/cargo';
import { FolderReader, maxNames } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import type { DiskTree } from '../guard/guard.ts';
import { isHidden } from '../guard/kinds.ts';
import { entriesOf } from '../read/entries.ts';
import { pathFrom, readSettings, stampOf } from '../read/files.ts';
import { workspaceAbove } from '../read/read-folder.ts';
import type { Scanner } from './scanner.ts';
import { Unshared } from './unshared.ts';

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

/** What its owner may not read, the owner's tools cannot read either. */
function readIfAllowed(location: string): string {
  try {
    return readSettings(location);
  } catch (error) {
    if (['EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

export interface LiveTree extends DiskTree {
  /** Looks again at what is not shared, which no event tells of. Gives the number of system calls that this takes. */
  rescan(): number;
}

/** The disk as the guard reads it. For a workspace's member that is all of the workspace, whose other members may build with it. */
export async function diskTree(root: string, scanner: Scanner, limits: Limits): Promise<LiveTree> {
  const top = workspaceAbove(root) ?? root;
  const prefix = top === root ? '' : `${pathFrom(top, root)}/`;
  const around = prefix
    ? await new FolderReader(entriesOf(top), { exclude: [`/${prefix}`] }).walk('', 10 * maxNames(limits))
    : undefined;
  const found = [...(around?.files ?? []), ...(around?.skipped ?? [])].map(({ path }) => path);
  const outer = found.filter((path) => path !== prefix);
  const locationOf = (path: string): string =>
    path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(top, path);
  const realLocation = (path: string): string => destinationOf(locationOf(path));
  const unshared = new Unshared(top);
  let known: { own: string[]; leftOut: string[]; files: string[]; folders: string[] } | undefined;
  let listed: { files: string[]; others: string[]; all: string[] } | undefined;
  const current = (): NonNullable<typeof known> => {
    const { paths: own, leftOut } = scanner;
    if (known?.own === own && known.leftOut === leftOut) return known;
    const all = [...outer, ...[...own, ...leftOut].map((path) => prefix + path)];
    // A hidden name may be a link to a tool's folder.
    const folders = all.filter((path) => path.endsWith('/') || isHidden(basename(path)));
    const files = known?.own === own ? known.files : all.filter((path) => !path.endsWith('/'));
    known = { own, leftOut, files, folders: folders.map((path) => path.replace(/\/$/, '')) };
    unshared.refresh(known.folders);
    return known;
  };
  return {
    prefix,
    paths() {
      const [{ files }, others] = [current(), unshared.paths];
      if (listed?.files !== files || listed.others !== others) listed = { files, others, all: [...files, ...others] };
      return listed.all;
    },
    rescan() {
      unshared.refresh(current().folders);
      return unshared.size;
    },
    read(path) {
      const text = readIfAllowed(realLocation(path));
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
    stamp: (path) => stampOf(locationOf(path)),
  };
}
