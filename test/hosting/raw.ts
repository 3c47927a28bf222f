// A client that speaks frames and nothing else. A relay cannot tell its random bytes from ciphertext.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import {
  type Bytes,
  type ClientFrame,
  clientFrame,
  decode,
  encode,
  NO_EPOCH,
  Reassembly,
  type RelayFrame,
  type RelayFrameOf,
  ROOM_FORMAT,
  randomBytes,
  relayFrame,
  roomHeader,
  roomIdOf,
  sha256,
  socketUrl,
} from '@crabrix/protocol';
import { type ClientOptions, WebSocket } from 'ws';

export const noise = (bytes: number) => new Uint8Array(bytes).fill(7);

export function rawRoom(lifetimeMs = 600_000) {
  const [edit, view, owner] = [randomBytes(16), randomBytes(16), randomBytes(16)];
  const expiresAt = Date.now() + lifetimeMs;
  const hashes = { editTokenHash: sha256(edit), viewTokenHash: sha256(view), creatorHash: sha256(owner) };
  const header = encode(roomHeader, { format: ROOM_FORMAT, expiresAt, publicKey: randomBytes(32), ...hashes });
  // The end as a room from 0.1.0 has it: the token, the order's one byte, and no signature.
  const end = (token = owner): ClientFrame => ({
    type: 'end',
    header,
    credential: '',
    order: Uint8Array.of(16, ...token, 1, 0, 0),
  });
  return { header, end, roomId: roomIdOf(header), expiresAt, edit, view, owner };
}

export type RawRoom = ReturnType<typeof rawRoom>;

export class RawClient {
  readonly socket: WebSocket;
  readonly closed: Promise<unknown>;
  /** Frames that nobody has asked for yet. */
  readonly frames: RelayFrame[] = [];
  onFrame = (frame: RelayFrame) => void this.frames.push(frame);

  private readonly pieces = new Reassembly(2 ** 30);

  /** `from` is the address that a proxy would forward. */
  constructor(url: string, { from, ...options }: ClientOptions & { from?: string } = {}) {
    const headers = { ...(from && { 'X-Forwarded-For': from }), ...options.headers };
    this.socket = new WebSocket(url.startsWith('ws') ? url : socketUrl(url), { ...options, headers });
    this.socket.on('error', () => {}).on('message', (data) => this.receive(data as Bytes));
    this.closed = new Promise((resolve) => this.socket.once('close', resolve));
  }

  get tcp(): Socket {
    return (this.socket as any)._socket;
  }

  write(bytes: Uint8Array) {
    return new Promise((resolve) => this.tcp.write(bytes, resolve));
  }

  send(frame: ClientFrame) {
    this.socket.send(encode(clientFrame, frame));
  }

  /** The next frame of a type, or a refusal that comes first. `undefined` if the socket closes before either. */
  async next<Type extends RelayFrame['type']>(type: Type): Promise<RelayFrameOf<Type | 'refusal'> | undefined> {
    for (;;) {
      const index = this.frames.findIndex((frame) => frame.type === type || frame.type === 'refusal');
      if (index >= 0) return this.frames.splice(0, index + 1).pop() as never;
      if (this.socket.readyState === WebSocket.CLOSED) return undefined;
      await Promise.race([once(this.socket, 'message').catch(() => this.closed), this.closed]);
    }
  }

  /** As `next`, in a word: the type, or a refusal's status and reason. */
  async outcome(type: RelayFrame['type'] = 'refusal') {
    const frame = await this.next(type);
    return frame?.type === 'refusal' ? `${frame.status} ${frame.reason}` : (frame?.type ?? 'closed');
  }

  create(room: RawRoom, snapshotBytes = 100, credential = '') {
    const { header, edit: token } = room;
    const snapshot = noise(snapshotBytes);
    return this.enter({ type: 'create', header, token, seatSecret: randomBytes(16), credential, snapshot });
  }

  join({ roomId, edit }: RawRoom, token = edit) {
    return this.enter({ type: 'join', roomId, token, seatSecret: randomBytes(16), epoch: NO_EPOCH, number: 0 });
  }

  append(bytes = 100) {
    this.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet: noise(bytes) });
    return this.outcome('ack');
  }

  private receive(data: Bytes) {
    const frame = decode(relayFrame, data)!;
    const whole = frame.type === 'piece' && this.pieces.add(frame);
    if (typeof whole === 'object') this.receive(whole);
    else if (!whole && frame.type !== 'progress') this.onFrame(frame);
  }

  private async enter(frame: ClientFrame) {
    const greeted = await this.outcome('greeting');
    if (greeted !== 'greeting') return greeted;
    this.send(frame);
    return this.outcome('sync');
  }
}

/** The start of a client's binary WebSocket frame of a given length. */
export function frameHeader(length: number) {
  const header = Buffer.alloc(14);
  header.set([0x82, 0xff]);
  header.writeBigUInt64BE(BigInt(length), 2);
  return header;
}
