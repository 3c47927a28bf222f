import { platform } from '#platform';
import { concat, sha256, toHex } from '../bytes.ts';
import { bytes, decode, encode, flag, list, optional, record, text, uint, type ValueOf } from '../wire/codec.ts';
import { epochField, seatIdField } from '../wire/frames.ts';
import { refusalError } from '../wire/refusals.ts';
import type { Keys } from './keys.ts';
import type { Bytes, Signer, Verifier } from './platform.ts';
import { Sealer } from './seal.ts';

const SIGNATURE_BYTES = 64;
const CHAIN_BYTES = 16;

/** They make 4 MiB, the largest file by default. A larger one has its text in the update. */
export const MAX_ENCLOSED_PIECES = 32;
/** An update that is this many times smaller than its enclosure is not worth compressing with it. */
const NEGLIGIBLE = 8;

const updateBody = record({
  author: record({ id: seatIdField, name: text }),
  commit: flag,
  update: bytes,
  enclosure: optional(list(bytes, MAX_ENCLOSED_PIECES)),
});
const position = record({ epoch: epochField, number: uint });

/**
 * What a log entry holds: a Yjs update, who made it, and whether it is a commit rather than typing. A commit may
 * enclose the packets of a blob, whose text its update then leaves out.
 */
export type Update = Omit<ValueOf<typeof updateBody>, 'enclosure'> & { enclosure?: Bytes[] };
export type Position = ValueOf<typeof position>;

const enclosedBytes = ({ enclosure = [] }: Update): number => enclosure.reduce((sum, { length }) => sum + length, 0);

function chainHash(packet: Bytes): Bytes {
  return sha256(packet).subarray(0, CHAIN_BYTES);
}

/**
 * The signed packets that make up a room's log.
 *
 * An update names the hash of its author's previous one. One good signature so vouches for all of that
 * author's earlier updates, and a joiner checks a signature per author rather than per update.
 */
export class DocumentPackets {
  private previous: Bytes = new Uint8Array(CHAIN_BYTES);
  private verify: Verifier | undefined;

  private constructor(
    private readonly updates: Sealer,
    private readonly snapshots: Sealer,
    private readonly signer: Signer | undefined,
  ) {}

  static async for(roomId: string, keys: Keys): Promise<DocumentPackets> {
    const [updates, snapshots] = await Promise.all([
      Sealer.for('update', roomId, keys.contentKey),
      Sealer.for('snapshot', roomId, keys.contentKey),
    ]);
    return new DocumentPackets(updates, snapshots, keys.editor?.signer);
  }

  /** Nothing opens until the editors' key is known, from a header that matches the room's ID. */
  async trust(publicKey: Bytes): Promise<void> {
    this.verify ??= await platform.verifier(publicKey);
  }

  async sealUpdate(update: Update): Promise<Bytes> {
    const plain = encode<Update>(updateBody, update);
    const isCiphertext = enclosedBytes(update) > NEGLIGIBLE * update.update.length;
    const body = concat(this.previous, await this.updates.seal(plain, !isCiphertext));
    return this.signed(this.updates.associated, body);
  }

  /** Makes an accepted packet of this author's the one that the next will vouch for. */
  chain(packet: Bytes): void {
    this.previous = chainHash(packet);
  }

  /** Opens consecutive entries. One that fails to verify, open or decode gives `undefined`. */
  async openUpdates(packets: Bytes[]): Promise<(Update | undefined)[]> {
    const vouched = new Set<string>();
    const opened: (Promise<Update | undefined> | undefined)[] = [];
    for (const packet of packets.toReversed()) {
      const authentic =
        (vouched.size > 0 && vouched.delete(toHex(chainHash(packet)))) ||
        (await this.isSigned(this.updates.associated, packet));
      if (authentic && packets.length > 1) vouched.add(toHex(packet.subarray(0, CHAIN_BYTES)));
      opened.push(authentic ? this.openUpdate(packet) : undefined);
    }
    return Promise.all(opened.reverse());
  }

  async sealSnapshot(state: Bytes, at: Position): Promise<Bytes> {
    return this.signed(this.snapshotContext(at), await this.snapshots.seal(state));
  }

  async openSnapshot(packet: Bytes, at: Position): Promise<Bytes | undefined> {
    if (!(await this.isSigned(this.snapshotContext(at), packet))) return undefined;
    return this.snapshots.open(packet.subarray(0, -SIGNATURE_BYTES));
  }

  private async openUpdate(packet: Bytes): Promise<Update | undefined> {
    const body = await this.updates.open(packet.subarray(CHAIN_BYTES, -SIGNATURE_BYTES));
    const update = body && decode(updateBody, body);
    // Ciphertext shrinks only if it repeats, and then a few bytes would inflate twice over.
    return update?.enclosure && (!update.commit || enclosedBytes(update) > packet.length) ? undefined : update;
  }

  private snapshotContext(at: Position): Bytes {
    return concat(this.snapshots.associated, encode(position, at));
  }

  private async signed(context: Bytes, body: Bytes): Promise<Bytes> {
    if (!this.signer) throw refusalError('read-only');
    return concat(body, await this.signer.sign(concat(context, body)));
  }

  private async isSigned(context: Bytes, packet: Bytes): Promise<boolean> {
    if (!this.verify || packet.length <= SIGNATURE_BYTES) return false;
    return this.verify(concat(context, packet.subarray(0, -SIGNATURE_BYTES)), packet.subarray(-SIGNATURE_BYTES));
  }
}
