import { platform } from '#platform';
import { randomBytes, sha256 } from '../bytes.ts';
import { CrabrixError } from '../errors.ts';
import type { Link } from '../link.ts';
import { encode } from '../wire/codec.ts';
import { ROOM_FORMAT, roomHeader, roomIdOf } from '../wire/header.ts';
import type { Bytes, Signer } from './platform.ts';
import { TokenFormat } from './token.ts';

export interface Keys {
  contentKey: Bytes;
  /** What the relay is shown to get a seat. */
  token: Bytes;
  /** Absent for a viewer. */
  editor?: EditorKeys;
}

export interface EditorKeys {
  runtimeKey: Bytes;
  signer: Signer;
}

export interface CreatorKeys {
  viewToken: Bytes;
  /** Signs the creator's orders. */
  signer: Signer;
  /** What the header of a room from 0.1.0 names in place of the signer's key. */
  ownerToken: Bytes;
}

const CREATOR_KEY = new TokenFormat('2c', 32);

function derive(secret: Bytes, purpose: string): Promise<Bytes> {
  return platform.derive(secret, `crabrix/${ROOM_FORMAT}/${purpose}`);
}

async function deriveToken(secret: Bytes, purpose: string): Promise<Bytes> {
  return (await derive(secret, purpose)).slice(0, 16);
}

async function editorKeys(secret: Bytes): Promise<Required<Keys>> {
  const [contentKey, token, runtimeKey, signer] = await Promise.all([
    derive(secret, 'content'),
    deriveToken(secret, 'edit'),
    derive(secret, 'runtime'),
    derive(secret, 'signing').then(platform.signer),
  ]);
  return { contentKey, token, editor: { runtimeKey, signer } };
}

export async function keysOf(link: Link): Promise<Keys> {
  return link.mode === 'edit' ? editorKeys(link.secret) : { contentKey: link.contentKey, token: link.viewToken };
}

export async function creatorKeys(creatorKey: string): Promise<CreatorKeys> {
  const key = CREATOR_KEY.read(creatorKey.trim());
  if (!key) {
    throw new CrabrixError('INVALID_ARGUMENT', 'The creator key is incomplete or mistyped.', {
      action: 'Pass the creatorKey that create returned, or connect without one.',
    });
  }
  const [viewToken, signer, ownerToken] = await Promise.all([
    deriveToken(key, 'view'),
    derive(key, 'orders').then(platform.signer),
    deriveToken(key, 'owner'),
  ]);
  return { viewToken, signer, ownerToken };
}

export interface NewRoom {
  link: Link;
  keys: Keys;
  header: Bytes;
  creatorKey: string;
}

/** Makes a room's secrets and its header. The expiry is rounded down to a whole second. */
export async function newRoom(relay: string, expiry: number, random = randomBytes): Promise<NewRoom> {
  const secret = random(32);
  const creatorKey = CREATOR_KEY.write(random(32));
  const keys = await editorKeys(secret);
  const { viewToken, signer } = await creatorKeys(creatorKey);
  const expiresAt = Math.floor(expiry / 1000) * 1000;
  const header = encode(roomHeader, {
    format: ROOM_FORMAT,
    expiresAt,
    publicKey: keys.editor.signer.publicKey,
    editTokenHash: sha256(keys.token),
    viewTokenHash: sha256(viewToken),
    creatorHash: sha256(signer.publicKey),
  });
  return { link: { relay, roomId: roomIdOf(header), expiresAt, mode: 'edit', secret }, keys, header, creatorKey };
}
