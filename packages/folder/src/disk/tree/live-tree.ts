import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { isManifest, SortedPaths } from '@crabrix/project/cargo';
import type { Limits } from '@crabrix/protocol';
import type { DiskTree } from '../../guard/guard.ts';
import { isHidden } from '../../guard/kinds.ts';
import { Memo } from '../../guard/memo.ts';
import { Listing } from '../../guard/tree.ts';
import { entryAt, pathFrom, readSettings, signatureOf, stampOf, statThrough } from '../../read/files.ts';
import { workspaceAbove } from '../../read/read-folder.ts';
import { inSlices, type Pause } from '../pace.ts';
import type { Scanner } from '../scanner.ts';
import { destinationOf, destinationsIn } from './destinations.ts';
import { Surroundings } from './surroundings.ts';
import { Unshared } from './unshared.ts';

/** What its owner may not read, the owner's tools cannot read either. */
function readIfAllowed(location: string): string {
  try {
    return readSettings(location);
  } catch (error) {
    if (['EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

/**
 * The disk as the guard reads it. For a workspace's member that is all of the workspace, whose other members may build
 * with it. Each refresh checks the files that were read. Where names lead, and what source is absent, is checked once
 * one of those files has changed, the scanner has seen a name change, or there has been a rescan.
 */
export class LiveTree implements DiskTree {
  readonly memo = new Memo();
  readonly listing = new Listing();
  readonly distrustsBroken = true;
  /** Any of them may be a link to a tool's folder. */
  private readonly hiddenFiles = new SortedPaths();
  private readonly unshared: Unshared;
  private readonly destination = destinationsIn(this.memo);
  private searched: { hidden: readonly string[]; leftOut: readonly string[]; folders: string[] } | undefined;
  private listedUnshared: ReadonlySet<string> = new Set();
  private outer: ReadonlySet<string> = new Set();
  private version = 0;

  readonly stamp = this.memo.watchedFact((path) => stampOf(this.locationOf(path)));
  readonly real = this.memo.derived((path) => pathFrom(this.top, this.destination(this.locationOf(path)).location));
  /** Far more source is looked for than is there. Any other file is watched even while it is absent. */
  readonly has = (path: string): boolean => !path.endsWith('.rs') || this.destination(this.locationOf(path)).exists;

  static async open(root: string, scanner: Scanner, limits: Limits): Promise<LiveTree> {
    const top = workspaceAbove(root) ?? root;
    const prefix = top === root ? '' : `${pathFrom(top, root)}/`;
    const surroundings = new Surroundings(top, prefix, limits);
    await surroundings.refresh();
    return new LiveTree(top, prefix, surroundings, scanner);
  }

  private constructor(
    private readonly top: string,
    readonly prefix: string,
    private readonly surroundings: Surroundings,
    private readonly scanner: Scanner,
  ) {
    this.unshared = new Unshared(top);
    this.followSurroundings();
    for (const path of scanner.paths) this.list(prefix + path);
  }

  /** How many system calls a rescan takes. */
  get size(): number {
    return this.unshared.size + this.surroundings.size;
  }

  refresh(): void {
    this.followScanner();
    const [was, now] = [this.listedUnshared, this.unshared.paths];
    if (was !== now) {
      this.listedUnshared = now;
      for (const path of was) if (!now.has(path)) this.list(path);
      for (const path of now) if (!was.has(path)) this.list(path);
      this.version++;
    }
    this.memo.refresh(this.version);
  }

  /** Looks again at what is not shared, which no event tells of. */
  async rescan(pause: Pause): Promise<void> {
    // A folder there may go while it is listed. The next rescan tries again, and the shared folder need not wait.
    await this.surroundings.refresh(pause).catch(() => {});
    this.followSurroundings();
    await inSlices(this.unshared.refresh(this.followScanner()), pause);
  }

  signature(path: string): string | undefined {
    return signatureOf(statThrough(this.locationOf(path)));
  }

  read(path: string): string {
    const text = readIfAllowed(destinationOf(this.locationOf(path)));
    if (!isManifest(path)) return text;
    // A path that is absolute, or goes through a link or a folder outside, may still lead into the tree.
    const folder = resolve(this.top, path, '..');
    const direct = (written: string): string =>
      JSON.stringify(pathFrom(folder, this.destination(resolve(folder, written)).location) || '.');
    return text.replace(/(?<=\bpath["']?[ \t]*=[ \t]*)(["'])(.+?)\1/g, (whole, _quote, written) =>
      written.endsWith('.rs') ? whole : direct(written),
    );
  }

  private locationOf(path: string): string {
    return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(this.top, path);
  }

  private followSurroundings(): void {
    const [was, now] = [this.outer, this.surroundings.paths];
    if (was === now) return;
    this.outer = now;
    for (const path of [...was, ...now]) if (was.has(path) !== now.has(path) && !path.endsWith('/')) this.list(path);
    this.searched = undefined;
    this.version++;
  }

  /** Gives the folders in which to search for what is not shared. If they may have changed, it searches them at once. */
  private followScanner(): string[] {
    const { scanner, prefix, searched } = this;
    const renamed = scanner.takeRenamed().map((path) => prefix + path);
    for (const path of renamed) this.list(path);
    this.version += renamed.length;
    const isHiddenLink = (path: string): boolean =>
      isHidden(basename(path)) && !!entryAt(this.locationOf(path))?.isSymbolicLink();
    const isStale = renamed.some((path) => this.unshared.hasLinks || isHiddenLink(path));
    const [hidden, { leftOut }] = [this.hiddenFiles.list, scanner];
    if (!isStale && searched?.hidden === hidden && searched.leftOut === leftOut) return searched.folders;
    const closed = [...[...this.outer].filter((path) => path.endsWith('/')), ...leftOut.map((path) => prefix + path)];
    const folders = [...hidden, ...closed.map((path) => path.slice(0, -1))];
    Array.from(this.unshared.refresh(folders));
    this.searched = { hidden, leftOut, folders };
    return folders;
  }

  private list(path: string): void {
    const { prefix } = this;
    const isFound = this.outer.has(path) || (path.startsWith(prefix) && this.scanner.has(path.slice(prefix.length)));
    this.listing.set(path, isFound || this.listedUnshared.has(path));
    if (isHidden(basename(path))) this.hiddenFiles.set(path, isFound);
  }
}
