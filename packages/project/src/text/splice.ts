import { diffArrays } from 'diff';
import { splitLines, splitsPair } from './text.ts';

/** Replaces the UTF-16 range from `from` up to `to`. In a list, splices are in order and all count from the old text. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

/** Every splice stays in the room's history, so a change with more than this is written more coarsely. */
export const MAX_SPLICES = 4096;

const DEADLINE_MS = 50;
const FEW_EDITS = 32;
const WORDS = /[\p{L}\p{N}\p{M}_]+|[ \t]+|./gsu;

/** The moment at which a diff that starts now gives up on detail. */
export function startDeadline(): number {
  return performance.now() + DEADLINE_MS;
}

/** Runs a diff that gives up at the deadline. A few edits are found even then, so that a stalled process loses nothing. */
export function within<Result>(
  deadline: number,
  diff: (bound: { timeout: number; maxEditLength?: number }) => Result | undefined,
): Result | undefined {
  const timeout = deadline - performance.now();
  const inTime = timeout > 0 ? diff({ timeout }) : undefined;
  return inTime ?? diff({ timeout: Number.POSITIVE_INFINITY, maxEditLength: FEW_EDITS });
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = '';
  let at = 0;
  for (const splice of splices) {
    result += text.slice(at, splice.from) + splice.text;
    at = splice.to;
  }
  return result + text.slice(at);
}

export function shift({ from, to, text }: Splice, by: number): Splice {
  return { from: from + by, to: to + by, text };
}

/** One list with the effect of `first` and then `second`, which gives `result`. No two of its splices touch. */
export function composeSplices(first: readonly Splice[], second: readonly Splice[], result: string): Splice[] {
  const growth = ({ from, to, text }: Splice): number => text.length - (to - from);
  const composed: Splice[] = [];
  // Offsets are in the text between the two lists, and each list's drift leads from there to the text on its side.
  let [a, b, driftA, driftB] = [0, 0, 0, 0];
  const startA = (): number => (first[a]?.from ?? Number.POSITIVE_INFINITY) + driftA;
  const startB = (): number => second[b]?.from ?? Number.POSITIVE_INFINITY;
  while (a < first.length || b < second.length) {
    let end = Math.min(startA(), startB());
    const [from, start] = [end - driftA, end + driftB];
    while (startA() <= end || startB() <= end) {
      const isFirst = startA() <= startB();
      const splice = (isFirst ? first[a++] : second[b++]) as Splice;
      if (isFirst) driftA += growth(splice);
      else driftB += growth(splice);
      end = Math.max(end, isFirst ? splice.to + driftA : splice.to);
    }
    const splice = { from, to: end - driftA, text: result.slice(start, end + driftB) };
    if (splice.from < splice.to || splice.text !== '') composed.push(splice);
  }
  return composed;
}

/** Makes one splice of those that are at most `gap` apart. */
export function joinSplices(before: string, splices: readonly Splice[], gap: number): Splice[] {
  const joined: Splice[] = [];
  for (const { from, to, text } of splices) {
    const last = joined.at(-1);
    if (!last || from - last.to > gap) joined.push({ from, to, text });
    else [last.text, last.to] = [last.text + before.slice(last.to, from) + text, to];
  }
  return joined;
}

/** From the first line that differs to the last. */
export function differingLines(before: string, after: string): Splice {
  return trim(before, { from: 0, to: before.length, text: after }, true);
}

/** The whole lines that differ. Out of time, that is everything from the first difference to the last. */
export function diffLines(before: string, after: string, deadline: number, key?: (line: string) => string): Splice[] {
  if (before === after) return [];
  const differing = differingLines(before, after);
  const old = splitLines(before.slice(differing.from, differing.to));
  const hunks = diffTokens(old, splitLines(differing.text), deadline, key);
  return hunks?.map((hunk) => shift(hunk, differing.from)) ?? [differing];
}

/** Small splices that turn `before` into `after`, so that cursors and typing in the rest stay where they are. */
export function diffText(before: string, after: string, deadline: number): Splice[] {
  const splices = diffLines(before, after, deadline, (line) => line.trimStart()).flatMap((hunk) => {
    const small = trim(before, hunk);
    if (small.from === small.to || small.text === '') return [small];
    const old = before.slice(hunk.from, hunk.to);
    const words = diffTokens(old.match(WORDS) ?? [], hunk.text.match(WORDS) ?? [], deadline);
    return words && related(old, hunk.text, words) ? words.map((word) => shift(word, hunk.from)) : [hunk];
  });
  const useful = splices.length <= MAX_SPLICES && related(before, after, splices);
  const chosen = useful ? splices : [{ from: 0, to: before.length, text: after }];
  return chosen.map((splice) => trim(before, splice)).filter(({ from, to, text }) => from < to || text !== '');
}

/** Unrelated texts share stray braces and spaces. Keeping those would scatter typing and fill the room with history. */
function related(before: string, after: string, splices: Splice[]): boolean {
  const kept = splices.reduce((rest, { from, to }) => rest - (to - from), before.length);
  return kept * 2 >= Math.min(before.length, after.length);
}

/** Tokens with the same `key` are paired, and where a pair differs it gets a splice of its own. */
function diffTokens(
  before: string[],
  after: string[],
  deadline: number,
  key?: (token: string) => string,
): Splice[] | undefined {
  if (before.length * after.length <= 1) return undefined;
  const [oldKeys, newKeys] = key ? [before.map(key), after.map(key)] : [before, after];
  // With a comparator, jsdiff does not index the tokens first, which takes longer than finding a few edits.
  const few = diffArrays(oldKeys, newKeys, { comparator: Object.is, maxEditLength: FEW_EDITS });
  const runs = few ?? within(deadline, (bound) => diffArrays(oldKeys, newKeys, bound));
  if (!runs) return undefined;
  const splices: Splice[] = [];
  let open: Splice | undefined;
  let [offset, oldIndex, newIndex] = [0, 0, 0];
  for (const { added, removed, count } of runs) {
    for (let step = 0; step < count; step++) {
      const old = added ? '' : (before[oldIndex++] ?? '');
      const text = removed ? '' : (after[newIndex++] ?? '');
      const unpaired = added || removed;
      if (unpaired && open) {
        open.to += old.length;
        open.text += text;
      } else if (old !== text) {
        splices.push({ from: offset, to: offset + old.length, text });
      }
      open = unpaired ? splices.at(-1) : undefined;
      offset += old.length;
    }
  }
  return splices;
}

/** Narrows a splice by what it leaves the same at both ends, in whole characters or whole lines. */
function trim(before: string, { from, to, text }: Splice, wholeLines = false): Splice {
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

/** Bisects, because comparing slices is many times quicker than a loop over characters. */
function commonLength(limit: number, same: (start: number, end: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (same(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
