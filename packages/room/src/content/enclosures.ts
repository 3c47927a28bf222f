import { decoded, type FileBlob } from '@crabrix/project';
import {
  BLOB_PIECE_BYTES,
  type Bytes,
  concat,
  MAX_ENCLOSED_PIECES,
  type Sealer,
  sha256,
  toHex,
} from '@crabrix/protocol';

/** Of each packet apart, or the same bytes cut elsewhere would open for those who know them and for nobody else. */
const keyOf = (packets: Bytes[]): string => packets.map((packet) => toHex(sha256(packet))).join();

/** Whether a file's first edit is worth enclosing its blob. */
export function isEnclosable({ binary, bytes }: FileBlob): boolean {
  return !binary && bytes > BLOB_PIECE_BYTES && bytes <= MAX_ENCLOSED_PIECES * BLOB_PIECE_BYTES;
}

/**
 * A file's first edit carries all of its text. A large one encloses its blob's packets as the relay has them, so the
 * author compresses nothing, and whoever has seen those packets decodes nothing.
 */
export class Enclosures {
  private readonly packets = new WeakMap<FileBlob, Bytes[]>();
  private readonly blobs = new Map<string, WeakRef<FileBlob>>();

  constructor(private readonly sealer: Sealer) {}

  /** The packets must open to exactly the blob's bytes. */
  keep(blob: FileBlob, packets: Bytes[]): void {
    // Copies, since a view could keep a whole frame alive.
    const own = packets.map((packet) => new Uint8Array(packet));
    this.packets.set(blob, own);
    this.blobs.set(keyOf(own), new WeakRef(blob));
  }

  /** None for bytes that a peer has only called text. */
  of(blob: FileBlob): Bytes[] | undefined {
    const packets = this.packets.get(blob);
    return packets && decoded(blob.data()) && packets;
  }

  /** The same text for everyone, whatever they have kept. Undefined unless the packets open to a text. */
  async open(packets: Bytes[]): Promise<string | undefined> {
    const known = this.blobs.get(keyOf(packets))?.deref();
    if (known) return decoded(known.data())?.text;
    const parts = await Promise.all(packets.map((packet) => this.sealer.open(packet)));
    return parts.every((part) => !!part) ? decoded(concat(...parts))?.text : undefined;
  }
}
