import { createHmac } from 'node:crypto';
import {
  type ClientFrameOf,
  decode,
  equalBytes,
  logCapacity,
  modeOf,
  type RefusalReason,
  ROOM_FORMAT,
  type RoomHeader,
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

/** Why the relay may not keep a record of this room, if it may not. */
export function refusalToKeep(
  { limits, clock, createToken, joinOnly }: RelayContext,
  roomId: string,
  header: RoomHeader,
  credential: string,
): RefusalReason | undefined {
  if (createToken) {
    const given = sha256(credential);
    const accepted = [createToken, permitFor(roomId, createToken)];
    if (!accepted.some((each) => equalBytes(sha256(each), given))) return joinOnly ? 'join-only' : 'create-token';
  }
  const lifetime = header.expiresAt - clock.now();
  if (lifetime <= 0) return 'expired';
  return lifetime > limits.maxLifetimeMinutes * 60_000 + CLOCK_SLACK_MS ? 'lifetime' : undefined;
}

/** Stores the room that a `create` frame describes, unless it exists. Gives the reason if it may not. */
export async function createRoom(
  relay: RelayContext,
  frame: ClientFrameOf<'create'>,
  socket: { address: string; epoch: string },
): Promise<RefusalReason | undefined> {
  const { store, limits, createToken, created } = relay;
  const header = decode(roomHeader, frame.header);
  if (header?.format !== ROOM_FORMAT) return 'format';
  if (modeOf(header, frame.token) !== 'edit') return 'denied';
  const roomId = roomIdOf(frame.header);
  const refused = refusalToKeep(relay, roomId, header, frame.credential);
  if (refused) return refused;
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
