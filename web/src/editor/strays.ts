import { ChangeSet, EditorSelection, type EditorState, StateField, type TransactionSpec } from '@codemirror/state';
import { ySyncAnnotation } from 'y-codemirror.next';
import { movedTo } from './moved.ts';

interface Range {
  from: number;
  to: number;
}

/** The stretch of text that this person typed last. None of it is a peer's, so no other page would move it too. */
export const lastTyped = StateField.define<Range>({
  create: () => ({ from: 0, to: 0 }),
  update(before, transaction) {
    const { changes } = transaction;
    const isOwn = !transaction.annotation(ySyncAnnotation);
    let to = changes.mapPos(before.to, -1);
    let from = Math.min(to, changes.mapPos(before.from, 1));
    changes.iterChangedRanges((_from, _to, start, end) => {
      if (start === end) return;
      if (!isOwn) from = start > from && end < to ? end : from;
      else if (start > to || end < from) [from, to] = [start, end];
      else [from, to] = [Math.min(from, start), Math.max(to, end)];
    });
    return { from, to };
  },
});

/**
 * A peer who moves a line copies it as they have it, so keys that had not reached them stay at its old place. If
 * `changes` do that to what was typed last, this gives the edit to make after them, which takes those keys along.
 */
export function strayKeys(state: EditorState, changes: ChangeSet): TransactionSpec | undefined {
  const { doc, selection } = state;
  const typed = state.field(lastTyped);
  if (!changes.touchesRange(typed.from, typed.to)) return undefined;
  const kept: Range[] = [];
  changes.iterGaps((start, _after, length) => {
    const [from, to] = [Math.max(start, typed.from), Math.min(start + length, typed.to)];
    if (from < to) kept.push({ from, to });
  });
  const [stray, another] = kept;
  if (!stray || another) return undefined;
  // Whole lines above the one that moved are no part of it.
  if ([stray.from, stray.to].every((offset) => doc.lineAt(offset).from === offset)) return undefined;

  const erasure = ChangeSet.of(stray, doc.length);
  const [theirDoc, theirChanges] = [erasure.apply(doc), changes.map(erasure)];
  const target = movedTo(theirDoc, theirChanges, stray.from);
  if (target === undefined) return undefined;
  const insertion = ChangeSet.of({ from: target, insert: doc.slice(stray.from, stray.to) }, theirChanges.newLength);
  const place = (offset: number): number => {
    if (offset >= stray.from && offset <= stray.to) return target + offset - stray.from;
    const theirs = erasure.mapPos(offset);
    return insertion.mapPos(movedTo(theirDoc, theirChanges, theirs) ?? theirChanges.mapPos(theirs));
  };
  const ranges = selection.ranges.map(({ anchor, head }) => EditorSelection.range(place(anchor), place(head)));
  return {
    changes: erasure.map(changes, true).compose(insertion),
    selection: EditorSelection.create(ranges, selection.mainIndex),
  };
}
