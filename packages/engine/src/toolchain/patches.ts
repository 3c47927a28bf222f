/**
 * Edits to the compiler's WebAssembly code, which cannot be rebuilt from source. Offsets are those that
 * `wasm-objdump -d` prints. Input and output are both pinned by hash, so a patch cannot land on other code.
 */
const PATCHES: [offset: number, code: string][] = [
  // In sbrk, `memory.grow` becomes a call of the import fd_datasync, so that the host decides on every growth.
  [0x26e0f97, '10 04'],
  // sbrk(0) asks the host too, rather than `memory.size`: its test becomes i32.const 0; nop.
  [0x26e0f74, '41 00 01'],
  // The one real call of fd_datasync goes to fd_sync instead.
  [0x26d1283, '10 0a'],

  // The MIR inliner takes one call per nested level, to a depth of 5, which leaves calls inside every `for` loop.
  // Later compilers lift that. Here it takes 63, to a depth of 10.
  [0xe2e406, '41 3f'],
  [0xe2e40c, '41 0a'],
  // It also keeps the callee's variable names, which pins dead references in memory. Append none: drop; i32.const 0.
  [0xe34c66, '1a 41 00'],

  // memcpy(to, from, n) leaves the module for anything over 32 bytes, and the interpreter's values are a little larger.
  [
    0x26e49a4,
    [
      '20 02 41 10 6b 41 f0 03 4d 04 40', // if 16 <= n <= 512
      '20 02 41 10 6b 21 02 03 40', //   n -= 16; do
      '20 00 20 03 6a 20 01 20 03 6a fd 00 00 00 fd 0b 00 00', //     copy 16 bytes at i
      '20 03 41 10 6a 22 03 20 02 49 0d 00 0b', //   while (i += 16) < n
      '20 00 20 02 6a 20 01 20 02 6a fd 00 00 00 fd 0b 00 00', //   copy 16 bytes at n
      '20 00 0f 0b', //   return to
      '20 02 41 10 49 04 40 03 40 20 03 20 02 49 04 40', // if n < 16, while i < n
      '20 00 20 03 6a 20 01 20 03 6a 2d 00 00 3a 00 00', //     copy the byte at i
      '20 03 41 01 6a 21 03 0c 01 0b 0b', //     i += 1
      '20 00 0f 0b', //   return to
      '20 00 20 01 20 02 fc 0a 00 00 20 00', // memory.copy; return to
    ]
      .join('')
      .replaceAll(' ', '')
      .padEnd(964 * 2, '01'), // nop, up to the end of the old body
  ],
];

export function patchCompiler(module: Buffer): Buffer {
  for (const [offset, code] of PATCHES) module.write(code.replaceAll(' ', ''), offset, 'hex');
  return module;
}

const BUILD_FOLDER = '/home/lyon/Dev/Rust/miri-wasm-rustc';

/** Panics and diagnostics inside the standard library would name its builder's home folder. The length must stay. */
export function patchMetadata(metadata: Buffer): Buffer {
  for (let at = metadata.indexOf(BUILD_FOLDER); at >= 0; at = metadata.indexOf(BUILD_FOLDER, at)) {
    metadata.write('/rustc/1.78.0-dev-compiled-for-wasm', at);
  }
  return metadata;
}
