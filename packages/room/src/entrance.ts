import { draftProject, Project } from '@crabrix/project';
import {
  type Bytes,
  CrabrixError,
  DocumentPackets,
  keysOf,
  type Limits,
  type Link,
  newRoom,
  type RelayFrameOf,
  randomBytes,
  relayUrl,
  Sealer,
  seatIdOf,
} from '@crabrix/protocol';
import * as Y from 'yjs';
import { Connection } from './connection.ts';
import { stateOf } from './documents.ts';
import type { Environment } from './environment.ts';
import type { Ticket } from './membership.ts';
import type { PresenceState } from './presence-state.ts';
import { Room } from './room.ts';

const ENTER_MS = 30_000;

export interface Arrival {
  environment: Environment;
  presence: PresenceState;
  /** From an earlier `Room`, to take over its seat. */
  seatSecret?: Bytes;
}

export interface Founding extends Arrival {
  relay: string;
  project: Parameters<typeof draftProject>[0];
  lifetimeMinutes?: number;
  createToken?: string;
}

type Papers = Omit<Ticket, 'packets' | 'seatSecret'> & { state?: Bytes; creatorKey?: string };

async function enter(
  relay: string,
  { environment, presence, seatSecret = randomBytes(16) }: Arrival,
  prepare: (greeting: RelayFrameOf<'greeting'>, seat: string) => Promise<Papers>,
): Promise<Room> {
  const [connection, greeting] = await Connection.open(relay, environment);
  let room: Room | undefined;
  try {
    const { state, creatorKey, ...papers } = await prepare(greeting, seatIdOf(seatSecret));
    const { link, keys } = papers;
    const [packets, presenceSealer, signal] = await Promise.all([
      DocumentPackets.for(link.roomId, keys),
      Sealer.for('presence', link.roomId, keys.contentKey),
      keys.editor && Sealer.for('signal', link.roomId, keys.editor.runtimeKey),
    ]);
    const ticket = { ...papers, packets, seatSecret };
    const sealers = { presence: presenceSealer, signal };
    room = new Room({ connection, environment, limits: greeting.limits, ticket, sealers, presence, state });
    await room.enter(greeting, ENTER_MS);
    if (creatorKey) await room.rights.claim(creatorKey);
    return room;
  } catch (error) {
    room?.leave();
    connection.close();
    throw error;
  }
}

export function joinRoom(link: Link, arrival: Arrival & { creatorKey?: string }): Promise<Room> {
  return enter(link.relay, arrival, async () => ({ link, keys: await keysOf(link), creatorKey: arrival.creatorKey }));
}

function lifetimeMs(minutes: number | undefined, limits: Limits): number {
  const { minLifetimeMinutes: min, maxLifetimeMinutes: max } = limits;
  const chosen = minutes ?? Math.min(max, Math.max(min, limits.defaultLifetimeMinutes));
  if (chosen >= min && chosen <= max) return chosen * 60_000;
  throw new CrabrixError('INVALID_ARGUMENT', `A room on this relay lives from ${min} to ${max} minutes.`, {
    action: 'Choose a lifetime in that range.',
  });
}

export async function createRoom(founding: Founding): Promise<{ room: Room; creatorKey: string }> {
  const relay = relayUrl(founding.relay);
  let creatorKey = '';
  const room = await enter(relay, founding, async ({ limits, now, publicUrl }, seat) => {
    const expiry = now + lifetimeMs(founding.lifetimeMinutes, limits);
    const doc = new Y.Doc();
    const record = { operationId: seat, hash: '', author: { id: seat, name: founding.presence.name }, at: now };
    new Project(doc, limits).write(draftProject(founding.project, limits), record);
    const made = await newRoom(publicUrl ? relayUrl(publicUrl) : relay, expiry);
    creatorKey = made.creatorKey;
    return { ...made, credential: founding.createToken, state: stateOf(doc) };
  });
  return { room, creatorKey };
}
