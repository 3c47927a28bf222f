/** Replaces the UTF-16 range from `from` up to `to`. In a list, splices are in order and all count from the old text. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

/** Every splice stays in the room's history, so a change with more than this is written more coarsely. */
export const MAX_SPLICES = 4096;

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
