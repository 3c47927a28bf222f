import { join } from 'node:path';
import { CACHE } from '../support/programs.ts';

/** Where `.ci/run` puts rust-src, for a toolchain that has none of its own. */
export const RUST_SRC_PATH = join(CACHE, 'rust-src/lib/rustlib/src/rust/library');
/** Fetching, building and indexing the standard library. */
export const INDEXING = { timeout: 600_000 };

export const PROJECT = {
  'Cargo.toml': '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
  'src/main.rs': [
    'mod shapes;',
    '',
    'fn main() {',
    '    let sides = vec![3, 4];',
    '    let mut buffer = itoa::Buffer::new();',
    '    println!("{} 🦀 {}", buffer.format(sides.len()), shapes::area(2, 3));',
    '}',
    '',
  ].join('\n'),
  'src/shapes.rs':
    '/// Of a <img src=x> `rectangle`.\npub fn area(width: u32, height: u32) -> u32 {\n    width * height\n}\n',
};
