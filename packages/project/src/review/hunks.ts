import { diffLines } from '../text/diffing.ts';
import type { Splice } from '../text/splice.ts';
import { splitLines } from '../text/text.ts';

const CONTEXT_LINES = 3;
/** Past this, what differs is shown as one block. */
const DIFF_MS = 500;

export interface HunkLine {
  mark: ' ' | '-' | '+';
  /** With its line end, if it has one. */
  text: string;
}

export interface Hunk {
  /** The lines before it on each side. */
  oldOffset: number;
  newOffset: number;
  lines: HunkLine[];
  /** Takes it out of the later text again. */
  revert: Splice;
}

/** The changed lines with their context, as a unified diff groups them. */
export function hunksOf(before: string, after: string): Hunk[] {
  const hunks: Hunk[] = [];
  const marked = (mark: HunkLine['mark'], lines: string[]): HunkLine[] => lines.map((text) => ({ mark, text }));
  let [offset, oldLine, newLine, drift] = [0, 0, 0, 0];
  for (const { from, to, text } of diffLines(before, after, performance.now() + DIFF_MS)) {
    const [same, removed, added] = [before.slice(offset, from), before.slice(from, to), text].map(splitLines) as [
      string[],
      string[],
      string[],
    ];
    let hunk = hunks.at(-1);
    if (hunk && same.length <= 2 * CONTEXT_LINES) {
      hunk.lines.push(...marked(' ', same));
      hunk.revert.text += before.slice(offset, from);
    } else {
      hunk?.lines.push(...marked(' ', same.slice(0, CONTEXT_LINES)));
      const lead = same.slice(-CONTEXT_LINES);
      const skipped = same.length - lead.length;
      const revert = { from: from + drift, to: 0, text: '' };
      hunk = { oldOffset: oldLine + skipped, newOffset: newLine + skipped, lines: marked(' ', lead), revert };
      hunks.push(hunk);
    }
    for (const line of [...marked('-', removed), ...marked('+', added)]) hunk.lines.push(line);
    drift += text.length - (to - from);
    hunk.revert.to = to + drift;
    hunk.revert.text += before.slice(from, to);
    [offset, oldLine, newLine] = [to, oldLine + same.length + removed.length, newLine + same.length + added.length];
  }
  hunks.at(-1)?.lines.push(...marked(' ', splitLines(before.slice(offset)).slice(0, CONTEXT_LINES)));
  return hunks;
}
