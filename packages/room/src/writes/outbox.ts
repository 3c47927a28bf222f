import { newTo } from '@crabrix/project/yjs';
import { type Bytes, type Cancel, CrabrixError, type Update } from '@crabrix/protocol';
import * as Y from 'yjs';
import { Throttle } from '../async/throttle.ts';
import type { Membership } from '../connection/membership.ts';
import type { Replica } from '../log/replica.ts';
import type { Writer } from './writer.ts';

const THROTTLE_MS = 30;
const STUCK_RETRY_MS = 10_000;

/** Typing that the relay has not acknowledged. It outlives sockets, and resending it is harmless. */
export class Outbox {
  /** Why the relay will not take the typing, while it will not. */
  stuck: CrabrixError | undefined;
  /** Typing joins as a function, and keeps growing until that is called. */
  private updates: (Bytes | (() => Bytes))[] = [];
  private readonly throttle: Throttle;
  private cancelRetry: Cancel | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly writer: Writer,
    private readonly author: () => Update['author'],
    /** Called when typing starts to wait, and after each attempt to send it. */
    private readonly changed: () => void,
  ) {
    this.throttle = new Throttle(membership.environment.clock, THROTTLE_MS, () =>
      writer.queue.run(async () => void (await this.flush())).catch(() => {}),
    );
    membership.restoration.on('lacked', (lacked) => this.add(lacked));
    membership.on('connectionState', ({ name }) => {
      this.cancelRetry?.();
      if (name === 'closed') this.throttle.stop();
      else if (name === 'connected' && !this.isEmpty) this.throttle.request();
    });
  }

  get isEmpty(): boolean {
    return this.updates.length === 0;
  }

  add(update: Bytes | (() => Bytes)): void {
    if (this.updates.push(update) === 1) this.changed();
    if (!this.stuck) this.throttle.request();
  }

  /** All that waits, as one update. */
  merged(): Bytes {
    const encoded = this.updates.map((part) => (typeof part === 'function' ? part() : part));
    this.updates = encoded;
    return Y.mergeUpdates(encoded) as Bytes;
  }

  /** Sends all that waits now as one update, and says whether it was acknowledged. The caller holds the writer's turn. */
  async flush(): Promise<boolean> {
    if (this.isEmpty) return true;
    if (this.membership.connectionState.name !== 'connected') return false;
    const update = this.merged();
    this.updates = [update];
    try {
      const acknowledged = await this.send(update);
      if (acknowledged) {
        this.updates.shift();
        this.membership.restoration.published();
      }
      this.stuck = undefined;
      if (!this.isEmpty) this.throttle.request();
      return acknowledged;
    } catch (error) {
      this.stuck = CrabrixError.from(error);
      this.retryLater();
      throw error;
    } finally {
      this.changed();
    }
  }

  private async send(update: Bytes): Promise<boolean> {
    const entry = { author: this.author(), commit: false, update };
    try {
      // What a restored room lacks may hold commits. Key 0 fails every merge that was drafted without them.
      const writes = this.membership.restoration.isPublishing ? [0] : [];
      const sent = this.writer.append(entry, { condition: 'always', writes });
      return (await sent).name === 'acknowledged';
    } catch (error) {
      // The room may be full of this very update: from an attempt whose answer was lost, or from another editor.
      const rest = newTo(this.replica.log.doc, update);
      if (rest && rest.length >= update.length) throw error;
      return !rest || this.send(rest);
    }
  }

  private retryLater(): void {
    this.cancelRetry?.();
    if (this.membership.connectionState.name === 'closed') return;
    this.cancelRetry = this.membership.environment.clock.after(STUCK_RETRY_MS, () => this.throttle.request());
  }
}
