import type { Ignoring } from '@crabrix/project/folder';
import { WAIT_MS } from './settling.ts';

export const UNTIL_ADDED = 'it was ignored earlier, so only `git add` shares it';

function takeDue(times: Map<string, number>, now: number): string[] {
  return [...times].flatMap(([path, at]) => (at <= now ? path : []));
}

/**
 * What ignore rules have left out stays out when they go. An editor may empty an ignore file while it saves, and a
 * stash or a switch may take a rule away, and neither means "share it". Without Git, it is enough that a rule stays away.
 */
export class IgnoredPaths {
  private readonly paths = new Set<string>();
  /** For those that no rule matches now: when to share them, or in a repository when to say that they stay out. */
  private readonly sharedAt = new Map<string, number>();
  private readonly toldAt = new Map<string, number>();

  /** When `takeShared` will next have something. */
  get sharesAt(): number | undefined {
    return this.sharedAt.size > 0 ? [...this.sharedAt.values()].reduce((a, b) => Math.min(a, b)) : undefined;
  }

  reason({ path, reason, isThere, isInRepository }: Ignoring): string | undefined {
    if (reason) {
      if (isThere) this.paths.add(path);
      for (const times of [this.sharedAt, this.toldAt]) times.delete(path);
      return reason;
    }
    if (!this.paths.has(path)) return undefined;
    const times = isInRepository ? this.toldAt : this.sharedAt;
    if (isInRepository && !isThere) times.delete(path);
    else if (!times.has(path)) times.set(path, Date.now() + WAIT_MS.emptied);
    return isInRepository ? UNTIL_ADDED : 'it was ignored a moment ago';
  }

  /** The paths that the rules alone decide again. */
  takeShared(): string[] {
    const paths = takeDue(this.sharedAt, Date.now());
    for (const path of paths) for (const all of [this.paths, this.sharedAt]) all.delete(path);
    return paths;
  }

  /** The paths that stay out though their rule has gone, each once. */
  takeKept(): string[] {
    const paths = takeDue(this.toldAt, Date.now());
    for (const path of paths) this.toldAt.set(path, Infinity);
    return paths.sort();
  }
}
