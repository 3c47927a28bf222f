import type { Splice } from './splice.ts';
import { splitsPair } from './text.ts';

/** This much text, found once on each side, shows where two texts are alike again. */
const ANCHOR_LENGTH = 256;
/** Each try reads what is left of both texts. */
const MAX_TRIES = 48;

/** From the first line that differs to the last. */
export function differingLines(before: string, after: string): Splice {
  return trim(before, { from: 0, to: before.length, text: after }, true);
}

/**
 * The same, cut apart at long runs of equal lines. A save changes few places, and searching for those is many times
 * quicker than splitting all that lies between them into lines.
 */
export function differingStretches(before: string, after: string): Splice[] {
  const stretches: Splice[] = [];
  let rest = differingLines(before, after);
  for (let [tries, skip] = [0, 0]; tries < MAX_TRIES && rest.from + skip < rest.to; tries++) {
    const parts = cut(before, rest, skip);
    skip = parts ? 0 : 2 * skip + ANCHOR_LENGTH;
    if (!parts) continue;
    stretches.push(parts[0]);
    rest = parts[1];
  }
  return [...stretches, rest].filter(({ from, to, text }) => from < to || text !== '');
}

function onlyIndexOf(text: string, part: string): number {
  const at = text.indexOf(part);
  return text.includes(part, at + 1) ? -1 : at;
}

/** Cuts whole lines in two at the first line after `skip`, if the same text begins there on both sides. */
function cut(before: string, { from, to, text }: Splice, skip: number): [Splice, Splice] | undefined {
  const old = before.slice(from, to);
  const oldAt = old.indexOf('\n', skip);
  if (oldAt < 0 || oldAt + ANCHOR_LENGTH > old.length) return undefined;
  const anchor = old.slice(oldAt, oldAt + ANCHOR_LENGTH);
  const at = onlyIndexOf(text, anchor);
  if (at < 0 || onlyIndexOf(old, anchor) < 0) return undefined;
  const first = trim(before, { from, to: from + oldAt + 1, text: text.slice(0, at + 1) }, true);
  const second = trim(before, { from: from + oldAt + 1, to, text: text.slice(at + 1) }, true);
  // A run that has shifted by more than its length may be the part that was moved, and not the part that stayed.
  return Math.abs(at - oldAt) < second.from - first.to ? [first, second] : undefined;
}

/** Narrows a splice by what it leaves the same at both ends, in whole characters or whole lines. */
export function trim(before: string, { from, to, text }: Splice, wholeLines = false): Splice {
  const old = before.slice(from, to);
  const shorter = Math.min(old.length, text.length);
  let head = commonLength(shorter, (start, end) => old.slice(start, end) === text.slice(start, end));
  if (wholeLines) head = old.slice(0, head).lastIndexOf('\n') + 1;
  else if (splitsPair(old, head)) head--;

  const ending = (of: string, start: number, end: number): string => of.slice(of.length - end, of.length - start);
  let tail = commonLength(shorter - head, (start, end) => ending(old, start, end) === ending(text, start, end));
  const startsLine = (of: string): boolean => of.length === tail || of[of.length - tail - 1] === '\n';
  if (wholeLines && !(startsLine(old) && startsLine(text))) {
    const lineEnd = old.indexOf('\n', old.length - tail);
    tail = lineEnd < 0 ? 0 : old.length - lineEnd - 1;
  } else if (splitsPair(old, old.length - tail)) tail--;
  return { from: from + head, to: to - tail, text: text.slice(head, text.length - tail) };
}

/** Bisects, because comparing slices is many times quicker than a loop over their items. */
export function commonLength(limit: number, same: (start: number, end: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (same(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
