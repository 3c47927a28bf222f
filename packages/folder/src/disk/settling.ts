import { sameBytes } from '../reconcile/state.ts';

/** How long a file has to stay as it is before it is sent. */
export const WAIT_MS = {
  /** Long enough for the temporary file of a save by rename to go. */
  born: 60,
  /** Long enough for an editor to put the file back, or for the other end of a move to show. */
  gone: 300,
  cut: 1000,
  emptied: 3000,
};
/** Files that keep coming and going do not hold the others up for longer. */
export const MAX_WAIT_MS = 3000;

const BLOCK_BYTES = 4096;
const LINE_FEED = 10;

function countLines(data: Uint8Array): number {
  let count = 0;
  for (let at = data.indexOf(LINE_FEED); at >= 0; at = data.indexOf(LINE_FEED, at + 1)) count++;
  return count;
}

function lastLines(data: Uint8Array, count: number): Uint8Array {
  let start = data.length - 1;
  for (let line = 0; line < count && start > 0; line++) start = data.lastIndexOf(LINE_FEED, start - 1);
  return data.subarray(Math.max(0, start + 1));
}

function endsLike(data: Uint8Array, base: Uint8Array): boolean {
  const ending = lastLines(base, 3);
  return ending.length > 0 && data.length >= ending.length && sameBytes(data.subarray(-ending.length), ending);
}

/** A program that writes in place leaves an empty file first, then the start of the new text. No event says when it is done. */
export function waitFor(data: Uint8Array, base: Uint8Array | undefined): number {
  if (data.length === 0 && base) return WAIT_MS.emptied;
  const isWhole = base && (data.length === base.length || (data.length > base.length && endsLike(data, base)));
  if (data.length % BLOCK_BYTES === 0 && !isWhole) return WAIT_MS.cut;
  if (!base) return WAIT_MS.born;
  if (data.length >= base.length || endsLike(data, base)) return 0;
  const endsMidLine = base.at(-1) === LINE_FEED && data.at(-1) !== LINE_FEED;
  return endsMidLine || countLines(data) < countLines(base) || sameBytes(base.subarray(0, data.length), data)
    ? WAIT_MS.cut
    : 0;
}
