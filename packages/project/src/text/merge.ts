import { diffLines, diffText } from './diffing.ts';
import { type Splice, shift } from './splice.ts';
import { lineAt } from './text.ts';

/** Splices to the current text, or the line of it at which both sides made different changes. */
export type Merge = { splices: Splice[] } | { conflictLine: number };

/** Carries the change from `base` to `wanted` over to `current`, which others made from the same base. */
export function mergeText(base: string, current: string, wanted: string, deadline: number): Merge {
  if (wanted === current) return { splices: [] };
  if (base === current) return { splices: diffText(current, wanted, deadline) };
  const theirs = diffLines(base, current, deadline);
  const splices: Splice[][] = [];
  let next = 0;
  let drift = 0;
  for (const ours of diffLines(base, wanted, deadline)) {
    let other = theirs[next];
    while (other && precedes(other, ours)) {
      drift += other.text.length - (other.to - other.from);
      other = theirs[++next];
    }
    if (other?.from === ours.from && other.to === ours.to && other.text === ours.text) continue;
    if (other && !precedes(ours, other)) return { conflictLine: lineAt(current, other.from + drift) };
    const detail = diffText(base.slice(ours.from, ours.to), ours.text, deadline);
    splices.push(detail.map((splice) => shift(splice, ours.from + drift)));
  }
  return { splices: splices.flat() };
}

function precedes(first: Splice, second: Splice): boolean {
  if (first.to !== second.from) return first.to < second.from;
  // Hunks may touch, unless both insert at one place, or the first has no line end and would run into the second.
  return first.from < second.to && (first.text === '' || first.text.endsWith('\n'));
}
