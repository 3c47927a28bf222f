import {
  type Bytes,
  barredBy,
  type Cancel,
  type ClientFrame,
  type ClientFrameOf,
  clientFrame,
  decode,
  encode,
  inPieces,
  modeOf,
  NO_EPOCH,
  PIECE_BYTES,
  type Piece,
  Reassembly,
  type RefusalReason,
  type RelayFrame,
  readOrder,
  relayFrame,
  roomHeader,
  roomIdOf,
  seatIdOf,
  toHex,
} from '@crabrix/protocol';
import { maxBacklogBytes, maxFrameBytes, maxOrderBytes } from '../limits.ts';
import { StoreError } from '../stores/store.ts';
import type { Claim } from '../stores/transaction.ts';
import { createRoom, permitFor } from './admission.ts';
import type { ClientSocket, RelayContext } from './context.ts';
import { Feed } from './feed.ts';
import { checkPapers, endRoom, keepDoor } from './orders.ts';
import { Rate } from './rate.ts';
import { Requests, refusal } from './requests.ts';

/** `orders` are those that the client has shown ahead of its join. */
type Greeted = { name: 'greeted'; cancelDeadline: Cancel; orders: Bytes[] };
type State = Greeted | { name: 'seated'; claim: Claim; requests: Requests; unwatch: Cancel } | { name: 'closed' };
type Entering = ClientFrameOf<'join' | 'watch' | 'create'>;

/** Charged for a waiting frame on top of its bytes, so that a queue of tiny ones is bounded too. */
const QUEUED_FRAME_BYTES = 256;
/** The creator's own pass, and the door. */
const MAX_SHOWN_ORDERS = 2;

/** A room's sockets are sent the same frame, and share its pieces. */
const piecesByFrame = new WeakMap<Bytes, Bytes[]>();

function piecesOf(frame: Bytes): Bytes[] {
  const pieces = piecesByFrame.get(frame) ?? inPieces(frame, (piece) => encode(relayFrame, piece));
  piecesByFrame.set(frame, pieces);
  return pieces;
}

/** The relay's side of one conversation, from the greeting until the socket closes. */
export class Session {
  /** Whether the client came only to show that a room has ended. */
  isWitness = false;
  private state: State;
  private readonly epoch: string;
  private readonly rate: Rate;
  private readonly pieces: Reassembly;
  private queue: Promise<void> = Promise.resolve();
  private queuedBytes = 0;
  private unreportedBytes = 0;
  private leaving = false;

  constructor(
    private readonly relay: RelayContext,
    private readonly socket: ClientSocket,
  ) {
    const { clock, limits, publicUrl, joinOnly = false } = relay;
    this.epoch = toHex(relay.randomBytes(8));
    this.rate = new Rate(limits.maxMessagesPerSecond, clock);
    this.pieces = new Reassembly(maxFrameBytes(limits));
    this.state = { name: 'greeted', cancelDeadline: this.joinDeadline(), orders: [] };
    this.say({ type: 'greeting', now: clock.now(), epoch: this.epoch, publicUrl, limits, joinOnly });
  }

  get seated(): boolean {
    return this.state.name === 'seated';
  }

  /** What the frames that are incomplete or wait their turn hold. */
  get heldBytes(): number {
    return this.queuedBytes + this.pieces.bytes;
  }

  /** Takes one message. Frames are handled one at a time, in order. */
  receive(data: Bytes): void {
    if (this.state.name === 'closed' || this.leaving) return;
    const frame = decode(clientFrame, data);
    if (frame?.type === 'piece') this.receivePiece(frame);
    else this.enqueue(frame, data.length);
    this.unreportedBytes += data.length;
    if (this.unreportedBytes < PIECE_BYTES) return;
    this.unreportedBytes = 0;
    this.say({ type: 'progress' });
  }

  /** Says why, and closes. */
  refuse(reason: RefusalReason): void {
    if (this.state.name === 'closed') return;
    // To the others, someone who was put out has left for good.
    this.leaving ||= reason === 'removed' || reason === 'locked';
    this.socket.refused?.(reason);
    this.say(refusal(reason));
    this.end();
  }

  /** The socket is gone. What a client sent before it said that it leaves is still handled. */
  close(): void {
    if (!this.leaving) this.end();
  }

  private joinDeadline(): Cancel {
    const { clock, limits } = this.relay;
    return clock.after(limits.maxJoinSeconds * 1000, () => (this.isWitness ? this.end() : this.refuse('first-frame')));
  }

  private receivePiece(piece: Piece): void {
    const { state } = this;
    const whole = this.pieces.add(piece);
    if (typeof whole !== 'string') this.enqueue(decode(clientFrame, whole), whole.length);
    else if (whole !== 'incomplete') this.refuse(whole);
    else if (state.name === 'greeted') {
      state.cancelDeadline();
      state.cancelDeadline = this.joinDeadline();
    }
  }

  private enqueue(frame: ClientFrame | undefined, bytes: number): void {
    const maxBytes = maxFrameBytes(this.relay.limits);
    const cost = bytes + QUEUED_FRAME_BYTES;
    if (bytes > maxBytes) this.refuse('too-large');
    else if (!frame || frame.type === 'piece') this.refuse('malformed');
    else if (!this.rate.allows(frame.type) || this.queuedBytes + cost > 3 * maxBytes) this.refuse('rate');
    else {
      this.leaving = frame.type === 'leave';
      this.queuedBytes += cost;
      this.queue = this.queue.then(async () => {
        let refused: RefusalReason | undefined;
        try {
          refused = await this.handle(frame);
        } catch (error) {
          refused = this.blame(error);
        }
        this.queuedBytes -= cost;
        if (refused) this.refuse(refused);
      });
    }
  }

  private blame(error: unknown): RefusalReason {
    if (error instanceof StoreError) return 'store';
    this.socket.failed?.(error);
    return 'internal';
  }

  private end(): void {
    const { state } = this;
    if (state.name === 'closed') return;
    this.state = { name: 'closed' };
    this.pieces.clear();
    this.socket.close();
    if (state.name === 'greeted') state.cancelDeadline();
    else {
      state.unwatch();
      // Behind the queue, where a claim may still be under way. A store that is away frees the seat by itself.
      this.queue = this.queue
        .then(() => this.relay.store.release(state.claim, this.leaving))
        .catch((error) => void this.blame(error));
    }
  }

  /** Gives a reason when the conversation must end. */
  private handle(frame: ClientFrame): Promise<RefusalReason | undefined> | RefusalReason | undefined {
    const { state } = this;
    if (state.name === 'closed' || frame.type === 'progress') return undefined;
    if (frame.type === 'leave') return void this.end();
    if (frame.type === 'order' && frame.packet.length > maxOrderBytes(this.relay.limits)) return 'too-large';
    if (frame.type === 'end') {
      this.isWitness = state.name === 'greeted';
      return endRoom(this.relay, frame, this.socket.address);
    }
    if (state.name === 'seated') return state.requests.serve(frame);
    if (frame.type === 'order') {
      return state.orders.push(new Uint8Array(frame.packet)) > MAX_SHOWN_ORDERS ? 'malformed' : undefined;
    }
    if (frame.type !== 'join' && frame.type !== 'watch' && frame.type !== 'create') return 'denied';
    this.isWitness = false;
    return this.enter(frame, state.orders);
  }

  private async enter(frame: Entering, shown: Bytes[]): Promise<RefusalReason | undefined> {
    const { relay, epoch } = this;
    const roomId = frame.type === 'create' ? roomIdOf(frame.header) : frame.roomId;
    const archived = relay.archive?.recall(roomId);
    if (archived && readOrder(archived)?.type === 'end') return this.tellOfEnd(archived);
    const orders = archived ? [archived, ...shown] : shown;
    if (frame.type !== 'create') return this.join(frame, orders);
    // Someone who was removed must not restore the room, since they would choose its content.
    const { barred } = await checkPapers(orders, frame.header, seatIdOf(frame.seatSecret));
    const refused = barred ?? (await createRoom(relay, frame, { address: this.socket.address, epoch }));
    return refused ?? this.join({ ...frame, type: 'join', roomId, epoch, number: 0 }, orders);
  }

  private async join(frame: ClientFrameOf<'join' | 'watch'>, orders: Bytes[]): Promise<RefusalReason | undefined> {
    const { store, createToken } = this.relay;
    const { roomId } = frame;
    if (this.relay.hides?.(roomId)) return 'unknown';
    const header = await store.header(roomId);
    if (header === 'ended') return this.tellOfEnd(await store.order(roomId));
    if (typeof header === 'string') return header;
    const decoded = decode(roomHeader, header);
    const allowed = decoded && modeOf(decoded, frame.token);
    if (!decoded || !allowed) return 'denied';
    const [seat, { expiresAt }] = [seatIdOf(frame.seatSecret), decoded];
    const { isCreator, door } = await checkPapers(orders, header, seat);
    if (door) await keepDoor(this.relay, roomId, expiresAt, door);

    const mode = frame.type === 'watch' ? 'view' : allowed;
    const claim = { roomId, mode, seat, connection: toHex(this.relay.randomBytes(12)) };
    const feed = new Feed(claim, isCreator, this.send, this.refuse.bind(this));
    const unwatch = await store.watch(roomId, feed.hear);
    if (this.state.name !== 'greeted') return void unwatch();
    this.state.cancelDeadline();
    const requests = new Requests(this.relay, { claim, header, expiresAt, feed }, this.say);
    this.state = { name: 'seated', claim, requests, unwatch };

    // Read after the watch has begun, so that no later order can be missed.
    const standing = await store.order(roomId);
    const barred = standing && !isCreator && barredBy(readOrder(standing), seat);
    const peers = barred || (await store.claim(claim, isCreator));
    if (typeof peers === 'string') return peers;
    this.say({ type: 'welcome', header, permit: mode === 'edit' ? permitFor(roomId, createToken) : '', peers });
    if (standing) this.say({ type: 'order', packet: standing });
    // A newcomer to a small room would ask for these next, which would cost it a round trip.
    const blobs = frame.epoch === NO_EPOCH ? await store.smallBlobs(roomId) : [];
    if (blobs.length > 0) this.say({ type: 'preload', blobs });
    return requests.sync(frame);
  }

  private tellOfEnd(packet: Bytes | undefined): 'ended' {
    if (packet) this.say({ type: 'order', packet });
    return 'ended';
  }

  private readonly say = (frame: RelayFrame): void => this.send(encode(relayFrame, frame));

  private readonly send = (frame: Bytes): void => {
    if (this.state.name === 'closed') return;
    const { socket } = this;
    const backlog = socket.backlog();
    if (backlog > 0 && backlog > maxBacklogBytes(this.relay.limits)) {
      // A slow reader loses its socket, not an update: it resumes by number.
      socket.destroy();
      this.end();
    } else if (frame.length <= PIECE_BYTES) socket.send(frame);
    else for (const piece of piecesOf(frame)) socket.send(piece);
  };
}
