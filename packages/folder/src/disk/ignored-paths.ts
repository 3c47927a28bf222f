import type { Ignoring } from '@crabrix/project/folder';

export const UNTIL_ADDED = 'it was ignored earlier, so only `git add` shares it';

/** In a repository, what ignore rules have left out stays out when they go. A stash or a switch does not mean "share it". */
export class IgnoredPaths {
  private readonly kept = new Set<string>();

  constructor(
    private readonly paths: Set<string>,
    /** Whether a file was shared before, and the room has had all that is in it. */
    private readonly holdsBase: (path: string) => boolean,
    private readonly hasBasesIn: (folder: string) => boolean,
  ) {}

  reason({ path, reason, isThere, isInRepository }: Ignoring): string | undefined {
    if (reason && isThere && isInRepository) this.paths.add(path);
    if (reason || !isInRepository || !this.paths.has(path)) return reason;
    if (this.holdsBase(path)) return void this.paths.delete(path);
    if (this.hasBasesIn(path)) return undefined;
    if (isThere) this.kept.add(path);
    return UNTIL_ADDED;
  }

  /** A path is shared from now on. If it is a folder that was ignored, what is in it now was too. */
  open(path: string, names: Iterable<string>): void {
    if (!this.paths.has(path)) return;
    for (const name of names) this.paths.add(`${path}/${name}`);
    this.paths.delete(path);
  }

  /** The paths that have been kept out since the last call, though their rule has gone. */
  takeKept(): string[] {
    const paths = [...this.kept].sort();
    this.kept.clear();
    return paths;
  }
}
