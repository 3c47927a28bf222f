import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { crabrixHome } from '../home.ts';
import { hasSha256 } from './bundle.ts';
import type { FetchOptions } from './download.ts';
import { BUNDLE_NAME, TOOLCHAIN } from './pin.ts';
import { markUsed } from './prune.ts';

export interface CacheOptions {
  /** In place of `crabrixHome()`. */
  home?: string;
}

/** A pinned file that is made from downloads, kept on this machine and served to pages. */
export interface Asset {
  name: string;
  sha256: string;
  /** As an error names it. */
  title: string;
  make(options: FetchOptions): Promise<Uint8Array<ArrayBuffer>>;
}

export const COMPILER: Asset = {
  name: BUNDLE_NAME,
  sha256: TOOLCHAIN.bundleSha256,
  title: 'Rust toolchain',
  async make(options) {
    const [{ downloadTarball }, { repack }] = await Promise.all([import('./registry.ts'), import('./repack.ts')]);
    return repack(await downloadTarball(options));
  },
};

export function toolchainFolder({ home = crabrixHome() }: CacheOptions = {}): string {
  return join(home, 'toolchain');
}

export function assetPath({ name }: Asset, options: CacheOptions): string {
  return join(toolchainFolder(options), name);
}

export function loadBundle(options: CacheOptions & FetchOptions): Promise<Uint8Array<ArrayBuffer>> {
  return loadAsset(COMPILER, options);
}

/** Verified: from the cache, or fetched into it when missing or damaged. */
export async function loadAsset(asset: Asset, options: CacheOptions & FetchOptions): Promise<Uint8Array<ArrayBuffer>> {
  const path = assetPath(asset, options);
  await markUsed(path);
  const cached = await readFile(path).catch(() => undefined);
  if (cached && (await hasSha256(cached, asset.sha256))) return cached;

  // A folder that cannot be made should fail before the download, not after it.
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const bytes = await asset.make(options);
  if (!(await hasSha256(bytes, asset.sha256)))
    throw new Error(`The repacked ${asset.title} does not match its pinned hash.`);
  await writeAtomically(path, bytes);
  return bytes;
}

/** Readers see all of the file or none. Two processes may race, since both write the same bytes. */
export async function writeAtomically(path: string, bytes: Uint8Array): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, bytes);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
