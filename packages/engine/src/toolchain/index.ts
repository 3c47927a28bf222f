import { existsSync } from 'node:fs';
import { CRATES } from '../crates/asset.ts';
import { assetPath, type CacheOptions, COMPILER, loadAsset } from './cache.ts';
import type { FetchOptions } from './download.ts';
import { ENCODINGS, encodeAsset } from './encodings.ts';

export { createToolchainHandler } from './handler.ts';
export { TOOLCHAIN } from './pin.ts';

/** Fetches and compresses ahead of time, so that neither a run nor a page needs the registry. Resolves to the path. */
export async function fetchToolchain(options: CacheOptions & FetchOptions = {}): Promise<string> {
  for (const asset of [COMPILER, CRATES]) {
    await loadAsset(asset, options);
    await Promise.all(ENCODINGS.map((encoding) => encodeAsset(asset, encoding, options)));
  }
  return assetPath(COMPILER, options);
}

/** Looks without fetching or verifying. */
export function findToolchain(options: CacheOptions = {}): { path: string; cached: boolean } {
  const path = assetPath(COMPILER, options);
  return { path, cached: existsSync(path) };
}
