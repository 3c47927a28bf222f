import type { Outgoing } from '../reconcile/outgoing.ts';
import { sameBytes, type Version } from '../reconcile/state.ts';

/** Finds where the owner has put a held file. A copy, or a move in several steps, shows only by its bytes. */
export class Copies {
  private readonly removed = new Map<string, Version>();

  constructor(private readonly isHeld: (path: string) => boolean) {}

  /** `bases` are from before the changes. */
  find(changes: readonly Outgoing[], bases: ReadonlyMap<string, Version>): [from: string, to: string][] {
    const found: [string, string][] = [];
    const savedBySize = new Map<number, [string, Version][]>();
    for (const change of changes) {
      const { path, from } = change;
      const [old, saved] = [bases.get(path), change.bases.at(-1)?.[1]];
      if (from !== undefined && this.isHeld(from)) found.push([from, path]);
      if (old && !saved && this.isHeld(path)) this.removed.set(path, old);
      if (saved?.data.length && !savedBySize.get(saved.data.length)?.push([path, saved]))
        savedBySize.set(saved.data.length, [[path, saved]]);
    }
    for (const versions of savedBySize.size > 0 ? [bases, this.removed] : [])
      for (const [from, { data }] of versions) {
        const alike = savedBySize.get(data.length)?.filter(([to, saved]) => to !== from && sameBytes(data, saved.data));
        if (alike?.length && this.isHeld(from)) for (const [to] of alike) found.push([from, to]);
      }
    return found;
  }
}

/** The folders whose renaming would make this move, each with its slash. */
export function renamedFolders(from: string, to: string): [from: string, to: string] | undefined {
  const [old, next] = [from.split('/'), to.split('/')];
  while (old.length > 1 && next.length > 1 && old.at(-1) === next.at(-1)) for (const names of [old, next]) names.pop();
  const [a, b] = [old.join('/'), next.join('/')];
  return a === from ? undefined : [`${a}/`, `${b}/`];
}
