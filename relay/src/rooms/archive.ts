import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Bytes, type Clock, type Order, readOrder } from '@crabrix/protocol';

const VERSION = 1;
const MAX_FILES = 10_000;
const PRUNE_EVERY = 100;

/** An end outranks every door order, and of two door orders the higher serial wins. */
function rank(order: Order | undefined): number {
  if (order?.type === 'door') return order.serial;
  return order?.type === 'end' ? Number.POSITIVE_INFINITY : -1;
}

/**
 * Keeps each room's standing order on disk, so that a relay without a store knows after a restart that a room was
 * ended or locked. A file is named by the room's ID, dated to its expiry, and holds a version byte and the order.
 * Without a usable folder, the relay relies on clients to show it their orders again.
 */
export class OrderArchive {
  private writes = 0;

  constructor(
    private readonly folder: string,
    private readonly clock: Clock,
    private readonly failed: (error: unknown) => void,
  ) {
    this.attempt(() => this.prune());
  }

  recall(roomId: string): Bytes | undefined {
    const data = this.attempt(() => readFileSync(join(this.folder, roomId)));
    return data?.[0] === VERSION ? data.subarray(1) : undefined;
  }

  keep(roomId: string, expiresAt: number, packet: Bytes): void {
    const kept = this.recall(roomId);
    if (kept && rank(readOrder(kept)) >= rank(readOrder(packet))) return;
    this.attempt(() => {
      const file = join(this.folder, roomId);
      const draft = `${file}.${process.pid}`;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([Uint8Array.of(VERSION), packet]), { mode: 0o600 });
      utimesSync(draft, new Date(expiresAt), new Date(expiresAt));
      renameSync(draft, file);
      if (++this.writes % PRUNE_EVERY === 0) this.prune();
    });
  }

  /** Past the cap the rooms that expire last go first, so that a flood of long-lived ones cannot push others out. */
  private prune(): void {
    const files = readdirSync(this.folder)
      .map((name) => join(this.folder, name))
      .map((path) => ({ path, expiresAt: statSync(path).mtimeMs }))
      .sort((a, b) => a.expiresAt - b.expiresAt);
    let live = 0;
    for (const { path, expiresAt } of files) {
      if (expiresAt < this.clock.now() || ++live > MAX_FILES) rmSync(path, { force: true });
    }
  }

  private attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') this.failed(error);
      return undefined;
    }
  }
}
