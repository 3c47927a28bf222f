/** The one toolchain that the wasm engine runs. `patches.ts` and `wasm/layout.ts` hold offsets into exactly this build. */
export const TOOLCHAIN = {
  rustcVersion: '1.78.0-dev',
  scope: '@live-codes',
  tarballPath: '@live-codes/wasm-rustc/-/wasm-rustc-0.2.0.tgz',
  tarballBytes: 59_046_954,
  tarballSha512: 'mVvjU13shoPX8kb/9TaGz85uO1StrAUXZnbsxs9UJ4Zv3rYdQzuaVmPyrQSJtv0xeRUELGx0KthHp0lLbfFcRA==',
  /** Of what `repack` makes from the tarball. */
  bundleBytes: 130_174_884,
  bundleSha256: 'be1d8322bd06d2c7cdcaca91a1ab269345b5a12cff5e07a0ef4efd4291d99432',
} as const;

export const BUNDLE_NAME = `rust-${TOOLCHAIN.bundleSha256.slice(0, 16)}.bin`;

/** Where a browser keeps it. */
export const TOOLCHAIN_CACHE = 'crabrix-toolchain';

/** What a relay answers at `toolchain/status`. */
export type ToolchainStatus =
  | { state: 'fetching'; loaded: number; total: number }
  | { state: 'ready'; transferBytes: number }
  | { state: 'failed'; message: string };
