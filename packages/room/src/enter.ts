import { BlobCache, draftProject, Project } from '@crabrix/project';
import { stateOf } from '@crabrix/project/yjs';
import {
  type Bytes,
  CrabrixError,
  creatorKeys,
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
  Tags,
} from '@crabrix/protocol';
import * as Y from 'yjs';
import { Connection } from './connection/connection.ts';
import type { Environment } from './connection/environment.ts';
import type { Ticket } from './connection/membership.ts';
import type { TransferOptions } from './content/transfers.ts';
import type { PresenceState } from './presence/state.ts';
import { Room } from './room.ts';

/** For as long as a large room keeps arriving, entering goes on. */
const ENTER_MS = 30_000;

export interface JoinOptions extends TransferOptions {
  environment: Environment;
  presence: PresenceState;
  /** From an earlier `Room`, to take over its seat. */
  seatSecret?: Bytes;
  /** Whether to fetch all content in the background, which lets this client restore the room. Editors do by default. */
  prefetch?: boolean;
  /** Gives up entering. */
  signal?: AbortSignal;
}

export interface CreateRoomOptions extends JoinOptions {
  relay: string;
  project: Parameters<typeof draftProject>[0];
  lifetimeMinutes?: number;
  createToken?: string;
}

type Credentials = Omit<Ticket, 'packets' | 'seatSecret'> & { state?: Bytes; creatorKey?: string };

async function enter(
  relay: string,
  { environment, presence, seatSecret = randomBytes(16), prefetch, signal, onProgress }: JoinOptions,
  prepare: (greeting: RelayFrameOf<'greeting'>, seat: string, blobs: BlobCache) => Promise<Credentials>,
): Promise<Room> {
  const [connection, greeting] = await Connection.open(relay, environment, signal);
  let room: Room | undefined;
  const giveUp = (): void => room?.leave();
  signal?.addEventListener('abort', giveUp);
  try {
    const blobs = new BlobCache();
    const { state, creatorKey, ...credentials } = await prepare(greeting, seatIdOf(seatSecret), blobs);
    const { link, keys } = credentials;
    const [packets, presenceSealer, signalSealer, blobSealer, tags] = await Promise.all([
      DocumentPackets.for(link.roomId, keys),
      Sealer.for('presence', link.roomId, keys.contentKey),
      keys.editor && Sealer.for('signal', link.roomId, keys.editor.runtimeKey),
      Sealer.for('blob', link.roomId, keys.contentKey),
      Tags.for(keys.contentKey),
    ]);
    const creator = creatorKey ? await creatorKeys(creatorKey) : undefined;
    const ticket = { ...credentials, creator, packets, seatSecret };
    const sealers = { presence: presenceSealer, signal: signalSealer, blob: blobSealer };
    signal?.throwIfAborted();
    const content = { tags, blobs, prefetch: prefetch ?? !!keys.editor };
    room = new Room({ ...content, connection, environment, limits: greeting.limits, ticket, sealers, presence, state });
    await room.enter(greeting, ENTER_MS);
    if (creatorKey) await room.rights.claim(creatorKey);
    await room.exchangeContent({ signal, onProgress }).catch(async (error) => {
      // Nobody has the link to a room whose content did not arrive, and it would hold its space until it expired.
      if (state && room?.connectionState.name === 'connected') await room.rights.end().catch(() => {});
      throw error;
    });
    signal?.throwIfAborted();
    return room;
  } catch (error) {
    giveUp();
    connection.close();
    throw error;
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}

/** With `readOnly`, an edit link takes a viewer's seat. With the creator key, a full or locked room lets one in. */
export function joinRoom(
  link: Link,
  joining: JoinOptions & { creatorKey?: string; readOnly?: boolean },
): Promise<Room> {
  const { creatorKey, readOnly } = joining;
  return enter(link.relay, joining, async () => {
    const keys = await keysOf(link);
    if (!readOnly || link.mode === 'view') return { link, keys, creatorKey };
    const [{ relay, roomId, expiresAt }, { contentKey, token }] = [link, keys];
    const narrowed: Link = { relay, roomId, expiresAt, mode: 'view', contentKey, viewToken: token };
    return { link: narrowed, keys: { contentKey, token }, creatorKey, isNarrowed: true };
  });
}

function lifetimeMs(minutes: number | undefined, limits: Limits): number {
  const { minLifetimeMinutes: min, maxLifetimeMinutes: max } = limits;
  const chosen = minutes ?? Math.min(max, Math.max(min, limits.defaultLifetimeMinutes));
  if (chosen >= min && chosen <= max) return chosen * 60_000;
  throw new CrabrixError('INVALID_ARGUMENT', `A room on this relay lives from ${min} to ${max} minutes.`, {
    action: 'Choose a lifetime in that range.',
  });
}

export interface CreatedRoom {
  room: Room;
  creatorKey: string;
  /** Paths whose line ends or byte order mark were normalised. */
  normalized: string[];
}

export async function createRoom(request: CreateRoomOptions): Promise<CreatedRoom> {
  const relay = relayUrl(request.relay);
  const created = { creatorKey: '', normalized: [] as string[] };
  const room = await enter(relay, request, async ({ limits, now, publicUrl }, seat, blobs) => {
    const expiry = now + lifetimeMs(request.lifetimeMinutes, limits);
    const doc = new Y.Doc();
    const record = { operationId: seat, hash: '', author: { id: seat, name: request.presence.name }, at: now };
    const draft = draftProject(request.project, limits);
    new Project(doc, limits, blobs).write(draft, record);
    const made = await newRoom(publicUrl ? relayUrl(publicUrl) : relay, expiry);
    Object.assign(created, { creatorKey: made.creatorKey, normalized: draft.normalized });
    return { ...made, credential: request.createToken, state: stateOf(doc) };
  });
  return { room, ...created };
}
