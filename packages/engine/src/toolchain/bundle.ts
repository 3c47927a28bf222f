import { toHex } from '@crabrix/protocol';
import { type Members, readArchive } from './archive.ts';
import { TOOLCHAIN } from './pin.ts';

export const COMPILER_MEMBER = 'rustc.wasm';

/** Cheap to post to a worker: the module and the libraries' memory are both shared. */
export interface Toolchain {
  compiler: WebAssembly.Module;
  libraries: Members;
}

export type CompilerExports = { memory: WebAssembly.Memory; s(): void; sp: WebAssembly.Global };

/** In place of the module's list of exports, and as long: `_start` becomes `s`, which leaves room for the stack pointer. */
const EXPORTS = { offset: 0x104e1, code: '\x03\x06memory\x02\x00\x01s\x00\x1e\x02sp\x03\x00' };

export async function hasSha256(bytes: Uint8Array<ArrayBuffer>, sha256: string): Promise<boolean> {
  return toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))) === sha256;
}

export function isPinnedBundle(bundle: Uint8Array<ArrayBuffer>): Promise<boolean> {
  return hasSha256(bundle, TOOLCHAIN.bundleSha256);
}

/** A copy that workers can be given without copying it again. */
export function share(bytes: Uint8Array): Uint8Array {
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

export async function openBundle(bundle: Uint8Array<ArrayBuffer>): Promise<Toolchain> {
  const libraries = readArchive(bundle);
  const module = libraries.get(COMPILER_MEMBER) as Uint8Array<ArrayBuffer>;
  module.set(new TextEncoder().encode(EXPORTS.code), EXPORTS.offset);
  const compiling = WebAssembly.compile(module);
  libraries.delete(COMPILER_MEMBER);
  for (const [name, bytes] of libraries) libraries.set(name, share(bytes));
  return { compiler: await compiling, libraries };
}
