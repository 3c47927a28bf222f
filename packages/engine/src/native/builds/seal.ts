import { createHash } from 'node:crypto';
import { lstat, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stampOf } from './mirror.ts';
import { remove } from './remove.ts';

/** Cargo keeps each product this far down, as in `debug/deps/NAME`, and makes again any that is missing. */
const PRODUCT_DEPTH = 3;

interface Ledger {
  makers: string[];
  stamps: [path: string, stamp: string][];
}

/**
 * Keeps a target folder to what compiling put there. A room's tests and programs can write to it, and could otherwise
 * leave a test program that always passes. Nothing that can write there may be alive during a call.
 */
export class Seal {
  readonly #ledger: string;

  /** `makers` identify the code that runs while compiling, which can write there before the seal is set. */
  constructor(
    private readonly folder: string,
    private readonly makers: string[],
  ) {
    this.#ledger = `${folder}.json`;
  }

  /** Vouches for the folder as it is, except for what `isSpent` picks. Call only after `restore` and compiling. */
  async set(isSpent: (path: string) => boolean): Promise<void> {
    const stamps = [...((await this.#stamps()) ?? [])].filter(([path]) => !isSpent(path));
    await writeFile(this.#ledger, JSON.stringify({ makers: this.makers, stamps } satisfies Ledger));
  }

  /** Removes what has changed since `set`, or everything if code that had a hand in it has since changed or gone. */
  async restore(): Promise<void> {
    const ledger: Ledger | undefined = await readFile(this.#ledger, 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    const makers = new Set(this.makers);
    const stamps = ledger?.makers.every((maker) => makers.has(maker)) && (await this.#stamps());
    if (!stamps) return remove(this.folder);
    const sealed = new Map(ledger?.stamps);
    // Innermost first, since a folder that has gone takes its contents with it.
    for (const [path, stamp] of [...stamps].reverse())
      if (sealed.get(path) !== stamp) await remove(join(this.folder, path));
  }

  /** Follows no link. Undefined if a job has left something that cannot be read. */
  async #stamps(): Promise<Map<string, string> | undefined> {
    const stamps = new Map<string, string>();
    const visit = async (path: string, depth: number): Promise<string> => {
      const host = join(this.folder, path);
      const stats = await lstat(host, { bigint: true });
      const isShelf = stats.isDirectory() && depth < PRODUCT_DEPTH;
      if (isShelf && path) stamps.set(path, String(stats.mode));
      const names = stats.isDirectory() ? (await readdir(host)).sort() : [];
      const inner = await Promise.all(names.map((name) => visit(path ? `${path}/${name}` : name, depth + 1)));
      const stamp = createHash('sha256')
        .update([stampOf(stats), ...inner].join())
        .digest('base64');
      if (!isShelf && depth <= PRODUCT_DEPTH) stamps.set(path, stamp);
      return stamp;
    };
    return visit('', 0).then(
      () => stamps,
      () => undefined,
    );
  }
}
