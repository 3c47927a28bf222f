import { createHmac } from 'node:crypto';
import {
  type ClientFrameOf,
  decode,
  equalBytes,
  logCapacity,
  modeOf,
  type RefusalReason,
  ROOM_FORMAT,
  roomHeader,
  roomIdOf,
  sha256,
} from '@crabrix/protocol';
import type { RelayContext } from './context.ts';

/** Relays that share a store may disagree a little on the time. */
const CLOCK_SLACK_MS = 60_000;

/** Lets a room's editors restore that room, and no other, without holding the create token. */
export function permitFor(roomId: string, createToken: string | undefined): string {
  return createToken ? createHmac('sha256', createToken).update(`permit/${roomId}`).digest('base64url') : '';
}

/** Stores the room that a `create` frame describes, unless it exists. Gives the reason if it may not. */
export async function createRoom(
  { store, limits, clock, createToken, created }: RelayContext,
  frame: ClientFrameOf<'create'>,
  socket: { address: string; epoch: string },
): Promise<RefusalReason | undefined> {
  const header = decode(roomHeader, frame.header);
  if (header?.format !== ROOM_FORMAT) return 'format';
  if (modeOf(header, frame.token) !== 'edit') return 'denied';
  const roomId = roomIdOf(frame.header);
  if (createToken) {
    const given = sha256(frame.credential);
    const accepted = [createToken, permitFor(roomId, createToken)];
    if (!accepted.some((credential) => equalBytes(sha256(credential), given))) return 'create-token';
  }
  const lifetime = header.expiresAt - clock.now();
  if (lifetime <= 0) return 'expired';
  if (lifetime > limits.maxLifetimeMinutes * 60_000 + CLOCK_SLACK_MS) return 'lifetime';
  if (frame.snapshot.length > logCapacity(limits)) return 'too-large';
  created?.(roomId, header.expiresAt);
  return store.create({
    roomId,
    header: frame.header,
    expiresAt: header.expiresAt,
    epoch: socket.epoch,
    snapshot: frame.snapshot,
    payer: createToken ? undefined : socket.address,
  });
}
