import { expect, test } from 'vitest';
import { describeWasm } from '../wasm/engine.ts';
import { type CargoSubject, describeCargo, library } from './projects.ts';

/** `~` stands for a backtick. */
const SOURCE = `#![doc = include_str!("../README.md")]
/// ~~~
/// # use demo::Stack;
/// assert_eq!(include_str!("lib.rs").len() > 0, std::path::Path::new("Cargo.toml").exists());
/// let _: Stack<u8> = Stack(vec!["7".parse()?]);
/// # Ok::<(), std::num::ParseIntError>(())
/// ~~~
///
/// ~~~text
/// not Rust
/// ~~~
pub struct Stack<T>(pub Vec<T>);
impl<T: Copy> Stack<T> {
    /// - In a list:
    ///   ~~~should_panic
    ///   demo::Stack::<u8>(vec![]).top();
    ///   ~~~
    ///
    /// ~~~rust,should_panic
    /// demo::Stack(vec![1]).top();
    /// ~~~
    pub fn top(&self) -> T { self.0[0] }
}
/**
 * ~~~compile_fail,E0308
 * let _: u8 = "";
 * ~~~
 * ~~~no_run
 * #![allow(dead_code)]
 * #[macro_use] extern crate demo;
 * fn main() { loop { twice!(); } }
 * ~~~
 * ~~~ignore
 * whatever
 * ~~~
 */
pub mod inner;
/// ~~~
/// panic!("the feature is off");
/// ~~~
#[cfg(feature = "off")]
pub fn off() {}
#[macro_export]
macro_rules! twice { () => {
    /// ~~~
    /// panic!("never expanded in the library");
    /// ~~~
    struct Unused;
} }
`.replaceAll('~', '`');

const FILES = {
  ...library(SOURCE, '[features]\noff = []'),
  'README.md': '# Demo\n\n```\nassert_eq!(demo::Stack(vec![1]).top(), 2);\n```\n',
  'src/inner.rs': '/// Indented:\n///\n///     undefined();\npub fn f() {}\n',
};

function onEitherEngine({ run }: Pick<CargoSubject, 'run'>): void {
  test('the examples that rustdoc finds are run as it runs them, and named alike', async () => {
    const { outcome, tests } = await run(FILES, { operation: 'test' });
    const seen = tests.map(
      ({ name, status }) => `${name.replace(/^.*README.*|^src\/lib.rs - \(.*/, 'README')}: ${status}`,
    );
    expect([outcome, ...seen.sort()]).toEqual([
      'failed',
      'README: failed',
      'src/inner.rs - inner::f (line 3): failed',
      'src/lib.rs - Stack (line 2): passed',
      'src/lib.rs - Stack<T>::top (line 15): passed',
      'src/lib.rs - Stack<T>::top (line 19): failed',
      'src/lib.rs - inner (line 24): passed',
      'src/lib.rs - inner (line 27): passed',
      'src/lib.rs - inner (line 32): ignored',
    ]);
  });
}

describeWasm('documentation tests (wasm)', onEitherEngine);
describeCargo('documentation tests (native)', onEitherEngine);
