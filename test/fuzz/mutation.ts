import { type Bytes, concat } from '@crabrix/protocol';
import * as encoding from 'lib0/encoding';
import { afterEach, beforeEach, expect, vi } from 'vitest';
import type { Dice } from '../simulation/dice.ts';

const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

export const EDGE_NUMBERS = [0, 1, 2, 127, 128, 2 ** 16, 2 ** 31 - 1, 2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER];

/** Runs `check` for each seed, and names the seed when it fails. */
export async function eachSeed(count: number, check: (seed: number) => unknown) {
  const only = Number(process.env.FUZZ_SEED);
  for (let seed = only || 1; seed <= (only || count * SCALE); seed++) {
    try {
      await check(seed);
    } catch (error: any) {
      error.message = `FUZZ_SEED=${seed}: ${error.message}`;
      throw error;
    }
    if (seed % 20 === 0) await new Promise(setImmediate);
  }
}

/** A copy with a fault or several: changed, missing, repeated or foreign bytes, or a number at an edge. */
export function mutate(dice: Dice, data: Bytes): Bytes {
  const at = dice.between(0, data.length);
  const length = dice.pick([1, 1, 2, 8]);
  const splice = (removed: number, added: Uint8Array) =>
    concat(data.subarray(0, at), added, data.subarray(at + removed));
  const edge = () => encoding.encode((encoder) => encoding.writeVarUint(encoder, dice.pick(EDGE_NUMBERS)));
  const mutated = dice.pick([
    () => splice(1, Uint8Array.of((data[at] ?? 0) ^ (1 << dice.between(0, 7)))),
    () => splice(1, Uint8Array.of((data[at] ?? 0) + dice.pick([-1, 1]))),
    () => splice(length, dice.bytes(length)),
    () => splice(length, new Uint8Array()),
    () => splice(0, data.subarray(at, at + length)),
    () => splice(1, edge()),
    () => data.slice(0, at),
  ])();
  return dice.chance(0.3) ? mutate(dice, mutated) : mutated;
}

/** Fails a test of this file during which anything is printed. */
export function expectSilence() {
  const printed: unknown[] = [];
  beforeEach(() => {
    for (const method of ['log', 'warn', 'error'] as const) {
      vi.spyOn(console, method).mockImplementation((...line) => void printed.push(line));
    }
  });
  afterEach(() => {
    vi.restoreAllMocks();
    expect(printed.splice(0)).toEqual([]);
  });
}
