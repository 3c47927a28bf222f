import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { crabrixHome } from '../home.ts';
import { isPinnedBundle } from './bundle.ts';
import { BUNDLE_NAME } from './pin.ts';
import type { FetchOptions } from './registry.ts';

export interface CacheOptions {
  /** In place of `crabrixHome()`. */
  home?: string;
}

export function bundlePath({ home = crabrixHome() }: CacheOptions = {}): string {
  return join(home, 'toolchain', BUNDLE_NAME);
}

/** The verified bundle: from the cache, or fetched into it when missing or damaged. */
export async function loadBundle(options: CacheOptions & FetchOptions): Promise<Uint8Array<ArrayBuffer>> {
  const path = bundlePath(options);
  const cached = await readFile(path).catch(() => undefined);
  if (cached && (await isPinnedBundle(cached))) return cached;

  // A folder that cannot be made should fail before the download, not after it.
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const [{ downloadTarball }, { repack }] = await Promise.all([import('./registry.ts'), import('./repack.ts')]);
  const bundle = await repack(await downloadTarball(options));
  if (!(await isPinnedBundle(bundle))) throw new Error('The repacked Rust toolchain does not match its pinned hash.');
  await writeAtomically(path, bundle);
  return bundle;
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
