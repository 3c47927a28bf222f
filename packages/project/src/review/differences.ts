import { type Content, sameContent } from '../content/content.ts';
import type { ViewChange } from '../document/compare.ts';
import type { FileView, Original, ProjectView } from '../document/view.ts';
import { byPath } from '../paths/layout.ts';

/** A file at one moment. */
export type Side = Original;

/** One file before and after. A side is absent where the file was not in the project. */
export interface Difference {
  id: string;
  /** The later one, if there is one. */
  path: string;
  before?: Side;
  after?: Side;
  /** It is gone for good, and what it held with it. */
  purged?: true;
}

export function sideOf(file: FileView | undefined): Side | undefined {
  return file && !file.deleted ? { path: file.path, executable: file.executable, content: file } : undefined;
}

export function isSameSide(a: Side | undefined, b: Side | undefined): boolean {
  if (!a || !b) return a === b;
  return a.path === b.path && a.executable === b.executable && sameContent(a.content, b.content);
}

function differing(id: string, before: Side | undefined, after: Side | undefined): Difference[] {
  return isSameSide(before, after) ? [] : [{ id, path: ((after ?? before) as Side).path, before, after }];
}

/** Every file that has been added, moved, deleted or edited since the room began. It needs no content. */
export function sinceStart({ files, recovery, purged }: ProjectView): Difference[] {
  const kept = [...files, ...recovery].flatMap((file) => differing(file.id, file.original, sideOf(file)));
  return [...kept, ...purged.map((file) => ({ ...file, purged: true as const }))].sort(byPath);
}

export function ofCommit(changes: readonly ViewChange[]): Difference[] {
  return changes.flatMap(({ id, kind, path, before, after }) =>
    kind === 'purged' ? [{ id, path, purged: true as const }] : differing(id, sideOf(before), sideOf(after)),
  );
}

/** What to load in order to show or revert a difference. A plain move needs nothing. */
export function contentsOf({ before, after }: Pick<Difference, 'before' | 'after'>): Content[] {
  if (before && after && sameContent(before.content, after.content)) return [];
  return [before?.content, after?.content].filter((content) => !!content);
}
