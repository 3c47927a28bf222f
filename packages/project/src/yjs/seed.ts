import { type Bytes, sha256 } from '@crabrix/protocol';
import * as Y from 'yjs';
import type { FileBlob } from '../content/content.ts';
import { UpdateWriter } from './update-writer.ts';

/** Two clients that turn a blob into text differently must not use one client ID for it. */
const SEEDING_VERSION = 1;

/**
 * The Yjs client that turns a file's blob into its text. Everyone derives the same one, so two editors who start at
 * once make the same update. It has 53 bits, since two seeds with one ID would splice their files for good.
 */
export function seedClient(record: Y.Map<unknown>, { name }: FileBlob): number {
  const { store } = record.doc as Y.Doc;
  // The places that the seed's first struct names.
  const place = JSON.stringify([record._item?.id, record._map.get('text')?.lastId]);
  for (let attempt = 0; ; attempt++) {
    const hash = sha256(`crabrix/seed/${SEEDING_VERSION}/${name}/${place}/${attempt}`);
    const client = Number(new DataView(hash.buffer, hash.byteOffset).getBigUint64(0) >> 11n);
    if (!store.clients.has(client)) return client;
  }
}

export interface Seed {
  client: number;
  update: Bytes;
}

export function seedOf(record: Y.Map<unknown>, blob: FileBlob): Seed {
  const writer = new UpdateWriter(record.doc as Y.Doc, seedClient(record, blob));
  writer.setText(record, 'text', blob.text);
  return { client: writer.client, update: writer.encode() };
}

/** The position that `offset` will have once the file is seeded. Its characters follow the text's own struct. */
export function seedPosition(client: number, offset: number, length: number): unknown {
  const item = offset < length ? Y.createID(client, offset + 1) : null;
  return Y.relativePositionToJSON(new Y.RelativePosition(Y.createID(client, 0), null, item));
}

export function seedOffset(client: number, position: unknown, length: number | undefined): number | undefined {
  const { type, item } = (position ?? {}) as Partial<Y.RelativePosition>;
  if (!item) return type?.client === client ? length : undefined;
  const offset = item.clock - 1;
  const isInside = Number.isInteger(offset) && offset >= 0 && offset <= (length ?? offset);
  return item.client === client && isInside ? offset : undefined;
}
