import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bytesOf, entriesOf, stampOf } from './entries.ts';
import { remove } from './remove.ts';

/** Cargo keeps each product this far down, as in `debug/deps/NAME`, and makes again any that is missing. */
const PRODUCT_DEPTH = 3;

interface Ledger {
  /** These identify the code that ran while compiling, which could write there before the seal was set. */
  makers: string[];
  stamps: [path: string, stamp: string][];
}

const EMPTY: Ledger = { makers: [], stamps: [] };

/**
 * Keeps a target folder to what compiling put there. A room's tests and programs can write to it, and could otherwise
 * leave a test program that always passes. Nothing that can write there may be alive during a call.
 */
export class Seal {
  readonly #file: string;
  #ledger?: Ledger;
  #makers: string[] = [];
  #isRestored = false;

  constructor(private readonly folder: string) {
    this.#file = `${folder}.json`;
  }

  /** Readies the folder for compiling. It is emptied if code that had a hand in it is no longer among the `makers`. */
  async open(makers: string[]): Promise<void> {
    if (!this.#isRestored) await this.restore();
    [this.#makers, this.#isRestored] = [makers, false];
    const present = new Set(makers);
    if (!(await this.#load()).makers.every((maker) => present.has(maker))) await this.#empty();
  }

  /**
   * Vouches for the folder as it is. Call only after `open` and compiling. `spentAmong` is given the products that are
   * new, and picks those that must not serve another job.
   */
  async set(spentAmong: (made: string[]) => Promise<(path: string) => boolean>): Promise<void> {
    const sealed = new Map((await this.#load()).stamps);
    const found = [...((await this.#survey())?.stamps ?? [])];
    const isSpent = await spentAmong(found.filter(([path, stamp]) => sealed.get(path) !== stamp).map(([path]) => path));
    this.#ledger = { makers: this.#makers, stamps: found.filter(([path]) => !isSpent(path)) };
    writeFileSync(this.#file, JSON.stringify(this.#ledger));
  }

  /**
   * Removes what has changed since `set`, and gives the size that the folder had. This looks at every file, so call it
   * while nobody waits. Nothing may write there from then until the next `open`.
   */
  async restore(): Promise<number> {
    const sealed = new Map((await this.#load()).stamps);
    const found = await this.#survey();
    if (!found) await this.#empty();
    // Innermost first, since a folder that has gone takes its contents with it.
    for (const [path, stamp] of [...(found?.stamps ?? [])].reverse())
      if (sealed.get(path) !== stamp) await remove(join(this.folder, path));
    this.#isRestored = true;
    return found?.bytes ?? 0;
  }

  async #load(): Promise<Ledger> {
    this.#ledger ??= await readFile(this.#file, 'utf8')
      .then((text): Ledger => JSON.parse(text))
      .catch(() => EMPTY);
    return this.#ledger;
  }

  async #empty(): Promise<void> {
    this.#ledger = EMPTY;
    await remove(this.folder);
  }

  /** Undefined if a job has left something that cannot be read. */
  async #survey(): Promise<{ stamps: Map<string, string>; bytes: number } | undefined> {
    const found = { stamps: new Map<string, string>(), bytes: 0 };
    const visit = async (folder: string, depth: number): Promise<string> => {
      const all: string[] = [];
      for (const [name, stats] of await entriesOf(join(this.folder, folder))) {
        const path = folder + name;
        const isShelf = stats.isDirectory() && depth < PRODUCT_DEPTH;
        if (isShelf) found.stamps.set(path, String(stats.mode));
        const stamp = stampOf(stats) + (stats.isDirectory() ? await visit(`${path}/`, depth + 1) : '');
        if (!isShelf && depth <= PRODUCT_DEPTH) found.stamps.set(path, stamp);
        found.bytes += bytesOf(stats);
        all.push(stamp);
      }
      return depth > PRODUCT_DEPTH ? createHash('sha256').update(all.join()).digest('base64') : '';
    };
    return visit('', 1).then(
      () => found,
      () => undefined,
    );
  }
}
