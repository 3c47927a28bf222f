import type { Socket } from 'node:net';
import { type Bytes, encode, type RefusalReason, relayFrame } from '@crabrix/protocol';
import { WebSocket } from 'ws';
import type { Ending, Monitor } from '../monitor.ts';
import type { ClientSocket, RelayContext } from '../rooms/context.ts';
import { refusal } from '../rooms/requests.ts';
import { Session } from '../rooms/session.ts';
import type { Buffers, Holder } from './buffers.ts';
import { onWire, sizeOnWire } from './wire.ts';

/** Charged for each buffered piece on top of its bytes, so that many tiny ones are bounded too. */
const PIECE_BYTES = 256;
/** A fragmented message leaves its extra headers unaccounted for. So few bytes are not worth tracking. */
const TRIFLE_BYTES = 1024;
export const MAX_CONTROL_FRAMES_PER_BEAT = 200;

/** The close codes with which `ws` gives up on what it was sent. */
const FAULTS: Record<number, RefusalReason> = { 1002: 'malformed', 1008: 'too-large', 1009: 'too-large' };

/** `ws` closes on an oversize frame's header before it reports the error. This gets a refusal in first. */
export class ClientWebSocket extends WebSocket {
  client: Client | undefined;

  override close(code?: number, data?: string | Buffer): void {
    const fault = FAULTS[code ?? 0];
    if (fault) this.client?.refuse(fault);
    super.close(code, data);
  }
}

/** One WebSocket: it carries a session's frames, and knows how much memory it holds. */
export class Client implements ClientSocket, Holder {
  private session: Session | undefined;
  private heard = true;
  private controlFrames = 0;
  private unsentPieces = 0;
  /** Read from the socket, and not yet part of a whole message. */
  private partialBytes = 0;
  private partialPieces = 0;
  private lastReadBytes = 0;
  /** After an error, `ws` drops the rest of what arrives. */
  private discarding = false;

  constructor(
    private readonly socket: ClientWebSocket,
    private readonly tcp: Socket,
    readonly address: string,
    private readonly buffers: Buffers,
    private readonly monitor: Monitor,
  ) {
    socket.client = this;
    const control = this.control.bind(this);
    socket.on('message', this.message.bind(this)).on('ping', control).on('pong', control);
    socket.on('error', () => Object.assign(this, { discarding: true }));
    tcp.prependListener('data', this.reading.bind(this));
  }

  get seated(): boolean {
    return !!this.session?.seated;
  }

  get isWitness(): boolean {
    return !!this.session?.isWitness;
  }

  admit(context: RelayContext): void {
    this.session = new Session(context, this);
  }

  refuse(reason: RefusalReason): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    if (this.session) return void this.session.refuse(reason);
    this.refused(reason);
    this.send(encode(relayFrame, refusal(reason)));
    this.close();
  }

  refused(reason: Ending): void {
    this.monitor.ended(reason, this.address);
  }

  failed(error: unknown): void {
    this.monitor.failed('session', error);
  }

  /** Ends a socket that has been silent since the last beat, and otherwise pings it. */
  beat(): void {
    if (this.heard) this.socket.ping();
    else this.cut('silent');
    this.heard = false;
    this.controlFrames = 0;
  }

  /** Call once the socket has closed. */
  gone(): void {
    this.session?.close();
    this.buffers.record(this, 0);
  }

  send(frame: Bytes): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    const { tcp } = this;
    const { traffic } = this.monitor;
    traffic.framesOut++;
    traffic.bytesOut += frame.length;
    const wire = onWire(frame);
    if (tcp.writableLength === 0) {
      if (this.unsentPieces > 0) this.buffers.record(this, this.heldBytes());
      this.unsentPieces = 0;
      tcp.write(wire);
    } else {
      // A small buffer is a slice of Node's pool, all of which it would keep alive while it waits.
      tcp.write(wire.length < Buffer.poolSize ? new Uint8Array(wire) : wire);
    }
    if (tcp.writableLength === 0) return;
    this.unsentPieces++;
    this.buffers.measure(this);
  }

  backlog(): number {
    const bytes = this.tcp.writableLength;
    return bytes && bytes + this.unsentPieces * PIECE_BYTES;
  }

  heldBytes(): number {
    if (this.tcp.destroyed) return 0;
    const partial = this.partialBytes + this.partialPieces * PIECE_BYTES;
    const held = partial + this.backlog() + (this.session?.heldBytes ?? 0);
    return held > TRIFLE_BYTES ? held : 0;
  }

  evict(): void {
    this.refuse('capacity');
    this.socket.terminate();
  }

  close(): void {
    this.socket.close();
  }

  destroy(): void {
    this.cut('slow-reader');
  }

  private cut(why: Ending): void {
    if (this.socket.readyState === WebSocket.OPEN) this.refused(why);
    this.socket.terminate();
  }

  /** Runs before `ws` parses the chunk. */
  private reading(chunk: Buffer): void {
    this.heard = true;
    if (this.discarding) return;
    // A client that had emptied its buffers must not pass for one that has held memory all along.
    if (this.heldBytes() === 0) this.buffers.record(this, 0);
    this.lastReadBytes = chunk.length;
    this.partialBytes += chunk.length;
    this.partialPieces++;
    this.buffers.measure(this);
  }

  private message(data: Bytes): void {
    const { traffic } = this.monitor;
    traffic.framesIn++;
    traffic.bytesIn += data.length;
    this.partialBytes = Math.max(0, Math.min(this.partialBytes - sizeOnWire(data.length), this.lastReadBytes));
    this.partialPieces = 0;
    this.session?.receive(data);
  }

  private control(data: Buffer): void {
    this.partialBytes = Math.max(0, this.partialBytes - sizeOnWire(data.length));
    if (this.partialBytes === 0) this.partialPieces = 0;
    if (++this.controlFrames > MAX_CONTROL_FRAMES_PER_BEAT) this.refuse('rate');
  }
}
