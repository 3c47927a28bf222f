import type { ProjectView } from '@crabrix/project';
import {
  type Bytes,
  type ClientFrame,
  type Condition,
  CrabrixError,
  logCapacity,
  refusalError,
  type Update,
} from '@crabrix/protocol';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';
import { gapError, type Replica } from '../log/replica.ts';

const ANSWER_MS = 10_000;
/** Others may fill the room again between a snapshot and the resend; that is not yet a room that has outgrown its cap. */
const MAX_COMPACTIONS = 8;
const REPEAT_SNAPSHOT_MS = 1000;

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
 * Sends updates and snapshots. One update is in flight at a time, so a refusal can never leave a hole
 * behind a later update, and an answer needs no ID.
 */
export class Writer {
  /** Every append goes through this queue. */
  readonly queue = new SerialQueue();
  private flight: { update: Update; packet: Bytes; outcome?: Outcome } | undefined;
  private lastSnapshot = { at: 0, number: -1 };
  /** A snapshot that is being sealed, and the connection that it is for. */
  private sealing: { connectionState: object; frame: Promise<ClientFrame | undefined> } | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
  ) {}

  /** Compacts a full room and resends unaided. Throws `ROOM_BUDGET_EXCEEDED` when that does not help. */
  async append(
    update: Update,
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
      await this.compact();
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

  /**
   * Answers the relay's request in the background. A joiner can trigger one, so the same snapshot is not made over and
   * over. One that fails is no loss, since the relay asks again as the log grows.
   */
  compactOnRequest(): void {
    const { at, number } = this.lastSnapshot;
    const isRepeat = number === this.replica.log.number && this.membership.now() - at < REPEAT_SNAPSHOT_MS;
    if (!isRepeat && !this.owedSnapshot) this.compact().catch(() => {});
  }

  /** The snapshot under way. A client sends it even as it leaves, or a room of short visits would never get one. */
  get owedSnapshot(): Promise<ClientFrame | undefined> | undefined {
    return this.sealing?.connectionState === this.membership.connectionState ? this.sealing.frame : undefined;
  }

  private async compact(): Promise<void> {
    const { connectionState, ticket, limits, connection } = this.membership;
    if (connectionState.name !== 'connected' || !ticket.keys.editor) return;
    const { epoch, number } = this.replica.log;
    this.lastSnapshot = { at: this.membership.now(), number };
    const state = this.replica.log.snapshot();
    if (!state) return;
    const frame = ticket.packets.sealSnapshot(state, { epoch, number }).then(
      (packet) => (packet.length <= logCapacity(limits) ? { type: 'snapshot' as const, number, packet } : undefined),
      () => undefined,
    );
    this.sealing = { connectionState, frame };
    const snapshot = await frame;
    if (this.sealing?.frame === frame) this.sealing = undefined;
    if (snapshot && this.membership.connectionState === connectionState) connection.send(snapshot);
  }

  private async answer(update: Update, packet: Bytes, isSameSocket: () => boolean): Promise<Outcome> {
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
