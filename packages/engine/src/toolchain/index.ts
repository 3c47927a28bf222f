import { existsSync } from 'node:fs';
import { bundlePath, type CacheOptions, loadBundle } from './cache.ts';
import { ENCODINGS, encodeBundle } from './encodings.ts';
import type { FetchOptions } from './registry.ts';

export { createToolchainHandler } from './handler.ts';
export { TOOLCHAIN } from './pin.ts';

/** Fetches and compresses ahead of time, so that neither a run nor a page needs the registry. Resolves to the path. */
export async function fetchToolchain(options: CacheOptions & FetchOptions = {}): Promise<string> {
  await loadBundle(options);
  await Promise.all(ENCODINGS.map((encoding) => encodeBundle(encoding, options)));
  return bundlePath(options);
}

/** Looks without fetching or verifying. */
export function findToolchain(options: CacheOptions = {}): { path: string; cached: boolean } {
  const path = bundlePath(options);
  return { path, cached: existsSync(path) };
}
