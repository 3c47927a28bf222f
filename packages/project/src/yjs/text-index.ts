import * as Y from 'yjs';
import type { Splice } from '../text/splice.ts';
import { splitsPair, utf8Length } from '../text/text.ts';

/** A run of neighbouring Yjs items, from `first` (null at the start of the text) up to the next chunk. */
interface Chunk {
  first: Y.Item | null;
  text: string;
  bytes: number;
}

/** Chunks weigh between one and two times this: a unit for each character, and `ITEM_WEIGHT` more for each item. */
const CHUNK_WEIGHT = 2048;
const ITEM_WEIGHT = 32;
/** After this many changed items with no read between, reading afresh is cheaper than keeping track. */
const MAX_UNREAD = 256;

/**
 * Reads and edits a Y.Text at a cost that follows the change. Y.Text itself walks every item, deleted ones too, so it
 * slows down as history grows; and its offsets go wrong when a peer has put in anything but text.
 */
export class TextIndex {
  readonly source: Y.Text;
  #chunks: Chunk[] = [];
  readonly #byFirst = new Map<Y.Item, Chunk>();
  readonly #dirty = new Set<Chunk>();
  #unread = 0;
  #content: { text: string; bytes: number } | undefined;

  constructor(source: Y.Text) {
    this.source = source;
  }

  /** Whether `touch` has anything to keep up to date. */
  get tracking(): boolean {
    return this.#chunks.length > 0;
  }

  /** Notes that an item was inserted or deleted. */
  touch(item: Y.Item): void {
    this.#content = undefined;
    if (++this.#unread > MAX_UNREAD) this.#chunks = [];
    if (!this.tracking) return;
    let at: Y.Item | null = item;
    while (at && !this.#byFirst.has(at)) at = at.left;
    this.#dirty.add((at ? this.#byFirst.get(at) : this.#chunks[0]) as Chunk);
  }

  read(): { text: string; bytes: number } {
    if (this.#content) return this.#content;
    this.#refresh();
    let [text, bytes] = ['', 0];
    for (const chunk of this.#chunks) {
      text += chunk.text;
      bytes += chunk.bytes;
    }
    this.#content = { text, bytes };
    return this.#content;
  }

  splice(transaction: Y.Transaction, splices: readonly Splice[]): void {
    this.#refresh();
    const changed: Y.Item[] = [];
    // From the end backwards, so that the offsets still to come stay true.
    for (const { from, to, text } of splices.toReversed()) {
      let left = this.#itemBefore(transaction, to);
      let rest = to - from;
      const remove = (length: number): void => {
        for (const until = rest - length; left && rest > until; left = left.left) {
          if (left.deleted || !left.countable) continue;
          left = cut(transaction, left, Math.max(0, left.length - (rest - until)));
          rest -= left.length;
          left.delete(transaction);
          changed.push(left);
        }
      };
      if (text !== '') {
        // New text goes inside what it replaces, so that simultaneous typing at either end stays on its own side.
        if (left && rest > 0) remove(splitsPair(show(left), left.length - 1) ? 2 : 1);
        changed.push(this.#insert(transaction, left, text));
      }
      remove(rest);
    }
    for (const item of changed) this.touch(item);
    // Y.Text keeps positions of its own, which edits made beneath it leave stale.
    this.source._searchMarker?.splice(0);
  }

  #insert(transaction: Y.Transaction, left: Y.Item | null, text: string): Y.Item {
    const { clientID, store } = transaction.doc;
    const id = Y.createID(clientID, Y.getState(store, clientID));
    const right = left ? left.right : this.source._start;
    const content = new Y.ContentString(text);
    const item = new Y.Item(id, left, left?.lastId ?? null, right, right?.id ?? null, this.source, null, content);
    item.integrate(transaction, 0);
    return item;
  }

  /** The item that ends at `offset`, split off if need be. */
  #itemBefore(transaction: Y.Transaction, offset: number): Y.Item | null {
    let rest = offset;
    let item = this.source._start;
    for (const chunk of this.#chunks) {
      item = chunk.first ?? item;
      if (rest <= chunk.text.length) break;
      rest -= chunk.text.length;
    }
    for (; item && rest > 0; item = item.right) {
      if (item.deleted || !item.countable) continue;
      if (rest < item.length) cut(transaction, item, rest);
      if (rest === item.length) return item;
      rest -= item.length;
    }
    return null;
  }

  #refresh(): void {
    if (!this.tracking) {
      this.#byFirst.clear();
      this.#chunks = this.#scan(null);
    } else {
      for (const chunk of this.#dirty) this.#chunks.splice(this.#chunks.indexOf(chunk), 1, ...this.#scan(chunk.first));
    }
    this.#dirty.clear();
    this.#unread = 0;
  }

  /** Reads from `start` up to the next chunk, into as many chunks as that now needs. */
  #scan(start: Y.Item | null): Chunk[] {
    const items: Y.Item[] = [];
    let rest = 0;
    for (let item = start ?? this.source._start; item; item = item.right) {
      if (item !== start && this.#byFirst.has(item)) break;
      items.push(item);
      rest += weigh(item);
    }
    const chunks: Chunk[] = [];
    let [first, raw, weight] = [start, '', 0];
    const close = (): void => {
      const text = mask(raw);
      const chunk = { first, text, bytes: utf8Length(text) };
      chunks.push(chunk);
      if (first) this.#byFirst.set(first, chunk);
    };
    for (const item of items) {
      if (weight >= CHUNK_WEIGHT && rest - weight >= CHUNK_WEIGHT && standsAlone(item)) {
        close();
        [first, raw, weight, rest] = [item, '', 0, rest - weight];
      }
      raw += show(item);
      weight += weigh(item);
    }
    close();
    return chunks;
  }
}

function weigh(item: Y.Item): number {
  return ITEM_WEIGHT + (item.deleted ? 0 : item.length);
}

/** Yjs merges an item into its left neighbour only if their IDs run on, so any other item lasts as long as the text. */
function standsAlone({ id, left }: Y.Item): boolean {
  return left?.id.client !== id.client || left.id.clock + left.length !== id.clock;
}

/** The part of `item` from `offset` on. */
function cut(transaction: Y.Transaction, item: Y.Item, offset: number): Y.Item {
  return offset === 0 ? item : Y.getItemCleanStart(transaction, Y.createID(item.id.client, item.id.clock + offset));
}

function show(item: Y.Item): string {
  if (item.deleted || !item.countable) return '';
  return item.content instanceof Y.ContentString ? item.content.str : '\uFFFD'.repeat(item.length);
}

/** Hides what shared text may not hold, unit for unit, so that offsets into the result are offsets into the Y.Text. */
function mask(text: string): string {
  return text.toWellFormed().replaceAll('\r', ' ').replaceAll('\0', '\uFFFD');
}
