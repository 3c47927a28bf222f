import {
  type Bytes,
  type Cancel,
  CrabrixError,
  type CreatorKeys,
  type DocumentPackets,
  decode,
  type Keys,
  type Limits,
  type Link,
  logCapacity,
  type RelayFrame,
  type RelayFrameOf,
  ROOM_FORMAT,
  type RoomHeader,
  randomBytes,
  refusalError,
  roomHeader,
  roomIdOf,
  seatIdOf,
} from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import type { Watch } from '../async/watch.ts';
import type { Replica } from '../log/replica.ts';
import type { Connection } from './connection.ts';
import type { Environment } from './environment.ts';
import { Orders } from './orders.ts';
import type { Restoration } from './restoration.ts';
import { witnessEnd } from './witness.ts';

const SNAPSHOT_RETRY_MS = 500;
const SNAPSHOT_RETRIES = 20;
const REFRESH_MS = 1000;
const FINAL_STATUSES = [400, 403, 410, 413, 426];

export type ConnectionState =
  | { name: 'connecting' }
  | { name: 'connected' }
  | { name: 'reconnecting'; cause: CrabrixError }
  | { name: 'closed'; cause: CrabrixError };

/** What a participant brings to a room. `header` and `credential` are the creator's. */
export interface Ticket {
  link: Link;
  keys: Keys;
  packets: DocumentPackets;
  seatSecret: Bytes;
  header?: Bytes;
  credential?: string;
  creator?: CreatorKeys;
  /** The link is a view link that was made from an edit link, whose token it still holds. */
  isNarrowed?: boolean;
}

/** Gets a seat in the room and gets it back: joining, creating, and knowing when to stop. */
export class Membership extends Emitter<{ connectionState: ConnectionState; seat: Bytes }> {
  connectionState: ConnectionState = { name: 'connecting' };
  seat: string;
  header: RoomHeader | undefined;
  joinOnly = false;
  readonly orders = new Orders();
  private clockOffset = 0;
  private unreadableSnapshots = 0;
  private cancelExpiry: Cancel | undefined;
  private cancelRetry: Cancel | undefined;
  private nextRefresh: Promise<void> | undefined;
  /** Tests for the answer to the last refresh. */
  private isRefreshed: (() => boolean) | undefined;
  private cancelWitness: Cancel | undefined;

  constructor(
    readonly connection: Connection,
    readonly ticket: Ticket,
    private readonly replica: Replica,
    readonly limits: Limits,
    readonly environment: Environment,
    /** Wakes whoever waits on this room's state. */
    readonly watch: Watch,
    readonly restoration: Restoration,
  ) {
    super();
    this.seat = seatIdOf(ticket.seatSecret);
  }

  /** The relay's time, by which the room expires. */
  now(): number {
    return this.environment.clock.now() + this.clockOffset;
  }

  /** Resolves once connected. Rejects with the cause when the room is closed, or still away after `ms`. */
  async connected(ms: number): Promise<void> {
    const isSettled = (): boolean =>
      this.connectionState.name === 'connected' || this.connectionState.name === 'closed';
    await (this.connectionState.name === 'connecting'
      ? this.whileMoving(isSettled, ms)
      : this.watch.until(isSettled, ms));
    if ('cause' in this.connectionState) throw this.connectionState.cause;
    if (this.connectionState.name === 'connecting') {
      throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not deliver the room in time.');
    }
  }

  /** Waits for a condition, and gives up once `ms` have passed in which no piece of a large frame got through. */
  async whileMoving(condition: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
    for (let seen = -1; seen !== this.connection.progress && !signal?.aborted; ) {
      seen = this.connection.progress;
      if (await this.watch.until(condition, ms, signal)) return true;
    }
    return condition();
  }

  /** Whether the room may hold changes that the last `refresh` did not bring. */
  get mayBeStale(): boolean {
    return this.connectionState.name !== 'connected' || this.isRefreshed?.() === false;
  }

  /** Waits a round trip for whatever the relay has accepted by now. Callers in one tick share it. */
  refresh(): Promise<void> {
    this.nextRefresh ??= Promise.resolve().then(async () => {
      this.nextRefresh = undefined;
      const { connectionState } = this;
      if (connectionState.name !== 'connected') return;
      const isAnswered = this.connection.ping();
      const isOver = (): boolean => isAnswered() || this.connectionState !== connectionState;
      // In halves: after this process has stood still, its timers fire before the answer that waits for it is read.
      if (!(await this.watch.until(isOver, REFRESH_MS / 2))) await this.watch.until(isOver, REFRESH_MS / 2);
      if (this.connectionState === connectionState) this.isRefreshed = isAnswered;
    });
    return this.nextRefresh;
  }

  /** Handles the frames that concern the seat. */
  async receive(frame: RelayFrame): Promise<void> {
    if (frame.type === 'greeting') await this.greeted(frame);
    else if (frame.type === 'welcome') await this.welcomed(frame);
    else if (frame.type === 'sync') await this.synced(frame);
    else if (frame.type === 'order' && this.ticket.header) await this.orders.hear(frame.packet, this.ticket.header);
  }

  lost(cause: CrabrixError): void {
    this.cancelRetry?.();
    const { reason, status } = cause.details ?? {};
    if (reason === 'displaced') {
      this.ticket.seatSecret = randomBytes(16);
      this.seat = seatIdOf(this.ticket.seatSecret);
      this.emit('seat', this.ticket.seatSecret);
    }
    this.restoration.lost(reason === 'unknown');
    const final = FINAL_STATUSES.includes(status as number);
    const first = this.connectionState.name === 'connecting';
    if (final || (first && reason !== 'displaced')) {
      this.close(cause, !first);
      return;
    }
    // A call that gives up meanwhile fails with this cause, and may well be tried again.
    const passing =
      reason === 'displaced' ? new CrabrixError('RELAY_UNAVAILABLE', cause.message, { details: cause.details }) : cause;
    if (!first) this.enter({ name: 'reconnecting', cause: passing });
    if (!first) this.environment.revive?.(this.ticket.link.relay, cause);
    this.connection.reconnect();
  }

  /** A client that heard the room's end goes on showing it to the relay, until it is closed again. */
  close(cause: CrabrixError, witnesses = false): void {
    this.connection.close();
    this.cancelExpiry?.();
    this.cancelRetry?.();
    this.cancelWitness?.();
    this.restoration.lost(false);
    if (witnesses) this.witness();
    this.enter({ name: 'closed', cause });
  }

  private witness(): void {
    const { link, header, credential = '' } = this.ticket;
    const order = this.orders.end;
    if (!order || !header) return;
    const end = { type: 'end', header, credential, order } as const;
    this.cancelWitness = witnessEnd(link.relay, end, link.expiresAt - this.now(), this.environment);
  }

  private enter(connectionState: ConnectionState): void {
    if (this.connectionState.name === 'closed') return;
    this.isRefreshed = undefined;
    this.connectionState = connectionState;
    this.emit('connectionState', connectionState);
    this.watch.changed();
  }

  private async greeted(greeting: RelayFrameOf<'greeting'>): Promise<void> {
    const { link, keys, packets, seatSecret, header, credential = '' } = this.ticket;
    const { clock } = this.environment;
    if (greeting.now >= link.expiresAt) throw refusalError('expired');
    Object.assign(this.limits, greeting.limits);
    this.joinOnly = greeting.joinOnly;
    this.clockOffset = greeting.now - clock.now();
    this.cancelExpiry?.();
    this.cancelExpiry = clock.after(link.expiresAt - greeting.now, () => this.close(refusalError('expired')));

    for (const packet of await this.orders.toShow(link.roomId, this.seat, this.ticket.creator)) {
      this.connection.send({ type: 'order', packet });
    }
    const { log } = this.replica;
    const seat = { token: keys.token, seatSecret };
    if (header && this.restoration.offers(greeting.epoch)) {
      const snapshot = await packets.sealSnapshot(log.state(), { epoch: greeting.epoch, number: 0 });
      if (snapshot.length > logCapacity(this.limits)) throw refusalError('too-large');
      this.connection.send({ type: 'create', ...seat, header, credential, snapshot });
    } else {
      const type = link.mode === 'edit' ? 'join' : 'watch';
      this.connection.send({ type, ...seat, roomId: link.roomId, epoch: log.epoch, number: log.number });
    }
  }

  private async welcomed({ header, permit }: RelayFrameOf<'welcome'>): Promise<void> {
    const { link, packets } = this.ticket;
    const decoded = decode(roomHeader, header);
    if (roomIdOf(header) !== link.roomId || decoded?.expiresAt !== link.expiresAt) {
      throw new CrabrixError('ACCESS_DENIED', 'The relay offered a room that does not match the link.');
    }
    if (decoded.format !== ROOM_FORMAT) throw refusalError('format');
    this.header = decoded;
    Object.assign(this.ticket, { header: new Uint8Array(header), credential: permit });
    await packets.trust(decoded.publicKey);
  }

  private async synced(frame: RelayFrameOf<'sync'>): Promise<void> {
    if (!this.header || this.connectionState.name === 'connected') {
      throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay sent a log out of turn.');
    }
    this.restoration.syncing(frame.epoch);
    if (await this.replica.sync(frame)) {
      this.unreadableSnapshots = 0;
      this.connection.synced();
      this.restoration.synced();
      this.enter({ name: 'connected' });
    } else if (this.connectionState.name !== 'closed') this.askForAnotherSnapshot();
  }

  private askForAnotherSnapshot(): void {
    const attempt = this.unreadableSnapshots++ % (SNAPSHOT_RETRIES + 1);
    if (attempt === SNAPSHOT_RETRIES) {
      throw new CrabrixError('OPERATION_FAILED', "The room's snapshot cannot be opened, and no editor replaced it.", {
        action: 'Connect again while an editor is in the room, or ask for a new room.',
      });
    }
    const { epoch, number } = this.replica.log;
    this.cancelRetry?.();
    this.cancelRetry = this.environment.clock.after(Math.min(SNAPSHOT_RETRY_MS, attempt * 100), () =>
      this.connection.send({ type: 'catchUp', epoch, number, unreadable: true }),
    );
  }
}
