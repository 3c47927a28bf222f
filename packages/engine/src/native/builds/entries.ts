import { type BigIntStats, lstatSync, readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 4;

let sliceEndsAt = 0;

/**
 * Await this between blocking calls on files. Those take a tenth of the time that the thread pool does, and this keeps
 * a long run of them from holding up the room.
 */
export function breathe(): Promise<void> | undefined {
  if (performance.now() < sliceEndsAt) return undefined;
  return nextTurn().then(() => {
    sliceEndsAt = performance.now() + SLICE_MS;
  });
}

/** What a folder holds, by name. It follows no link, and rejects if a name is not UTF-8. */
export async function entriesOf(
  folder: string,
  names = readdirSync(folder).sort(),
): Promise<[name: string, stats: BigIntStats][]> {
  const entries: [string, BigIntStats][] = [];
  for (const name of names) {
    if (name === entries.at(-1)?.[0]) throw new Error(`A name in ${folder} is not UTF-8.`);
    entries.push([name, lstatSync(folder + sep + name, { bigint: true })]);
    await breathe();
  }
  return entries;
}

/** How an entry looks. No process can set a ctime back. */
export const stampOf = ({ ino, size, mode, ctimeNs }: BigIntStats): string => `${ino}:${size}:${mode}:${ctimeNs}`;

/** Cargo links one product under several names, which share its size. */
export const bytesOf = ({ size, nlink }: BigIntStats): number => Number(size) / (Number(nlink) || 1);

/** A folder that cannot be read counts as endless, so that it is the first to go. */
export async function bytesIn(folder: string): Promise<number> {
  const entries = await entriesOf(folder).catch((error) =>
    error.syscall === 'scandir' && error.code === 'ENOENT' ? [] : undefined,
  );
  if (!entries) return Number.MAX_SAFE_INTEGER;
  let bytes = 0;
  for (const [name, stats] of entries)
    bytes += stats.isDirectory() ? await bytesIn(join(folder, name)) : bytesOf(stats);
  return bytes;
}
