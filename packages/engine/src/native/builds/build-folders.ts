import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JobRequest } from '@crabrix/runtime';
import { claim } from './claim.ts';
import { bytesIn } from './entries.ts';
import { remove } from './remove.ts';

const VERSION = 1;
/** Jobs of one room that may run at once on one machine, each in a folder of its own. */
const MAX_SLOTS = 16;
const MAX_TIMER_MS = 2 ** 31 - 1;
const TRASH = 'trash-';

interface Label {
  version: number;
  expiresAt: number;
  usedAt: number;
  bytes: number;
}

interface Tenure {
  id: string;
}

const UNLABELLED: Label = { version: VERSION, expiresAt: 0, usedAt: 0, bytes: 0 };

/** A room's folder, held by one user at a time. */
export interface BuildFolder {
  readonly path: string;
  /** The same object as last time only if nobody else has held the folder since, so what was known of it still holds. */
  readonly tenure: object;
  /** Call once no process that can write there is alive. `tidy` has the folder last, and gives its size. */
  release(tidy?: () => Promise<number>): Promise<void>;
}

export const keyOf = (roomId: string): string => createHash('sha256').update(roomId).digest('hex').slice(0, 24);

function labelOf(folder: string): Label {
  try {
    const label: Label = JSON.parse(readFileSync(join(folder, 'label.json'), 'utf8'));
    return label.version === VERSION ? label : UNLABELLED;
  } catch {
    return UNLABELLED;
  }
}

function relabel(folder: string, change: Partial<Label>): void {
  const draft = join(folder, `label-${process.pid}`);
  writeFileSync(draft, JSON.stringify({ ...labelOf(folder), ...change }));
  renameSync(draft, join(folder, 'label.json'));
}

/** The warm folders of all rooms on this machine. Each goes with its room, and the least recently used at the cap. */
export class BuildFolders {
  readonly #root: string;
  readonly #capBytes: number;
  readonly #leases = new Set<{ signal?: AbortSignal; released: Promise<void> }>();
  readonly #tenures = new Map<string, Tenure>();
  #timer?: NodeJS.Timeout;

  constructor(home: string, capBytes: number) {
    this.#root = join(home, 'builds');
    this.#capBytes = capBytes;
  }

  /** `signal` fires when the holder is about to release, which is then worth waiting for. Without a room, nothing is kept. */
  async acquire(room: JobRequest['room'], purpose: string, signal?: AbortSignal): Promise<BuildFolder> {
    await Promise.all([...this.#leases].map((lease) => lease.signal?.aborted && lease.released));
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
    for (let slot = 0; slot < MAX_SLOTS; slot++) {
      const path = join(this.#root, `${keyOf(room?.id ?? randomUUID())}-${purpose}-${slot}`);
      const withdraw = claim(path);
      if (!withdraw) continue;
      relabel(path, { expiresAt: room?.expiresAt ?? 0, usedAt: Date.now() });
      let done = (): void => {};
      const lease = { signal, released: new Promise<void>((resolve) => (done = resolve)) };
      this.#leases.add(lease);
      const tenure = this.#tenureOf(path);
      const release = async (tidy = () => bytesIn(path)): Promise<void> => {
        try {
          // What could not be tidied is not kept.
          relabel(
            path,
            await tidy().then(
              (bytes) => ({ bytes }),
              () => ({ expiresAt: 0 }),
            ),
          );
        } finally {
          withdraw();
          this.#leases.delete(lease);
          done();
        }
        await this.sweep();
      };
      return { path, tenure, release };
    }
    throw new Error(`This machine is running ${MAX_SLOTS} jobs of this room already.`);
  }

  /** A folder that is in use goes when it is released. */
  async forget(roomId: string): Promise<void> {
    for (const name of this.#names())
      if (name.startsWith(keyOf(roomId))) relabel(join(this.#root, name), { expiresAt: 0 });
    await this.sweep();
  }

  /** Deletes what has expired or is over the cap, now and, while this process lives, at the next expiry. */
  async sweep(): Promise<void> {
    const folders = this.#names().map((name) => ({ name, ...labelOf(join(this.#root, name)) }));
    const kept: Label[] = [];
    const trash: string[] = [];
    let bytes = 0;
    for (const folder of folders.sort((a, b) => b.usedAt - a.usedAt)) {
      const path = join(this.#root, folder.name);
      const stays =
        folder.expiresAt > Date.now() && bytes + folder.bytes <= this.#capBytes && !folder.name.startsWith(TRASH);
      if (stays || !claim(path)) {
        bytes += folder.bytes;
        kept.push(folder);
        continue;
      }
      // Out of the way at once, since deleting takes a while and may be cut short.
      trash.push(join(this.#root, TRASH + randomUUID()));
      renameSync(path, trash.at(-1) as string);
    }
    for (const path of this.#tenures.keys()) if (!existsSync(path)) this.#tenures.delete(path);
    const next = Math.min(...kept.map(({ expiresAt }) => expiresAt - Date.now()).filter((ms) => ms > 0), MAX_TIMER_MS);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sweep().catch(() => {}), next).unref();
    await Promise.all(trash.map(remove));
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  /** Whoever takes a folder signs it first. */
  #tenureOf(path: string): Tenure {
    const signature = join(path, 'holder');
    const last = this.#tenures.get(path);
    if (last && existsSync(signature) && readFileSync(signature, 'utf8') === last.id) return last;
    const tenure = { id: randomUUID() };
    writeFileSync(signature, tenure.id);
    this.#tenures.set(path, tenure);
    return tenure;
  }

  #names(): string[] {
    return existsSync(this.#root) ? readdirSync(this.#root) : [];
  }
}
