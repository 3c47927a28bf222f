import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 1;

/** Long work awaits this between its steps. It gives a promise only when the work has had its share of time. */
export type Pause = () => Promise<void> | undefined;

/** Before each slice, events are taken in and then `giveWay` is awaited. If that rejects, the work ends. */
export function pace(giveWay: () => Promise<void>): Pause {
  let endsAt = 0;
  const rest = async (): Promise<void> => {
    await nextTurn();
    await giveWay();
    endsAt = performance.now() + SLICE_MS;
  };
  return () => (performance.now() < endsAt ? undefined : rest());
}

/** Takes all the steps, and gives what they found. */
export async function inSlices<Found>(steps: Iterable<Found | undefined>, pause: Pause): Promise<Found[]> {
  const found: Found[] = [];
  for (const step of steps) {
    if (step !== undefined) found.push(step);
    const rest = pause();
    if (rest) await rest;
  }
  return found;
}
