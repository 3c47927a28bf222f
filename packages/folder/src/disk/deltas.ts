import { commonLength } from '@crabrix/project';
import type { Step } from '../reconcile/history.ts';
import { type Base, sameBytes } from '../reconcile/state.ts';

/** A base without what it shares with the one before it, so that storing a save costs no more than the save changed. */
export interface Delta extends Base {
  /** The bytes at either end of the earlier data, and the newest steps of the earlier history. */
  shared: { head: number; tail: number; steps: number };
}

const NOTHING: Pick<Base, 'data' | 'history'> = { data: new Uint8Array(), history: [] };

export function deltaOf(base: Base, earlier = NOTHING): Delta {
  const [{ data, history }, old] = [base, earlier.data];
  const shorter = Math.min(data.length, old.length);
  const head = commonLength(shorter, (start, end) => sameBytes(data.subarray(start, end), old.subarray(start, end)));
  const ending = (of: Uint8Array, start: number, end: number): Uint8Array =>
    of.subarray(of.length - end, of.length - start);
  const tail = commonLength(shorter - head, (start, end) =>
    sameBytes(ending(data, start, end), ending(old, start, end)),
  );
  const first = history.indexOf(earlier.history[0] as Step);
  const rest = first < 0 ? [] : history.slice(first);
  const steps = rest.every((step, index) => step === earlier.history[index]) ? rest.length : 0;
  return {
    ...base,
    data: data.subarray(head, data.length - tail),
    history: history.slice(0, history.length - steps),
    shared: { head, tail, steps },
  };
}

export function baseFrom({ shared: { head, tail, steps }, ...own }: Delta, { data, history } = NOTHING): Base {
  return {
    ...own,
    data:
      head + tail > 0 ? Buffer.concat([data.subarray(0, head), own.data, data.subarray(data.length - tail)]) : own.data,
    history: [...own.history, ...history.slice(0, steps)],
  };
}
