import { commonLength } from '@crabrix/project';
import type { Step } from '../reconcile/history.ts';
import { type Base, sameBytes } from '../reconcile/state.ts';

/** Less than this is stored in less time than it takes to search it. */
const SEARCHED_BYTES = 32 * 1024;
/** The search begins this far past a change, and twice as far after each miss. */
const SKIP_BYTES = 1024;
const ANCHOR_BYTES = 128;
const MAX_SEARCHES = 32;

/** Bytes of the earlier data, and where the later data has them. */
type Copy = [from: number, length: number, at: number];

/** A base without what it shares with the one before it, so that storing a save costs no more than the save changed. */
export interface Delta extends Base {
  /** `data` is what lies between the copies. `steps` counts the newest steps of the earlier history. */
  shared: { copies: Copy[]; steps: number };
}

const NOTHING: Pick<Base, 'data' | 'history'> = { data: new Uint8Array(), history: [] };

function commonStart(a: Uint8Array, b: Uint8Array): number {
  const same = (start: number, end: number): boolean => sameBytes(a.subarray(start, end), b.subarray(start, end));
  return commonLength(Math.min(a.length, b.length), same);
}

function commonEnd(a: Uint8Array, b: Uint8Array): number {
  const ending = (of: Uint8Array, start: number, end: number): Uint8Array =>
    of.subarray(of.length - end, of.length - start);
  return commonLength(Math.min(a.length, b.length), (start, end) =>
    sameBytes(ending(a, start, end), ending(b, start, end)),
  );
}

/** Both ends, and the long stretches between changes that lie far apart. The last copy ends where the data does. */
function copiesOf(data: Uint8Array, old: Uint8Array): Copy[] {
  const head = commonStart(data, old);
  const tail = commonEnd(data.subarray(head), old.subarray(head));
  const [later, earlier] = [
    Buffer.from(data.buffer, data.byteOffset, data.length - tail),
    old.subarray(0, old.length - tail),
  ];
  const copies: Copy[] = [[0, head, 0]];
  let [from, at, skip] = [head, head, SKIP_BYTES];
  for (let left = MAX_SEARCHES; left > 0 && earlier.length - from - skip > SEARCHED_BYTES; left--) {
    const rest = earlier.subarray(from + skip);
    const found = later.indexOf(rest.subarray(0, ANCHOR_BYTES), at);
    if (found < 0) skip *= 2;
    else {
      const length = commonStart(later.subarray(found), rest);
      copies.push([from + skip, length, found]);
      [from, at, skip] = [from + skip + length, found + length, SKIP_BYTES];
    }
  }
  return [...copies, [earlier.length, tail, later.length]];
}

export function deltaOf(base: Base, earlier = NOTHING): Delta {
  const { data, history } = base;
  const copies = copiesOf(data, earlier.data);
  const gaps = copies.slice(1).map(([, , end], index) => {
    const [, length, at] = copies[index] as Copy;
    return data.subarray(at + length, end);
  });
  const first = history.indexOf(earlier.history[0] as Step);
  const rest = first < 0 ? [] : history.slice(first);
  const steps = rest.every((step, index) => step === earlier.history[index]) ? rest.length : 0;
  return {
    ...base,
    data: gaps.length === 1 ? (gaps[0] as Base['data']) : Buffer.concat(gaps),
    history: history.slice(0, history.length - steps),
    shared: { copies, steps },
  };
}

export function copiedBytes({ shared }: Delta): number {
  return shared.copies.reduce((sum, [, length]) => sum + length, 0);
}

export function baseFrom(delta: Delta, { data, history } = NOTHING): Base {
  const { shared, ...own } = delta;
  let [end, used] = [0, 0];
  const parts = shared.copies.flatMap(([from, length, at]) => {
    const gap = own.data.subarray(used, used + at - end);
    [end, used] = [at + length, used + gap.length];
    return [gap, data.subarray(from, from + length)];
  });
  return {
    ...own,
    data: copiedBytes(delta) > 0 ? Buffer.concat(parts) : own.data,
    history: [...own.history, ...history.slice(0, shared.steps)],
  };
}
