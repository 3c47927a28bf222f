import type { Room } from '@crabrix/room';
import { covers } from '../host/grants.ts';
import type { Operation } from '../jobs/engine.ts';
import type { Job } from '../jobs/job.ts';
import type { Order } from '../jobs/order.ts';
import type { Access } from '../rpc/messages.ts';

export interface Wait {
  waitMs?: number;
  signal?: AbortSignal;
}

/** A request that lapses unanswered counts as denied. */
export type Verdict = 'pending' | 'granted' | 'denied';

export const NO_ACCESS: Access = { grant: null, pending: false };

/** Somewhere to run code, as its controller sees it. */
export abstract class Target {
  access = NO_ACCESS;
  /** What the caller was last told is pending. */
  private awaited: Operation[] | undefined;

  constructor(protected readonly room: Room) {}

  /** Resolves once the host has taken the job, which is not yet a result. */
  abstract start(order: Order): Promise<Job>;

  /** Asks the host's person. After `pending`, the same call gives the answer to that request, and does not ask again. */
  async request(operations: Operation[], { waitMs = 0, signal }: Wait = {}): Promise<Verdict> {
    const giveUpAt = this.room.environment.clock.now() + waitMs;
    if (this.verdict(operations) === 'granted' || !covers(this.awaited, operations)) await this.ask(operations);
    this.awaited = operations;
    const isDecided = (): boolean => this.verdict(operations) !== 'pending';
    await this.room.watch.until(isDecided, giveUpAt - this.room.environment.clock.now(), signal);
    signal?.throwIfAborted();
    if (isDecided()) this.awaited = undefined;
    return this.verdict(operations);
  }

  /** Puts the request to the host, and calls `learn` with what it says. */
  protected abstract ask(operations: Operation[]): Promise<void>;

  protected learn(access: Access): void {
    this.access = access;
    if (this.awaited && this.verdict(this.awaited) === 'granted') this.awaited = undefined;
    this.room.watch.changed();
  }

  private verdict(operations: Operation[]): Verdict {
    if (covers(this.access.grant?.operations, operations)) return 'granted';
    return this.access.pending ? 'pending' : 'denied';
  }
}
