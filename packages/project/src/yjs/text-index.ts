import * as Y from 'yjs';
import { type TextRuns, utf8Length } from '../text/text.ts';
import type { Cursor } from './update-writer.ts';

/** Neighbouring Yjs items, from `first` (null at the start of the text) up to the next chunk. */
interface Chunk extends TextRuns {
  first: Y.Item | null;
}

/** Chunks weigh between one and two times this: a unit for each character, and `ITEM_WEIGHT` more for each item. */
const CHUNK_WEIGHT = 2048;
const ITEM_WEIGHT = 32;
/** After this many changed items with no read between, reading afresh is cheaper than keeping track. */
const MAX_UNREAD = 256;
const SWAPPED_UNITS = 8192;

/**
 * Reads a Y.Text, and finds places in it, at a cost that follows the change. Y.Text itself walks every item, deleted ones too, so it
 * slows down as history grows; and its offsets go wrong when a peer has put in anything but text.
 */
export class TextIndex {
  readonly source: Y.Text;
  #chunks: Chunk[] = [];
  readonly #byFirst = new Map<Y.Item, Chunk>();
  readonly #dirty = new Set<Chunk>();
  #unread = 0;
  #content: TextRuns | undefined;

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

  read(): TextRuns {
    if (this.#content) return this.#content;
    this.#refresh();
    this.#content = joined(this.#chunks);
    return this.#content;
  }

  /** An item at or before the one that holds the character before `offset`. */
  cursorBefore(offset: number): Cursor {
    this.#refresh();
    let [cursor, start] = [{ item: this.source._start, offset: 0 }, 0];
    for (const { first, text } of this.#chunks) {
      if (start >= offset) break;
      if (first) cursor = { item: first, offset: start };
      start += text.length;
    }
    return cursor;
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
    let [first, from, weight] = [start, 0, 0];
    const close = (to: number): void => {
      const chunk = { first, ...contentOf(items.slice(from, to)) };
      chunks.push(chunk);
      if (first) this.#byFirst.set(first, chunk);
    };
    for (const [at, item] of items.entries()) {
      if (weight >= CHUNK_WEIGHT && rest - weight >= CHUNK_WEIGHT && standsAlone(item)) {
        close(at);
        [first, from, weight, rest] = [item, at, 0, rest - weight];
      }
      weight += weigh(item);
    }
    close(items.length);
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

/** A long item is read where it is, since reading it together with its neighbours would copy it. */
function contentOf(items: Y.Item[]): TextRuns {
  const runs = [''];
  for (const shown of items.map(show)) {
    if (shown.length < CHUNK_WEIGHT) runs[runs.length - 1] += shown;
    else runs.push(shown, '');
  }
  const masked = runs.filter((run) => run !== '').map(mask);
  return joined(masked.map((text) => ({ text, bytes: utf8Length(text), runs: [text] })));
}

function joined(parts: TextRuns[]): TextRuns {
  const whole = { text: '', bytes: 0, runs: [] as string[] };
  for (const { text, bytes, runs } of parts) {
    whole.text += text;
    whole.bytes += bytes;
    whole.runs.push(...runs);
  }
  return whole;
}

function show(item: Y.Item): string {
  if (item.deleted || !item.countable) return '';
  return item.content instanceof Y.ContentString ? item.content.str : '\uFFFD'.repeat(item.length);
}

/** Hides what shared text may not hold, unit for unit, so that offsets into the result are offsets into the Y.Text. */
function mask(text: string): string {
  return swap(swap(text.toWellFormed(), '\r', ' '), '\0', '\uFFFD');
}

/** `replaceAll` takes some forty bytes for each match, so a forged text of them would use up the heap. */
function swap(text: string, unit: string, other: string): string {
  if (!text.includes(unit)) return text;
  const blocks = Array.from({ length: Math.ceil(text.length / SWAPPED_UNITS) }, (_, block) =>
    text.slice(block * SWAPPED_UNITS, (block + 1) * SWAPPED_UNITS),
  );
  return blocks.map((block) => block.split(unit).join(other)).join('');
}
