import type { Ignoring } from '@crabrix/project/folder';

export const UNTIL_ADDED = 'it was ignored earlier, so only `git add` shares it';

/** In a repository, what ignore rules have left out stays out when they go. A stash or a switch does not mean "share it". */
export class IgnoredPaths {
  private readonly told = new Set<string>();
  private readonly untold: string[] = [];

  constructor(
    private readonly paths: Set<string>,
    /** Whether a file was shared before, and the room has had all that is in it. */
    private readonly holdsBase: (path: string) => boolean,
  ) {}

  reason({ path, reason, isThere, isInRepository }: Ignoring): string | undefined {
    if (reason && isThere && isInRepository) this.paths.add(path);
    if (reason || !isInRepository || !this.paths.has(path)) return reason;
    if (this.holdsBase(path)) {
      for (const paths of [this.paths, this.told]) paths.delete(path);
      return undefined;
    }
    if (isThere && !this.told.has(path)) {
      this.told.add(path);
      this.untold.push(path);
    }
    return UNTIL_ADDED;
  }

  /** The paths that stay out though their rule has gone, each once. */
  takeKept(): string[] {
    return this.untold.splice(0).sort();
  }
}
