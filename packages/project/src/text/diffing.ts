import { diffArrays } from 'diff';
import { differingStretches, trim } from './narrowing.ts';
import { settled } from './settling.ts';
import { MAX_SPLICES, type Splice, shift } from './splice.ts';
import { splitLines } from './text.ts';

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

/** The whole lines that differ. Out of time, that is all of each stretch that differs. */
export function diffLines(before: string, after: string, deadline: number, key?: (line: string) => string): Splice[] {
  if (before === after) return [];
  const hunks = differingStretches(before, after).flatMap((stretch) => {
    const old = splitLines(before.slice(stretch.from, stretch.to));
    const own = diffTokens(old, splitLines(stretch.text), deadline, key);
    return own?.map((hunk) => shift(hunk, stretch.from)) ?? stretch;
  });
  return settled(before, hunks);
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
