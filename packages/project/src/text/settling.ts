import { trim } from './narrowing.ts';
import { type Splice, shift } from './splice.ts';

/**
 * Among equal lines, one change can be written as different hunks, and a diff's choice depends on the file's other
 * changes. This gives it one form, or a merge would not see that both sides made it, and would make it twice.
 */
export function settled(before: string, hunks: Splice[]): Splice[] {
  const whole: Splice[] = [];
  for (let hunk of hunks) {
    for (let both = joined(before, whole.at(-1), hunk); both; both = joined(before, whole.at(-1), hunk)) {
      whole.pop();
      hunk = both;
    }
    whole.push(hunk);
  }
  return whole.map((hunk, index) => lowered(before, hunk, (whole[index + 1]?.from ?? before.length + 1) - 1));
}

const isOneSided = ({ from, to, text }: Splice): boolean => from === to || text === '';
const sizeOf = ({ from, to, text }: Splice): number => to - from + text.length;

/** One insertion or removal in place of two, if only lines that happen to be equal keep them apart. */
function joined(before: string, first: Splice | undefined, second: Splice): Splice | undefined {
  if (!first || !isOneSided(first) || !isOneSided(second)) return undefined;
  if (second.from - first.to > sizeOf(first) + sizeOf(second)) return undefined;
  const text = first.text + before.slice(first.to, second.from) + second.text;
  const both = trim(before, { from: first.from, to: second.to, text }, true);
  return isOneSided(both) && sizeOf(both) > 0 ? both : undefined;
}

/** Lines that are only added or only removed fit in several places if they begin like what follows. Takes the last. */
function lowered(before: string, hunk: Splice, limit: number): Splice {
  const { from, to, text } = hunk;
  if (!isOneSided(hunk)) return hunk;
  const lines = text || before.slice(from, to);
  let distance = 0;
  for (let at = 0; to + at < limit && before[to + at] === lines[at % lines.length]; at++) {
    if (before[to + at] === '\n') distance = at + 1;
  }
  const turn = distance % lines.length;
  return shift({ from, to, text: text.slice(turn) + text.slice(0, turn) }, distance);
}
