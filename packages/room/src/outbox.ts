import { type Bytes, type Cancel, CrabrixError, type Update } from '@crabrix/protocol';
import * as Y from 'yjs';
import type { Membership } from './membership.ts';
import { Pace } from './pace.ts';
import type { Writer } from './writer.ts';

const PACE_MS = 30;
const STUCK_RETRY_MS = 10_000;

/** Typing that the relay has not acknowledged. It outlives sockets, and resending it is harmless. */
export class Outbox {
  /** Why the relay will not take the typing, while it will not. */
  stuck: CrabrixError | undefined;
  /** Typing joins as a function, and keeps growing until that is called. */
  private updates: (Bytes | (() => Bytes))[] = [];
  private readonly pace: Pace;
  private cancelRetry: Cancel | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly writer: Writer,
    private readonly author: () => Update['author'],
    /** Called when typing starts to wait, and after each attempt to send it. */
    private readonly changed: (acknowledged: boolean) => void,
  ) {
    this.pace = new Pace(membership.environment.clock, PACE_MS, () =>
      writer.turns.take(async () => void (await this.flush())).catch(() => {}),
    );
    membership.on('standing', ({ name }) => {
      this.cancelRetry?.();
      if (name === 'closed') this.pace.stop();
      else if (name === 'connected' && !this.isEmpty) this.pace.request();
    });
  }

  get isEmpty(): boolean {
    return this.updates.length === 0;
  }

  add(update: Bytes | (() => Bytes)): void {
    if (this.updates.push(update) === 1) this.changed(false);
    if (!this.stuck) this.pace.request();
  }

  /** Sends all that waits now as one update, and says whether it was acknowledged. The caller holds the writer's turn. */
  async flush(): Promise<boolean> {
    if (this.isEmpty) return true;
    if (this.membership.standing.name !== 'connected') return false;
    const update = Y.mergeUpdates(this.updates.map((part) => (typeof part === 'function' ? part() : part))) as Bytes;
    this.updates = [update];
    let acknowledged = false;
    try {
      const outcome = await this.writer.append({ author: this.author(), commit: false, update }, 'always');
      acknowledged = outcome.name === 'acknowledged';
      if (acknowledged) this.updates.shift();
      this.stuck = undefined;
      if (!this.isEmpty) this.pace.request();
      return acknowledged;
    } catch (error) {
      this.stuck = CrabrixError.from(error);
      this.retryLater();
      throw error;
    } finally {
      this.changed(acknowledged);
    }
  }

  private retryLater(): void {
    this.cancelRetry?.();
    if (this.membership.standing.name === 'closed') return;
    this.cancelRetry = this.membership.environment.clock.after(STUCK_RETRY_MS, () => this.pace.request());
  }
}
