import { concat, equalBytes } from '@crabrix/protocol';
import type { LibraryStore } from '../crates/set.ts';
import { share } from '../toolchain/bundle.ts';

const CHECKSUM_BYTES = 32;

/** A library from the device's store, or else made and put there. One that is damaged is made again. */
export async function storedLibrary(
  store: LibraryStore,
  key: string,
  make: () => Promise<Uint8Array>,
): Promise<{ bytes: Uint8Array; fingerprint: string }> {
  let entry = await store.get(key);
  if (!entry || !equalBytes(entry.subarray(0, CHECKSUM_BYTES), await checksum(entry.subarray(CHECKSUM_BYTES)))) {
    const archive = await make();
    entry = concat(await checksum(new Uint8Array(archive)), archive);
    await store.put(key, entry);
  }
  return { bytes: share(entry.subarray(CHECKSUM_BYTES)), fingerprint: entry.subarray(0, CHECKSUM_BYTES).join() };
}

async function checksum(bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
}
