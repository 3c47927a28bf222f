import { sameContent } from '../content/content.ts';
import { byPath } from '../paths/layout.ts';
import type { FileView, ProjectView } from './view.ts';

export type ChangeKind = 'created' | 'modified' | 'moved' | 'deleted' | 'restored' | 'purged';

/** One file in two views. */
export interface FilePair {
  before?: FileView;
  after?: FileView;
}

export interface ViewChange extends FilePair {
  id: string;
  kind: ChangeKind;
  path: string;
  /** The earlier path, when it was another. */
  from?: string;
}

function isSame(a: FileView, b: FileView): boolean {
  return a.id === b.id && a.executable === b.executable && sameContent(a, b);
}

/** Walks two lists in the order of their paths. Neighbouring views share most files, which then cost a comparison. */
function pair(before: readonly FileView[], after: readonly FileView[], pairs: Map<string, FilePair>): void {
  if (before === after) return;
  const note = (side: keyof FilePair, file: FileView): unknown =>
    pairs.set(file.id, { ...pairs.get(file.id), [side]: file });
  for (let [left, right] = [0, 0]; left < before.length || right < after.length; ) {
    if (before[left] === after[right]) {
      left++;
      right++;
      continue;
    }
    const [old, file] = [before[left], after[right]];
    const order = old && file ? byPath(old, file) : old ? -1 : 1;
    if (order <= 0) left++;
    if (order >= 0) right++;
    if (order === 0 && isSame(old as FileView, file as FileView)) continue;
    if (order <= 0) note('before', old as FileView);
    if (order >= 0) note('after', file as FileView);
  }
}

/** The live files that differ, paired by ID. */
export function changedFiles(before: ProjectView, after: ProjectView): FilePair[] {
  const pairs = new Map<string, FilePair>();
  pair(before.files, after.files, pairs);
  return [...pairs.values()];
}

function kindOf({ before, after }: FilePair): ChangeKind | undefined {
  if (!after) return 'purged';
  if (after.deleted !== (before?.deleted ?? false)) return after.deleted ? 'deleted' : 'restored';
  if (!before) return 'created';
  if (before.path !== after.path) return 'moved';
  return isSame(before, after) ? undefined : 'modified';
}

/** What happened to files and to rows of the recovery list, in the order of their paths. */
export function changesBetween(before: ProjectView, after: ProjectView): ViewChange[] {
  const pairs = new Map<string, FilePair>();
  pair(before.files, after.files, pairs);
  pair(before.recovery, after.recovery, pairs);
  const changes = [...pairs].flatMap(([id, both]) => {
    const [kind, { path }, from] = [kindOf(both), (both.after ?? both.before) as FileView, both.before?.path];
    return kind ? [{ id, kind, path, ...(from && from !== path && { from }), ...both }] : [];
  });
  return changes.sort(byPath);
}
