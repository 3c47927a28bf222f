import type { Bytes } from '@crabrix/protocol';
import type { Progress } from '../engine.ts';
import { isPinnedBundle } from '../toolchain/bundle.ts';
import { BUNDLE_NAME, TOOLCHAIN, TOOLCHAIN_CACHE, type ToolchainStatus } from '../toolchain/pin.ts';

const ATTEMPTS = 3;
const POLL_MS = 300;
const REPORT_MS = 100;

type Reporter = (progress: Progress) => void;

/** The verified bundle, from this browser's cache or from the relay. `baseUrl` ends with a slash. */
export async function obtainBundle(baseUrl: string, report: Reporter): Promise<Bytes> {
  const url = baseUrl + BUNDLE_NAME;
  // Private windows and full disks refuse storage; the engine then downloads on each visit.
  const cache = await caches.open(TOOLCHAIN_CACHE).catch(() => undefined);
  const cached = await cache
    ?.match(url)
    .then((response) => response?.arrayBuffer())
    .catch(() => undefined);
  if (cached && (await isPinnedBundle(new Uint8Array(cached)))) return new Uint8Array(cached);

  for (let attempt = 1; ; attempt++) {
    report({ step: 'downloading', loaded: 0, total: 0 });
    const transferBytes = await relayReady(baseUrl, report);
    try {
      // A damaged copy in the HTTP cache is immutable too, so a retry must go past it.
      const bundle = await download(url, attempt === 1 ? 'default' : 'reload', transferBytes, report);
      if (cache) await replaceContents(cache, url, bundle).catch(() => {});
      return bundle;
    } catch (error) {
      if (attempt === ATTEMPTS)
        throw new Error(`The Rust toolchain could not be downloaded: ${(error as Error).message}.`);
    }
  }
}

async function replaceContents(cache: Cache, url: string, bundle: Bytes): Promise<void> {
  for (const older of await cache.keys()) await cache.delete(older);
  await cache.put(url, new Response(bundle));
}

/** Waits until the relay has the toolchain. Resolves to the size of the download. */
async function relayReady(baseUrl: string, report: Reporter): Promise<number> {
  for (;;) {
    const response = await fetch(`${baseUrl}status`).catch(() => undefined);
    if (!response) throw new Error('The relay could not be reached for the Rust toolchain.');
    if (!response.ok) throw new Error(`The relay does not serve the Rust toolchain: it answered ${response.status}.`);
    const status: ToolchainStatus = await response.json();
    if (status.state === 'ready') return status.transferBytes;
    if (status.state === 'failed') throw new Error(status.message);
    report({ step: 'fetching', loaded: status.loaded, total: status.total });
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function download(url: string, cache: RequestCache, total: number, report: Reporter): Promise<Bytes> {
  report({ step: 'downloading', loaded: 0, total });
  const response = await fetch(url, { cache });
  if (!response.ok || !response.body) throw new Error(`the relay answered ${response.status}`);
  const bundle = new Uint8Array(TOOLCHAIN.bundleBytes);
  const reader = response.body.getReader();
  let [size, reportedAt] = [0, 0];
  for (let { value } = await reader.read(); value; { value } = await reader.read()) {
    bundle.set(value, size);
    size += value.length;
    // The browser shows only decompressed bytes, so the count is scaled to what is sent.
    if (size === bundle.length || performance.now() - reportedAt > REPORT_MS) {
      reportedAt = performance.now();
      report({ step: 'downloading', loaded: Math.round((size / bundle.length) * total), total });
    }
  }
  report({ step: 'starting', loaded: 0, total: 1 });
  if (!(await isPinnedBundle(bundle))) throw new Error('what arrived does not match the pinned hash');
  return bundle;
}
