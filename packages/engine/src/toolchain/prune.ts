import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

const UNUSED_MS = 30 * 24 * 60 * 60_000;

/** An asset is kept as `KIND-HASH.bin`, with its encodings and unfinished copies beside it. */
const ASSET_FILE = /^([a-z]+)-([0-9a-f]{16})\./;

/**
 * Notes that this file is in use, and removes the other versions of its asset that nothing has used for a month.
 * A process that has loaded one no longer needs its file, and a relay that serves one fetches it again.
 */
export async function markUsed(path: string): Promise<void> {
  const [, kind, hash] = ASSET_FILE.exec(basename(path)) ?? [];
  try {
    // It may be about to be fetched.
    await utimes(path, new Date(), new Date()).catch(() => {});
    const others = (await readdir(dirname(path))).flatMap((name) => {
      const [, itsKind, version] = ASSET_FILE.exec(name) ?? [];
      return version && itsKind === kind && version !== hash ? [{ version, file: join(dirname(path), name) }] : [];
    });
    const inUse = new Set<string>();
    for (const { version, file } of others) if (Date.now() - (await stat(file)).mtimeMs < UNUSED_MS) inUse.add(version);
    for (const { version, file } of others) if (!inUse.has(version)) await rm(file, { force: true });
  } catch {
    // A cache that cannot be written still serves.
  }
}
