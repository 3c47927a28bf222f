import { platform } from '#platform';
import { concat, equalBytes, fromHex, sha256 } from '../bytes.ts';
import { CrabrixError } from '../errors.ts';
import { bytes, decode, encode, flag, list, record, uint, union, type ValueOf } from '../wire/codec.ts';
import { seatIdField } from '../wire/frames.ts';
import { type RoomHeader, roomHeader, roomIdOf } from '../wire/header.ts';
import type { CreatorKeys } from './keys.ts';
import type { Bytes } from './platform.ts';

const TOKEN_BYTES = 16;
const PUBLIC_KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

const orderBody = union({
  /** The room is over. */
  end: {},
  /** This seat is the creator's, and gets in whether or not the room is full or locked. */
  enter: { seat: seatIdField },
  /** Who may be in the room. The highest serial stands. */
  door: { serial: uint, locked: flag, admitted: list(seatIdField), removed: list(seatIdField) },
});

/** `key` is what the header holds the hash of. */
const orderPacket = record({ key: bytes, body: bytes, signature: bytes });

/** What a room's creator tells the relay. Anyone can check an order against the header, and pass it on. */
export type Order = ValueOf<typeof orderBody>;
export type DoorOrder = Extract<Order, { type: 'door' }>;

/**
 * The header of a room from 0.1.0 names a secret token in place of the creator's public key. Showing that token can
 * mean only one thing, so it stands for a signed end and for nothing else.
 */
function namesToken(header: RoomHeader | undefined, { ownerToken }: CreatorKeys): boolean {
  return !!header && equalBytes(sha256(ownerToken), header.creatorHash);
}

export function isCreatorOf(header: RoomHeader, creator: CreatorKeys): boolean {
  return equalBytes(sha256(creator.signer.publicKey), header.creatorHash) || namesToken(header, creator);
}

export async function signOrder(
  order: Order,
  roomId: string,
  creator: CreatorKeys,
  header?: RoomHeader,
): Promise<Bytes> {
  const body = encode(orderBody, order);
  if (!namesToken(header, creator)) {
    const signature = await creator.signer.sign(concat(fromHex(roomId), body));
    return encode(orderPacket, { key: creator.signer.publicKey, body, signature });
  }
  if (order.type === 'end') return encode(orderPacket, { key: creator.ownerToken, body, signature: new Uint8Array() });
  throw new CrabrixError('OPERATION_FAILED', 'A room that Crabrix 0.1.0 made cannot be locked.', {
    action: 'End the room, and create a new one with the same files.',
  });
}

/** Gives `undefined` unless the creator of this header's room gave the order. */
export async function openOrder(packet: Bytes, encodedHeader: Bytes): Promise<Order | undefined> {
  const [header, signed] = [decode(roomHeader, encodedHeader), decode(orderPacket, packet)];
  if (!header || !signed || !equalBytes(sha256(signed.key), header.creatorHash)) return undefined;
  const { key, body, signature } = signed;
  const order = decode(orderBody, body);
  if (key.length === TOKEN_BYTES) return order?.type === 'end' && signature.length === 0 ? order : undefined;
  if (key.length !== PUBLIC_KEY_BYTES || signature.length !== SIGNATURE_BYTES) return undefined;
  const verify = await platform.verifier(key).catch(() => undefined);
  return (await verify?.(concat(fromHex(roomIdOf(encodedHeader)), body), signature)) ? order : undefined;
}

/** Reads an order that was checked before it was stored. */
export function readOrder(packet: Bytes): Order | undefined {
  const signed = decode(orderPacket, packet);
  return signed && decode(orderBody, signed.body);
}

/** Why an order keeps a seat out, if it does. */
export function barredBy(order: Order | undefined, seat: string): 'ended' | 'removed' | 'locked' | undefined {
  if (order?.type === 'end') return 'ended';
  if (order?.type !== 'door' || !order.locked || order.admitted.includes(seat)) return undefined;
  return order.removed.includes(seat) ? 'removed' : 'locked';
}
