import type { ChangeSet, Text } from '@codemirror/state';

/** A piece of text without the line ends at its edges, which go to either side of a line that is moved. */
function linesIn(text: string, at: number): { lines: string; from: number } {
  const rest = text.replace(/^\n+/, '');
  let end = rest.length;
  while (rest[end - 1] === '\n') end--;
  return { lines: rest.slice(0, end), from: at + text.length - rest.length };
}

/**
 * Shared text has no move: lines are deleted, and typed again elsewhere. If `changes` do that to the lines of `doc`
 * that hold `offset`, this gives its place in the copy.
 */
export function movedTo(doc: Text, changes: ChangeSet, offset: number): number | undefined {
  let gone: ReturnType<typeof linesIn> | undefined;
  const line = doc.lineAt(offset);
  changes.iterChangedRanges((from, to) => {
    if (line.length > 0 && from <= line.from && line.to <= to) gone = linesIn(doc.sliceString(from, to), from);
  });
  let moved: number | undefined;
  changes.iterChanges((_from, _to, start, _end, inserted) => {
    if (!gone) return;
    const copy = linesIn(inserted.toString(), start);
    if (copy.lines === gone.lines) moved ??= copy.from + offset - gone.from;
  });
  return moved;
}
