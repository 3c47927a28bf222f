import type { ProjectView } from '@crabrix/project';
import { type Bytes, type Condition, CrabrixError, logCapacity, refusalError } from '@crabrix/protocol';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';
import { gapError, type OpenUpdate, type Replica } from '../log/replica.ts';
import type { Snapshots } from './snapshots.ts';

const ANSWER_MS = 10_000;
/** Others may fill the room again between a snapshot and the resend; that is not yet a room that has outgrown its cap. */
const MAX_COMPACTIONS = 8;

/** The project on either side of a commit, at the commit's own number. */
export interface Landing {
  before: ProjectView;
  after: ProjectView;
}

/** When the relay is to take an update, and which conflict keys it then counts as written. */
export interface Terms {
  condition: Condition;
  /** By default, what this client has. */
  since?: number;
  reads?: number[];
  writes?: number[];
}

export type Outcome =
  | { name: 'acknowledged'; landing?: Landing }
  | { name: 'conflict'; head: number }
  | { name: 'full'; head: number }
  /** The socket went before the packet was sent. */
  | { name: 'unsent' }
  /** The socket went after it was sent. */
  | { name: 'lost' };

/**
 * Sends updates. One is in flight at a time, so a refusal can never leave a hole
 * behind a later update, and an answer needs no ID.
 */
export class Writer {
  /** Every append goes through this queue. */
  readonly queue = new SerialQueue();
  private flight: { update: OpenUpdate; packet: Bytes; outcome?: Outcome } | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly snapshots: Snapshots,
  ) {}

  /** Compacts a full room and resends unaided. Throws `ROOM_BUDGET_EXCEEDED` when that does not help. */
  async append(
    update: OpenUpdate,
    { condition, since = this.replica.log.number, reads = [], writes = [] }: Terms,
  ): Promise<Exclude<Outcome, { name: 'full' }>> {
    const { connectionState, ticket, limits } = this.membership;
    const isSameSocket = (): boolean =>
      this.membership.connectionState === connectionState && connectionState.name === 'connected';
    const packet = await ticket.packets.sealUpdate(update);
    let compactedAt = -1;
    for (let compactions = 0; compactions <= MAX_COMPACTIONS && packet.length <= logCapacity(limits); compactions++) {
      if (!isSameSocket()) return { name: 'unsent' };
      this.membership.connection.send({ type: 'append', condition, since, reads, writes, packet });
      const outcome = await this.answer(update, packet, isSameSocket);
      if (!('head' in outcome)) return outcome;
      // Through a shared store, a refusal can overtake the entries that caused it.
      const caughtUp = await this.membership.whileMoving(
        () => this.replica.log.number >= outcome.head || !isSameSocket(),
        ANSWER_MS,
      );
      if (!caughtUp) this.membership.connection.drop(gapError());
      if (outcome.name === 'conflict') return outcome;
      if (outcome.head === compactedAt) break;
      compactedAt = this.replica.log.number;
      await this.snapshots.send();
    }
    throw refusalError('full');
  }

  acknowledged(number: number): void {
    const { flight, replica } = this;
    if (!flight || flight.outcome || number !== replica.log.number + 1) throw gapError();
    const before = flight.update.commit ? replica.view() : undefined;
    this.membership.ticket.packets.chain(flight.packet);
    replica.apply(flight.update, true);
    flight.outcome = { name: 'acknowledged', landing: before && { before, after: replica.view() } };
  }

  refused(name: 'conflict' | 'full', head: number): void {
    if (this.flight) this.flight.outcome ??= { name, head };
  }

  private async answer(update: OpenUpdate, packet: Bytes, isSameSocket: () => boolean): Promise<Outcome> {
    const { watch, connection } = this.membership;
    const flight: typeof this.flight = { update, packet };
    this.flight = flight;
    const isOver = (): boolean => !!flight.outcome || !isSameSocket();
    if (!(await this.membership.whileMoving(isOver, ANSWER_MS))) {
      connection.drop(new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not answer an update.'));
      await watch.until(() => !isSameSocket(), ANSWER_MS);
    }
    this.flight = undefined;
    return flight.outcome ?? { name: 'lost' };
  }
}
