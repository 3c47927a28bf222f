import { platform } from '#platform';
import { concat, fromHex, randomBytes } from '../bytes.ts';
import { CrabrixError } from '../errors.ts';
import type { Bytes, Cipher, Pace } from './platform.ts';

const MIB = 1024 * 1024;

/** A blob is sealed and sent this much at a time. */
export const BLOB_PIECE_BYTES = MIB / 8;

/** Each kind of packet: its byte in the associated data, and the most that it may inflate to. */
const KINDS = {
  update: { tag: 1, maxBytes: 160 * MIB },
  snapshot: { tag: 2, maxBytes: 160 * MIB },
  presence: { tag: 3, maxBytes: MIB / 16 },
  signal: { tag: 4, maxBytes: 4 * MIB },
  blob: { tag: 5, maxBytes: BLOB_PIECE_BYTES },
  question: { tag: 6, maxBytes: 4000 },
} as const;

export type PacketKind = keyof typeof KINDS;

/** Someone is waiting for an update, and a file's first edit may carry all of its text. The other two must not stall typing. */
const PACES: Partial<Record<PacketKind, Pace>> = { update: 'quick', snapshot: 'background', blob: 'background' };

const NONCE_BYTES = 12;
const DEFLATE_FROM_BYTES = 512;
const PLAIN = Uint8Array.of(0);
const DEFLATED = Uint8Array.of(1);

/** Seals and opens one kind of packet for one room. Callers never see a nonce. */
export class Sealer {
  private constructor(
    private readonly cipher: Cipher,
    private readonly kind: PacketKind,
    /** The room's ID and the kind's byte. */
    readonly associated: Bytes,
  ) {}

  static async for(kind: PacketKind, roomId: string, key: Bytes): Promise<Sealer> {
    return new Sealer(await platform.cipher(key), kind, concat(fromHex(roomId), Uint8Array.of(KINDS[kind].tag)));
  }

  async seal(plain: Bytes, isCompressible = true): Promise<Bytes> {
    const { maxBytes } = KINDS[this.kind];
    if (plain.length > maxBytes) {
      throw new CrabrixError('LIMIT_EXCEEDED', `One ${this.kind} holds at most ${maxBytes} bytes.`);
    }
    const body =
      isCompressible && plain.length >= DEFLATE_FROM_BYTES
        ? concat(DEFLATED, await platform.deflate(plain, PACES[this.kind]))
        : concat(PLAIN, plain);
    const nonce = randomBytes(NONCE_BYTES);
    return concat(nonce, await this.cipher.encrypt(nonce, this.associated, body));
  }

  /** Gives `undefined` for anything but a packet of this kind, sealed for this room. */
  async open(packet: Bytes, expectedBytes?: number): Promise<Bytes | undefined> {
    try {
      const nonce = packet.subarray(0, NONCE_BYTES);
      const body = await this.cipher.decrypt(nonce, this.associated, packet.subarray(NONCE_BYTES));
      if (body[0] === PLAIN[0]) return body.subarray(1);
      return body[0] === DEFLATED[0]
        ? await platform.inflate(body.subarray(1), KINDS[this.kind].maxBytes, expectedBytes)
        : undefined;
    } catch {
      return undefined;
    }
  }
}
