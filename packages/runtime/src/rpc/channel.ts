import { type Bytes, type Cancel, CrabrixError, concat, toHex } from '@crabrix/protocol';
import { Emitter, type Room, SerialQueue } from '@crabrix/room';
import { type Identity, isSignedBy, type Peer, peerAt } from './identity.ts';
import { type Envelope, envelope } from './messages.ts';

const KEY_BYTES = 32;
const HEAD_BYTES = KEY_BYTES + 64;
/** Serials are never forgotten, since that would let old messages in again. Past this many, newcomers go unheard. */
export const MAX_SENDERS = 4096;
/** What may wait for its signature check. The rest is dropped, and an honest sender repeats it. */
const MAX_QUEUED_BYTES = 8 * 1024 * 1024;
const QUEUED_MESSAGE_BYTES = 16 * 1024;
const MAX_MESSAGE_BYTES = 1024 * 1024;

export type Message = Omit<Envelope, 'serial'>;

/**
 * Signed messages between identities, each heard at most once and only by its addressee.
 * One is the sender's public key, a signature, and the envelope as JSON. It may be lost.
 */
export class SignedChannel extends Emitter<{ message: { from: Peer; message: Message } }> {
  readonly close: Cancel;
  private readonly signing = new SerialQueue();
  private readonly checking = new SerialQueue();
  private readonly serials = new Map<string, number>();
  private serial = 0;
  private queuedBytes = 0;

  constructor(
    private readonly room: Room,
    private readonly identity: Identity,
  ) {
    super();
    this.close = room.signals.on('message', ({ from, data }) => {
      const cost = data.length + QUEUED_MESSAGE_BYTES;
      if (data.length > MAX_MESSAGE_BYTES || this.queuedBytes + cost > MAX_QUEUED_BYTES) return;
      this.queuedBytes += cost;
      void this.checking.run(() => this.receive(from, data)).finally(() => (this.queuedBytes -= cost));
    });
  }

  /** Rejects only when the message could never be delivered. */
  send(to: Peer, message: Message): Promise<void> {
    const { room, identity } = this;
    return this.signing.run(async () => {
      const body = new TextEncoder().encode(JSON.stringify({ ...message, serial: ++this.serial }));
      const scope = { roomId: room.link.roomId, seat: room.presence.self.id, to: to.fingerprint };
      const data = concat(identity.publicKey, await identity.sign(scope, body), body);
      await room.signals.send(to.seat, data, 0).catch((cause) => {
        const error = CrabrixError.from(cause);
        if (error.code === 'LIMIT_EXCEEDED' || error.code === 'READ_ONLY') throw error;
      });
    });
  }

  private async receive(seat: string, data: Bytes): Promise<void> {
    const [key, signature, body] = [
      data.slice(0, KEY_BYTES),
      data.slice(KEY_BYTES, HEAD_BYTES),
      data.slice(HEAD_BYTES),
    ];
    const scope = { roomId: this.room.link.roomId, seat, to: this.identity.fingerprint };
    if (!(await isSignedBy(key, signature, scope, body))) return;
    const from = peerAt(seat, toHex(key));
    const message = readEnvelope(body);
    const last = this.serials.get(from.key) ?? (this.serials.size < MAX_SENDERS ? 0 : Number.POSITIVE_INFINITY);
    if (!message || message.serial <= last) return;
    this.serials.set(from.key, message.serial);
    this.emit('message', { from, message });
  }
}

function readEnvelope(body: Bytes): Envelope | undefined {
  try {
    return envelope.parse(JSON.parse(new TextDecoder().decode(body)));
  } catch {
    return undefined;
  }
}
