import {
  type Bytes,
  type Cancel,
  type ClientFrame,
  type ClientFrameOf,
  clientFrame,
  decode,
  encode,
  isOwner,
  MAX_BLOB_BYTES,
  modeOf,
  type RefusalReason,
  type RelayFrame,
  type RoomHeader,
  refusalStatus,
  relayFrame,
  roomHeader,
  roomIdOf,
  seatIdOf,
  toHex,
} from '@crabrix/protocol';
import { maxBacklogBytes, maxFrameBytes } from '../limits.ts';
import type { Claim } from '../stores/transaction.ts';
import { createRoom, permitFor } from './admission.ts';
import { replaceSnapshot, requestEarned, requestSnapshot } from './compaction.ts';
import type { ClientSocket, RelayContext } from './context.ts';
import { Feed } from './feed.ts';
import { Rate } from './rate.ts';

type Seated = { name: 'seated'; claim: Claim; header: RoomHeader; feed: Feed; unwatch: Cancel };
type State = { name: 'greeted'; cancelDeadline: Cancel } | Seated | { name: 'closed' };

/** Charged for a waiting frame on top of its bytes, so that a queue of tiny ones is bounded too. */
const QUEUED_FRAME_BYTES = 256;

export function refusalFrame(reason: RefusalReason, head = 0): Bytes {
  return encode(relayFrame, { type: 'refusal', status: refusalStatus(reason), reason, head });
}

/** The relay's side of one conversation, from the greeting until the socket closes. */
export class Session {
  /** What the frames that wait their turn hold. */
  queuedBytes = 0;
  private state: State;
  private readonly epoch: string;
  private readonly rate: Rate;
  private queue: Promise<void> = Promise.resolve();
  private leaving = false;
  private unreadableReports = 0;

  constructor(
    private readonly relay: RelayContext,
    private readonly socket: ClientSocket,
  ) {
    const { clock, limits, publicUrl } = relay;
    this.epoch = toHex(relay.randomBytes(8));
    this.rate = new Rate(limits.maxMessagesPerSecond, clock);
    const cancelDeadline = clock.after(limits.maxJoinSeconds * 1000, () => this.refuse('first-frame'));
    this.state = { name: 'greeted', cancelDeadline };
    this.say({ type: 'greeting', now: clock.now(), epoch: this.epoch, publicUrl, limits });
  }

  get seated(): boolean {
    return this.state.name === 'seated';
  }

  /** Takes one message. Messages are handled one at a time, in order. */
  receive(data: Bytes): void {
    if (this.state.name === 'closed' || this.leaving) return;
    const maxBytes = maxFrameBytes(this.relay.limits);
    const frame = decode(clientFrame, data);
    const cost = data.length + QUEUED_FRAME_BYTES;
    if (data.length > maxBytes) this.refuse('too-large');
    else if (!frame) this.refuse('malformed');
    else if (!this.rate.allows(frame.type) || this.queuedBytes + cost > 3 * maxBytes) this.refuse('rate');
    else {
      this.leaving = frame.type === 'leave';
      this.queuedBytes += cost;
      this.queue = this.queue.then(async () => {
        const refused = await this.handle(frame).catch((): RefusalReason => 'store');
        this.queuedBytes -= cost;
        if (refused) this.refuse(refused);
      });
    }
  }

  /** Says why, and closes. */
  refuse(reason: RefusalReason): void {
    if (this.state.name === 'closed') return;
    this.socket.refused?.(reason);
    this.send(refusalFrame(reason));
    this.end();
  }

  /** The socket is gone. What a client sent before it said that it leaves is still handled. */
  close(): void {
    if (!this.leaving) this.end();
  }

  private end(): void {
    const { state } = this;
    if (state.name === 'closed') return;
    this.state = { name: 'closed' };
    this.socket.close();
    if (state.name === 'greeted') state.cancelDeadline();
    else {
      state.unwatch();
      // Behind the queue, where a claim may still be under way. A store that is away frees the seat by itself.
      this.queue = this.queue.then(() => this.relay.store.release(state.claim, this.leaving)).catch(() => {});
    }
  }

  /** Gives a reason when the conversation must end. */
  private async handle(frame: ClientFrame): Promise<RefusalReason | undefined> {
    const { state } = this;
    if (state.name === 'closed') return undefined;
    if (frame.type === 'leave') return void this.end();
    if (state.name === 'seated') return this.serve(state, frame);
    if (frame.type === 'join') return this.join(frame);
    if (frame.type !== 'create') return 'denied';
    const { epoch } = this;
    const refused = await createRoom(this.relay, frame, { address: this.socket.address, epoch });
    return refused ?? this.join({ ...frame, type: 'join', roomId: roomIdOf(frame.header), epoch, number: 0 });
  }

  private async join(frame: ClientFrameOf<'join'>): Promise<RefusalReason | undefined> {
    const { store, createToken } = this.relay;
    const { roomId } = frame;
    if (this.relay.hides?.(roomId)) return 'unknown';
    const encodedHeader = await store.header(roomId);
    if (typeof encodedHeader === 'string') return encodedHeader;
    const header = decode(roomHeader, encodedHeader);
    const mode = header && modeOf(header, frame.token);
    if (!header || !mode) return 'denied';

    const claim = { roomId, mode, seat: seatIdOf(frame.seatSecret), connection: toHex(this.relay.randomBytes(12)) };
    const feed = new Feed(claim, this.send, this.refuse.bind(this));
    const unwatch = await store.watch(roomId, feed.hear);
    if (this.state.name !== 'greeted') return void unwatch();
    this.state.cancelDeadline();
    const seated: Seated = { name: 'seated', claim, header, feed, unwatch };
    this.state = seated;

    const peers = await store.claim(claim);
    if (typeof peers === 'string') return peers;
    const permit = mode === 'edit' ? permitFor(roomId, createToken) : '';
    this.say({ type: 'welcome', header: encodedHeader, permit, peers });
    return this.sync(seated, frame);
  }

  private async sync(
    { claim, feed }: Seated,
    from: { epoch: string; number: number },
  ): Promise<RefusalReason | undefined> {
    feed.hold();
    const slice = await this.relay.store.read(claim.roomId, from.epoch, from.number, claim.mode);
    return typeof slice === 'string' ? slice : void feed.resume(slice);
  }

  private async serve(seated: Seated, frame: ClientFrame): Promise<RefusalReason | undefined> {
    const { store, limits } = this.relay;
    const { claim } = seated;
    switch (frame.type) {
      case 'ping':
        return void this.say({ type: 'pong', head: seated.feed.head });
      case 'presence':
        if (frame.packet.length > limits.maxPresenceBytes) return 'too-large';
        return void (await store.setPresence(claim, frame.packet));
      case 'catchUp':
        if (frame.unreadable) await replaceSnapshot(store, claim, this.unreadableReports++);
        return this.sync(seated, frame);
      case 'get': {
        const packets = await store.getBlobs(claim.roomId, frame.ids);
        return typeof packets === 'string' ? packets : void this.say({ type: 'blobs', packets });
      }
      case 'lacks': {
        const ids = await store.lackedBlobs(claim.roomId, frame.ids);
        return typeof ids === 'string' ? ids : void this.say({ type: 'lacking', ids });
      }
      case 'end':
        return isOwner(seated.header, frame.ownerToken) ? void (await store.end(claim.roomId)) : 'denied';
    }
    if (claim.mode !== 'edit') return 'read-only';
    switch (frame.type) {
      case 'append':
        return this.append(claim, frame);
      case 'snapshot':
        return void (await store.compact(claim, frame.number, frame.packet));
      case 'put': {
        if (frame.blobs.some(({ packet }) => packet.length > MAX_BLOB_BYTES)) return 'too-large';
        // An empty packet is how `blobs` says that one is absent.
        if (frame.blobs.some(({ packet }) => packet.length === 0)) return 'malformed';
        const refused = await store.putBlobs(claim, frame.blobs);
        return refused && refused !== 'full' ? refused : void this.say({ type: 'stored', accepted: !refused });
      }
      case 'drop':
        return void (await store.dropBlobs(claim, frame.ids));
      case 'signal': {
        if (frame.packet.length > limits.maxSignalBytes) return 'too-large';
        const signal = encode(relayFrame, { type: 'signal', from: claim.seat, packet: frame.packet });
        return void (await store.direct(claim.roomId, frame.to, signal));
      }
      default:
        return 'malformed';
    }
  }

  /** The acknowledgement is not sent here: it comes through the feed, in its place among the entries. */
  private async append(claim: Claim, frame: ClientFrameOf<'append'>): Promise<RefusalReason | undefined> {
    const { store, limits } = this.relay;
    const result = await store.append(claim, frame);
    if (result.refused === 'conflict' || result.refused === 'full') {
      return void this.send(refusalFrame(result.refused, result.head));
    }
    if (result.refused) return result.refused;
    const request = requestEarned(result, frame.packet.length, limits);
    return request > 0 ? void (await requestSnapshot(store, claim, request)) : undefined;
  }

  private say(frame: RelayFrame): void {
    this.send(encode(relayFrame, frame));
  }

  private readonly send = (frame: Bytes): void => {
    if (this.state.name === 'closed') return;
    if (this.socket.backlog() <= maxBacklogBytes(this.relay.limits)) {
      this.socket.send(frame);
      return;
    }
    // A slow reader loses its socket, not an update: it resumes by number.
    this.socket.destroy();
    this.end();
  };
}
