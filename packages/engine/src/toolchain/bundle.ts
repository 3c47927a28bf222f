import { toHex } from '@crabrix/protocol';
import { type Members, readArchive } from './archive.ts';
import { TOOLCHAIN } from './pin.ts';

export const COMPILER_MEMBER = 'rustc.wasm';

/** Cheap to post to a worker: the module and the libraries' memory are both shared. */
export interface Toolchain {
  compiler: WebAssembly.Module;
  libraries: Members;
}

export async function isPinnedBundle(bundle: Uint8Array<ArrayBuffer>): Promise<boolean> {
  return toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bundle))) === TOOLCHAIN.bundleSha256;
}

export async function openBundle(bundle: Uint8Array<ArrayBuffer>): Promise<Toolchain> {
  const libraries = readArchive(bundle);
  const compiling = WebAssembly.compile(libraries.get(COMPILER_MEMBER) as Uint8Array<ArrayBuffer>);
  libraries.delete(COMPILER_MEMBER);
  for (const [name, bytes] of libraries) {
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    libraries.set(name, shared);
  }
  return { compiler: await compiling, libraries };
}
