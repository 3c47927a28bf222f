import { equalBytes, sha256, toHex } from '../bytes.ts';
import type { Bytes } from '../crypto/platform.ts';
import { fixed, record, uint, type ValueOf } from './codec.ts';
import type { Mode } from './frames.ts';

export const ROOM_FORMAT = 2;

const hash = fixed(32);

/** All that a relay knows of a room. Its hash is the room's ID, so no part of it can be swapped. */
export const roomHeader = record({
  format: uint,
  /** Milliseconds since 1970, on the relay's clock. */
  expiresAt: uint,
  publicKey: fixed(32),
  editTokenHash: hash,
  viewTokenHash: hash,
  /** Of the public key that checks the creator's orders. */
  creatorHash: hash,
});

export type RoomHeader = ValueOf<typeof roomHeader>;

export function roomIdOf(encodedHeader: Bytes): string {
  return toHex(sha256(encodedHeader).subarray(0, 16));
}

/** Only the holder of the secret can claim the seat; everyone may know its ID. */
export function seatIdOf(seatSecret: Bytes): string {
  return toHex(sha256(seatSecret).subarray(0, 8));
}

export function modeOf(header: RoomHeader, token: Bytes): Mode | undefined {
  const given = sha256(token);
  if (equalBytes(given, header.editTokenHash)) return 'edit';
  return equalBytes(given, header.viewTokenHash) ? 'view' : undefined;
}
