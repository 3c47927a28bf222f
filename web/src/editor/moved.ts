import { ChangeSet, type Text } from '@codemirror/state';
import { diffText, type Splice, startDeadline } from '@crabrix/project';

interface Lines {
  lines: string;
  from: number;
}

/** A piece of text without the line ends at its edges, which go to either side of a line that is moved. */
function linesIn(text: string, at: number): Lines {
  const rest = text.replace(/^\n+/, '');
  let end = rest.length;
  while (rest[end - 1] === '\n') end--;
  return { lines: rest.slice(0, end), from: at + text.length - rest.length };
}

/** Keys that are pressed just before or after a move arrive with it, so a copy may have gained or lost a little. */
function typingBetween(gone: string, copy: string, deadline: number): Splice[] | undefined {
  if (2 * Math.min(gone.length, copy.length) < Math.max(gone.length, copy.length)) return undefined;
  const splices = diffText(gone, copy, deadline);
  return splices.every(({ from, to }) => from === to) || splices.every(({ text }) => !text) ? splices : undefined;
}

/**
 * Shared text has no move: lines are deleted, and typed again elsewhere. If `changes` do that to the lines of `doc`
 * that hold `offset`, this gives its place in the copy.
 */
export function movedTo(doc: Text, changes: ChangeSet, offset: number): number | undefined {
  let gone = undefined as Lines | undefined;
  const line = doc.lineAt(offset);
  changes.iterChangedRanges((from, to) => {
    if (line.length > 0 && from <= line.from && line.to <= to) gone = linesIn(doc.sliceString(from, to), from);
  });
  if (!gone) return undefined;
  const { lines, from } = gone;
  const copies: Lines[] = [];
  changes.iterChanges((_from, _to, start, _end, inserted) => copies.push(linesIn(inserted.toString(), start)));
  const distance = (copy: Lines): number => Math.abs(copy.lines.length - lines.length);
  const deadline = startDeadline();
  for (const copy of copies.sort((a, b) => distance(a) - distance(b))) {
    const typing = typingBetween(lines, copy.lines, deadline)?.map(({ from, to, text }) => ({
      from,
      to,
      insert: text,
    }));
    if (typing) return copy.from + ChangeSet.of(typing, lines.length, '\n').mapPos(offset - from);
  }
  return undefined;
}
