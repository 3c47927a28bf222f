import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile } from '../read/files.ts';
import { sameBytes } from '../reconcile/state.ts';

export const ORIGINALS_DAYS = 30;
const DAY_MS = 86_400_000;

function keptSince(location: string, since: number): boolean {
  const stats = lstatSync(location);
  if (!stats.isDirectory()) return stats.mtimeMs > since;
  return readdirSync(location).some((name) => keptSince(join(location, name), since));
}

/** Copies of what one folder lost to one room. */
export class Originals {
  /** The latest number of each path. */
  private readonly numbers = new Map<string, number>();

  constructor(readonly location: string) {}

  get exist(): boolean {
    return existsSync(this.location);
  }

  /** Numbered as GNU's backups are, so that no tool takes one for a file of its own. */
  keep(path: string, data: Uint8Array): void {
    const numbered = (number: number): string => join(this.location, `${path}.~${number}~`);
    let last = this.numbers.get(path) ?? 0;
    while (existsSync(numbered(last + 1))) last++;
    this.numbers.set(path, last);
    if (existsSync(numbered(last)) && sameBytes(readFileSync(numbered(last)), data)) return;
    mkdirSync(dirname(numbered(last + 1)), { recursive: true });
    replaceFile(numbered(last + 1), data);
  }

  /** They go by age alone. With a limit on their number or size, a guest could push the owner's work out. */
  prune(now: number): void {
    if (this.exist && !keptSince(this.location, now - ORIGINALS_DAYS * DAY_MS))
      rmSync(this.location, { recursive: true, force: true });
  }
}
