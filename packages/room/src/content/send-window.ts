import { CrabrixError, MAX_GET_IDS } from '@crabrix/protocol';
import type { Membership } from '../connection/membership.ts';

const KIB = 1024;
const WINDOW = { least: 32 * KIB, first: 256 * KIB, most: 2048 * KIB };
const BATCHES_PER_WINDOW = 4;
/** How much longer than the quickest one an answer takes, which is the time that typing would wait behind it. */
const QUEUEING_MS = { growBelow: 100, shrinkAbove: 300 };
const RECONNECT_MS = 15_000;
const STALL_MS = 90_000;

export interface Sending<Item> {
  /** Gives the items to send again: all of them if the socket was lost. */
  send(batch: Item[]): Promise<Item[]>;
  /** Awaited before each batch. */
  ready?(): Promise<unknown>;
  signal?: AbortSignal;
}

/** Keeps as much of a transfer under way as the link carries without delaying what else is on the socket. */
export class SendWindow {
  private bytes = WINDOW.first;
  private quickestMs = Number.POSITIVE_INFINITY;

  constructor(private readonly membership: Membership) {}

  /** Outlasts short outages. */
  async run<Item extends { bytes: number }>(items: Item[], { send, ready, signal }: Sending<Item>): Promise<void> {
    const { clock } = this.membership.environment;
    const waiting = items.toReversed();
    const flights = new Set<Promise<void>>();
    let [inFlight, progressAt] = [0, clock.now()];
    const fly = async (batch: Item[], bytes: number): Promise<void> => {
      const sentAt = clock.now();
      const again = await send(batch);
      inFlight -= bytes;
      waiting.push(...again.toReversed());
      if (again.length < batch.length) {
        progressAt = clock.now();
        this.adapt(progressAt - sentAt, bytes);
      } else if (clock.now() - progressAt > STALL_MS) {
        throw new CrabrixError('RELAY_UNAVAILABLE', 'The connection keeps dropping.');
      }
    };
    while (waiting.length > 0 || flights.size > 0) {
      signal?.throwIfAborted();
      if (waiting.length === 0 || (flights.size > 0 && inFlight >= this.bytes)) {
        await Promise.race(flights);
        continue;
      }
      await ready?.();
      await this.membership.connected(RECONNECT_MS);
      const batch: Item[] = [];
      let bytes = 0;
      while (waiting.length > 0 && batch.length < MAX_GET_IDS && bytes < this.bytes / BATCHES_PER_WINDOW) {
        batch.push(waiting.pop() as Item);
        bytes += (batch.at(-1) as Item).bytes;
      }
      inFlight += bytes;
      // One that fails stays in the set, where the next wait finds it.
      const flight: Promise<void> = fly(batch, bytes).then(() => void flights.delete(flight));
      flight.catch(() => waiting.splice(0));
      flights.add(flight);
    }
  }

  private adapt(ms: number, bytes: number): void {
    this.quickestMs = Math.min(this.quickestMs, Math.max(0, ms));
    const queueing = ms - this.quickestMs;
    if (queueing < QUEUEING_MS.growBelow) this.bytes = Math.min(WINDOW.most, this.bytes + bytes);
    else if (queueing > QUEUEING_MS.shrinkAbove) this.bytes = Math.max(WINDOW.least, this.bytes - bytes);
  }
}
