import { CRATE_BUNDLE, type CrateSource, type LibraryStore, MAX_STORED } from '../crates/set.ts';
import { hasSha256 } from '../toolchain/bundle.ts';

const SILENCE_MS = 120_000;

/** Private windows and full disks refuse storage, which only means doing the work again. */
export function cacheStore(name: string, baseUrl: string, capacity = MAX_STORED): LibraryStore {
  const get: LibraryStore['get'] = async (key) => {
    const response = await (await caches.open(name)).match(baseUrl + key);
    return response && new Uint8Array(await response.arrayBuffer());
  };
  const put: LibraryStore['put'] = async (key, bytes) => {
    const cache = await caches.open(name);
    await cache.put(baseUrl + key, new Response(bytes));
    for (const oldest of (await cache.keys()).slice(0, -capacity)) await cache.delete(oldest);
  };
  return { get: (key) => get(key).catch(() => undefined), put: (key, bytes) => put(key, bytes).catch(() => {}) };
}

/** All the crates come in one download, so the relay does not learn which of them a room uses. */
export function relayCrates(baseUrl: string): CrateSource {
  const { name, sha256 } = CRATE_BUNDLE;
  const store = cacheStore('crabrix-crates', baseUrl, 1);
  return async (signal, report) => {
    const cached = await store.get(name);
    if (cached && (await hasSha256(cached, sha256))) return cached;
    report(0, 0);
    const request = { cache: 'no-store', signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]) } as const;
    const failed = (reason: string) => new Error(`The crates could not be downloaded: ${reason}. Try again.`);
    const unreached = (): never => {
      throw failed('the relay could not be reached');
    };
    const response = await fetch(baseUrl + name, request).catch(unreached);
    if (response.status === 503) throw new Error((await response.json()).message);
    if (!response.ok) throw failed(`the relay answered ${response.status}`);
    const bundle = new Uint8Array(await response.arrayBuffer().catch(unreached));
    if (!(await hasSha256(bundle, sha256))) throw failed('what arrived does not match the pinned hash');
    await store.put(name, bundle);
    return bundle;
  };
}
