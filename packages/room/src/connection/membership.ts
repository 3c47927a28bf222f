import {
  type Bytes,
  type Cancel,
  CrabrixError,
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
import { Watch } from '../async/watch.ts';
import type { Replica } from '../log/replica.ts';
import type { Connection } from './connection.ts';
import type { Environment } from './environment.ts';

/** How long after it was last in the room a client still expects the room to be restored. */
const RESTORE_WINDOW_MS = 120_000;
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
}

/** Gets a seat in the room and gets it back: joining, creating, restoring, and knowing when to stop. */
export class Membership extends Emitter<{ connectionState: ConnectionState; seat: Bytes }> {
  connectionState: ConnectionState = { name: 'connecting' };
  seat: string;
  header: RoomHeader | undefined;
  /** Wakes whoever waits on this room's state. */
  readonly watch: Watch;
  private creates: boolean;
  private offeredEpoch: string | undefined;
  private clockOffset = 0;
  private inRoomAt = Number.NEGATIVE_INFINITY;
  private unreadableSnapshots = 0;
  private cancelExpiry: Cancel | undefined;
  private cancelRetry: Cancel | undefined;
  private nextRefresh: Promise<void> | undefined;
  private cancelWindow: Cancel | undefined;

  constructor(
    readonly connection: Connection,
    readonly ticket: Ticket,
    private readonly replica: Replica,
    readonly limits: Limits,
    readonly environment: Environment,
  ) {
    super();
    this.seat = seatIdOf(ticket.seatSecret);
    this.creates = !!ticket.header;
    this.watch = new Watch(environment.clock);
  }

  /** The relay's time, by which the room expires. */
  now(): number {
    return this.environment.clock.now() + this.clockOffset;
  }

  /** Resolves once connected. Rejects with the cause when the room is closed, or still away after `ms`. */
  async connected(ms: number): Promise<void> {
    await this.watch.until(
      () => this.connectionState.name === 'connected' || this.connectionState.name === 'closed',
      ms,
    );
    if ('cause' in this.connectionState) throw this.connectionState.cause;
    if (this.connectionState.name === 'connecting') {
      throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not deliver the room in time.');
    }
  }

  /** Waits a round trip for whatever the relay has accepted by now. Callers in one tick share it. */
  refresh(): Promise<void> {
    this.nextRefresh ??= Promise.resolve().then(async () => {
      this.nextRefresh = undefined;
      const { connectionState } = this;
      if (connectionState.name !== 'connected') return;
      const isAnswered = this.connection.ping();
      await this.watch.until(() => isAnswered() || this.connectionState !== connectionState, REFRESH_MS);
    });
    return this.nextRefresh;
  }

  /** Handles the frames that concern the seat, and notes that the room was there. */
  async receive(frame: RelayFrame): Promise<void> {
    if (frame.type === 'greeting') await this.greeted(frame);
    else if (frame.type === 'welcome') await this.welcomed(frame);
    else if (frame.type === 'sync') await this.synced(frame);
    if (this.connectionState.name === 'connected') this.inRoomAt = this.environment.clock.now();
  }

  lost(cause: CrabrixError): void {
    this.cancelRetry?.();
    const { reason, status } = cause.details ?? {};
    if (reason === 'displaced') {
      this.ticket.seatSecret = randomBytes(16);
      this.seat = seatIdOf(this.ticket.seatSecret);
      this.emit('seat', this.ticket.seatSecret);
    }
    const restorable = reason === 'unknown' && this.environment.clock.now() - this.inRoomAt < RESTORE_WINDOW_MS;
    this.creates = restorable && !!this.ticket.keys.editor;
    const final = FINAL_STATUSES.includes(status as number) || (reason === 'unknown' && !restorable);
    const first = this.connectionState.name === 'connecting';
    if (final || (first && reason !== 'displaced')) {
      this.close(cause);
      return;
    }
    // A call that gives up meanwhile fails with this cause, and may well be tried again.
    const passing =
      reason === 'displaced' ? new CrabrixError('RELAY_UNAVAILABLE', cause.message, { details: cause.details }) : cause;
    if (!first) this.enter({ name: 'reconnecting', cause: passing });
    this.connection.reconnect();
  }

  close(cause: CrabrixError): void {
    this.connection.close();
    this.cancelExpiry?.();
    this.cancelRetry?.();
    this.enter({ name: 'closed', cause });
  }

  private enter(connectionState: ConnectionState): void {
    if (this.connectionState.name === 'closed') return;
    if (connectionState.name !== 'reconnecting') this.cancelWindow?.();
    // The clock counts the time that a device sleeps, and this timer the time by which a clock is set back.
    else if (this.connectionState.name === 'connected') {
      this.cancelWindow = this.environment.clock.after(RESTORE_WINDOW_MS, () => {
        this.inRoomAt = Number.NEGATIVE_INFINITY;
      });
    }
    this.connectionState = connectionState;
    this.emit('connectionState', connectionState);
    this.watch.changed();
  }

  private async greeted(greeting: RelayFrameOf<'greeting'>): Promise<void> {
    const { link, keys, packets, seatSecret, header, credential = '' } = this.ticket;
    const { clock } = this.environment;
    if (greeting.now >= link.expiresAt) throw refusalError('expired');
    Object.assign(this.limits, greeting.limits);
    this.clockOffset = greeting.now - clock.now();
    this.cancelExpiry?.();
    this.cancelExpiry = clock.after(link.expiresAt - greeting.now, () => this.close(refusalError('expired')));

    const { log } = this.replica;
    const seat = { token: keys.token, seatSecret };
    this.offeredEpoch = this.creates ? greeting.epoch : undefined;
    if (this.creates && header) {
      const snapshot = await packets.sealSnapshot(log.state(), { epoch: greeting.epoch, number: 0 });
      if (snapshot.length > logCapacity(this.limits)) throw refusalError('too-large');
      this.connection.send({ type: 'create', ...seat, header, credential, snapshot });
    } else this.connection.send({ type: 'join', ...seat, roomId: link.roomId, epoch: log.epoch, number: log.number });
  }

  private async welcomed({ header, permit }: RelayFrameOf<'welcome'>): Promise<void> {
    const { link, packets } = this.ticket;
    const decoded = decode(roomHeader, header);
    if (roomIdOf(header) !== link.roomId || decoded?.expiresAt !== link.expiresAt) {
      throw new CrabrixError('ACCESS_DENIED', 'The relay offered a room that does not match the link.');
    }
    if (decoded.format !== ROOM_FORMAT) throw refusalError('format');
    this.header = decoded;
    // A store that restarted answers `unknown` after its welcome, to have the room restored however late that is.
    this.inRoomAt = this.environment.clock.now();
    Object.assign(this.ticket, { header: new Uint8Array(header), credential: permit });
    await packets.trust(decoded.publicKey);
  }

  private async synced(frame: RelayFrameOf<'sync'>): Promise<void> {
    if (!this.header || this.connectionState.name === 'connected') {
      throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay sent a log out of turn.');
    }
    // This socket created the room, so the room's snapshot is this client's own document.
    if (frame.epoch === this.offeredEpoch) Object.assign(this.replica.log, { epoch: frame.epoch, number: 0 });
    this.offeredEpoch = undefined;
    if (await this.replica.sync(frame)) {
      this.unreadableSnapshots = 0;
      this.connection.synced();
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
