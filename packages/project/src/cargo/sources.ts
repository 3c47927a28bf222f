import { isManifest } from './paths.ts';

/** All that reading a workspace asks about a project's files. Lists are sorted. */
export interface Sources {
  has(path: string): boolean;
  manifests(): readonly string[];
  /** The files that Cargo's conventions make targets, in a folder such as `tests`: `NAME.rs` and `NAME/main.rs`. */
  rootsIn(folder: string): readonly string[];
}

const ROOTS = [String.raw`\.rs`, String.raw`/main\.rs`].map(
  (ending) => new RegExp(`^((?:.*/)?(?:bin|examples|tests|benches))/[^/.][^/]*${ending}$`, 's'),
);
const NONE: readonly string[] = [];

export class SortedPaths {
  private readonly paths = new Set<string>();
  private sorted: readonly string[] | undefined;

  /** The same array until a path comes or goes. */
  get list(): readonly string[] {
    this.sorted ??= [...this.paths].sort();
    return this.sorted;
  }

  set(path: string, isThere: boolean): void {
    if (this.paths.has(path) === isThere) return;
    this.paths[isThere ? 'add' : 'delete'](path);
    this.sorted = undefined;
  }
}

/** A project's paths, kept up to date at a cost that follows what changed. */
export class SourceIndex implements Sources {
  private readonly paths = new Set<string>();
  private readonly manifestPaths = new SortedPaths();
  private readonly roots = new Map<string, SortedPaths>();

  set(path: string, isThere: boolean): void {
    this.paths[isThere ? 'add' : 'delete'](path);
    if (isManifest(path)) this.manifestPaths.set(path, isThere);
    for (const shape of ROOTS) {
      const folder = shape.exec(path)?.[1];
      if (folder === undefined) continue;
      const roots = this.roots.get(folder) ?? new SortedPaths();
      roots.set(path, isThere);
      this.roots.set(folder, roots);
    }
  }

  has(path: string): boolean {
    return this.paths.has(path);
  }

  manifests(): readonly string[] {
    return this.manifestPaths.list;
  }

  rootsIn(folder: string): readonly string[] {
    return this.roots.get(folder)?.list ?? NONE;
  }
}
