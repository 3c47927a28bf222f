import { type Bytes, writeBytes } from '@crabrix/protocol';
import { writeVarUint } from 'lib0/encoding';
import { encodeUtf8 } from 'lib0/string';
import * as Y from 'yjs';
import type { Splice } from '../text/splice.ts';
import { splitsPair } from '../text/text.ts';

/** A map, text or list: one that the document has, or the ID of one that this update makes. */
export type Parent = Y.AbstractType<unknown> | Y.Map<unknown> | Y.Array<unknown> | Y.Text | Y.ID;

/** An item of a text, and the offset at which it starts. */
export interface Cursor {
  item: Y.Item | null;
  offset: number;
}

/** Clocks and lengths in turn, by client. */
export type Deletions = Map<number, number[]>;

/** lib0 writes all but very long strings a byte at a time, which pays only for a few keystrokes. */
const SHORT_STRING = 256;

class UpdateEncoder extends Y.UpdateEncoderV1 {
  constructor(private omitted?: string) {
    super();
  }

  override writeString(text: string): void {
    if (text === this.omitted) {
      this.omitted = undefined;
      super.writeString('');
    } else if (text.length < SHORT_STRING) super.writeString(text);
    else writeBytes(this.restEncoder, encodeUtf8(text) as Bytes);
  }
}

/** A Yjs v1 update. Each client's structs are written from its `clock` on, and `omitted` once as an empty string. */
export function encodeUpdate(
  sections: Map<number, { clock: number; structs: (Y.Item | Y.GC)[] }>,
  deletions: Deletions,
  omitted?: string,
): Bytes {
  const encoder = new UpdateEncoder(omitted);
  const write = (...numbers: number[]): void => {
    for (const number of numbers) writeVarUint(encoder.restEncoder, number);
  };
  write(sections.size);
  // Yjs merges updates on the assumption that clients come highest first.
  for (const [client, { clock, structs }] of [...sections].sort(([a], [b]) => b - a)) {
    write(structs.length, client, clock);
    for (const struct of structs) struct.write(encoder, Math.max(0, clock - struct.id.clock));
  }
  write(deletions.size);
  for (const [client, numbers] of deletions) {
    write(client, numbers.length / 2);
    for (const number of numbers) write(number);
  }
  return encoder.toUint8Array() as Bytes;
}

export function noteDeletion(deletions: Deletions, client: number, clock: number, length: number): void {
  const known = deletions.get(client) ?? [];
  deletions.set(client, known);
  known.push(clock, length);
}

const isVisible = (item: Y.Item): boolean => !item.deleted && item.countable;
const idAt = ({ id }: Y.Item, offset: number): Y.ID => Y.createID(id.client, id.clock + offset);

/**
 * Writes an update by reading a document and never changing it. Yjs itself can make one only by applying it, and a
 * commit that the relay refuses would then cost a copy of the whole document.
 */
export class UpdateWriter {
  readonly #sections = new Map<number, { clock: number; structs: Y.Item[] }>();
  readonly #deletions: Deletions = new Map();

  constructor(
    private readonly doc: Y.Doc,
    readonly client: number,
  ) {}

  /** How much a document holds of `client` once it has this update. */
  get clock(): number {
    return this.#next(this.client);
  }

  get isDeletionOnly(): boolean {
    return !this.#sections.has(this.client);
  }

  encode(omitted?: string): Bytes {
    return encodeUpdate(this.#sections, this.#deletions, omitted);
  }

  /** At most once for a key. */
  set(map: Parent, key: string, value: unknown): void {
    this.#put(map, key, new Y.ContentAny([value]), this.client);
  }

  setMap(map: Parent, key: string): Y.ID {
    return this.#put(map, key, new Y.ContentType(new Y.Map()), this.client).id;
  }

  /** Gives what `splice` needs to go on editing the new text. */
  setText(map: Parent, key: string, text: string, client = this.client): { parent: Y.ID; cursor: Cursor } {
    const parent = this.#put(map, key, new Y.ContentType(new Y.Text()), client).id;
    const item = text === '' ? null : this.#add(parent, null, null, null, new Y.ContentString(text), client);
    return { parent, cursor: { item, offset: 0 } };
  }

  delete(map: Y.Map<unknown>, key: string): void {
    const item = map._map.get(key);
    if (item) this.#remove(item, 0, item.length);
  }

  unshift(list: Y.Array<unknown>, value: unknown): void {
    this.#add(list, null, list._start?.id ?? null, null, new Y.ContentAny([value]), this.client);
  }

  truncate(list: Y.Array<unknown>, keep: number): void {
    for (let [item, at] = [list._start, 0]; item && at < list.length; item = item.right) {
      if (!isVisible(item)) continue;
      if (at + item.length > keep) this.#remove(item, Math.max(0, keep - at), item.length);
      at += item.length;
    }
  }

  /** Splices that do not touch each other. `start` is the text's first item, or any before the first splice. */
  splice(parent: Parent, start: Cursor, before: string, splices: readonly Splice[]): void {
    let { item, offset } = start;
    /** The item that holds a character, which is at or after the last one asked for. */
    const seek = (character: number): Y.Item => {
      for (; item; item = item.right) {
        if (!isVisible(item)) continue;
        if (character < offset + item.length) return item;
        offset += item.length;
      }
      throw new RangeError('A splice is outside its text.');
    };
    const insert = (left: Y.ID | null | undefined, right: Y.ID | null | undefined, text: string): void => {
      this.#add(parent, left ?? null, right ?? null, null, new Y.ContentString(text), this.client);
    };
    const remove = (from: number, to: number): void => {
      for (let at = from; at < to; ) {
        const holder = seek(at);
        const end = Math.min(holder.length, to - offset);
        this.#remove(holder, at - offset, end);
        at = offset + end;
      }
    };
    for (const { from, to, text } of splices) {
      if (text === '') remove(from, to);
      else if (to === 0) insert(null, start.item?.id, text);
      else if (from === to) {
        const left = seek(from - 1);
        const after = from - offset;
        insert(idAt(left, after - 1), after < left.length ? idAt(left, after) : left.right?.id, text);
      } else {
        // New text goes inside what it replaces, so that simultaneous typing at either end stays on its own side.
        const last = Math.max(from, to - (splitsPair(before, to - 1) ? 2 : 1));
        remove(from, last);
        const right = seek(last);
        insert(last > offset ? idAt(right, last - offset - 1) : right.left?.lastId, idAt(right, last - offset), text);
        remove(last, to);
      }
    }
  }

  #next(client: number): number {
    const last = this.#sections.get(client)?.structs.at(-1);
    return last ? last.id.clock + last.length : Y.getState(this.doc.store, client);
  }

  /** A value goes after the one that it replaces, which deletes that one. */
  #put(map: Parent, key: string, content: Y.Item['content'], client: number): Y.Item {
    const replaced = map instanceof Y.ID ? undefined : map._map.get(key);
    return this.#add(map, replaced?.lastId ?? null, null, key, content, client);
  }

  #add(
    parent: Parent,
    left: Y.ID | null,
    right: Y.ID | null,
    key: string | null,
    content: Y.Item['content'],
    client: number,
  ): Y.Item {
    const clock = this.#next(client);
    const item = new Y.Item(Y.createID(client, clock), null, left, null, right, parent, key, content);
    const section = this.#sections.get(client) ?? { clock, structs: [] };
    this.#sections.set(client, section);
    section.structs.push(item);
    return item;
  }

  #remove({ id }: Y.Item, from: number, to: number): void {
    noteDeletion(this.#deletions, id.client, id.clock + from, to - from);
  }
}
