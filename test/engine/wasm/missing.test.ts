import { expect, test } from 'vitest';
import { counts, library, manifest, program } from '../cargo/projects.ts';
import { describeWasm, locking, saying } from './engine.ts';

const TEST = { operation: 'test' } as const;
const DEV = '[dev-dependencies]\ntempfile = "3"\nproptest = "1"\nsimilar-asserts = "1"\nrstest = "0.18"';
const LOCK = locking('tempfile 3.1.0', 'proptest 1.0.0', 'similar-asserts 1.0.0', 'rstest 0.18.0');

describeWasm('dependencies that the wasm engine lacks', ({ run }) => {
  const withTests = (source: string, more = {}) => ({
    ...library('', `[lib]\ntest = false\n${DEV}`),
    ...LOCK,
    'tests/t.rs': source,
    ...more,
  });

  test('only the tests that use one are left out, also through helpers, other files, macros and Drop', async () => {
    const common = `use tempfile::{self, TempDir};
      pub fn scratch() -> TempDir { tempfile::tempdir().unwrap() }
      pub fn sample() -> u8 { 1 }
      pub struct Rig;
      impl Rig { pub fn disk(&self) { scratch(); } pub fn memory(&self) {} }`;
    const source = `#![deny(warnings)]\r
      mod common; use common::{scratch, sample, Rig};\r
      /// é\r
      #[test] fn direct() { "🦀"; tempfile::tempdir().unwrap(); } #[test] fn plain() { assert_eq!(sample(), 1) }
      #[test] fn helped() { scratch(); }
      #[test] fn on_disk() { Rig.disk() }
      use proptest::strategy::Strategy as _;
      #[test] fn in_memory() { let _ = Rig.memory(); }
      #[rstest::rstest] fn cases() {}
      macro_rules! case { ($name:ident) => { #[test] fn $name() { let _ = scratch(); } } }
      case!(made);
      struct Guard; impl Drop for Guard { fn drop(&mut self) { scratch(); panic!() } }
      #[test] #[should_panic] fn guarded() { let _guard = Guard; }
      mod laws { use proptest::prelude::*; proptest! { #[test] fn holds(n in 0..9) {} } #[test] fn fixed() {} }
      mod diffs { use similar_asserts::assert_eq; #[test] fn same() { assert_eq!(1, 1) } }`;
    const job = await run(withTests(source, { 'tests/common/mod.rs': common }), TEST);
    expect(job.tests.map(({ name }) => name)).toEqual(['in_memory', 'laws::fixed', 'plain']);
    expect(job).toMatchObject({ outcome: 'incomplete', counts: counts(3, 0), diagnostics: [] });
    for (const name of ['direct', 'helped', 'on_disk', 'cases', 'guarded', 'laws::holds', 'diffs::same']) {
      expect(job.message).toContain(`${name} in tests/t.rs`);
    }
  });

  test("the library's other unit tests still run, fail on their own lines, and can be debugged", async () => {
    const source = `pub struct Builder; pub fn make() -> Builder { Builder }
      #[cfg(test)] mod tests {
        use tempfile::Builder;
        #[test] fn disk() { Builder::new(); }
        #[test] fn wrong() {
          let n = 1; super::make();
          assert_eq!(n, 2)
        }
      }`;
    const files = { ...library(source, DEV), ...LOCK };
    expect(await run(files, TEST)).toMatchObject({
      outcome: 'failed',
      tests: [{ name: 'tests::wrong', path: 'src/lib.rs', line: 7 }],
      message: saying('tests::disk in src/lib.rs', 'lacks tempfile\\.'),
    });
    const breakpoints = [{ path: 'src/lib.rs', line: 7 }];
    expect(await run(files, { operation: 'debug', filter: 'wrong', breakpoints })).toMatchObject({
      pauses: [{ locals: [{ name: 'n', value: '1' }] }],
    });
    expect(await run(files, { operation: 'debug', filter: 'disk' })).toMatchObject({ outcome: 'incomplete' });
  });

  test('a mistake beside such a test is an error, and an import that no test uses is still no pass', async () => {
    const source = 'use tempfile::tempdir;\n#[test] fn disk() { tempdir(); }\n#[test] fn other() { typo() }';
    expect(await run(withTests(source), TEST)).toMatchObject({
      outcome: 'compile-error',
      diagnostics: [{ code: 'E0425', line: 3 }],
    });
    expect(await run(withTests('use tempfile::typo; #[test] fn t() {}'), TEST)).toMatchObject({
      outcome: 'incomplete',
      counts: counts(1, 0),
    });
  });

  test.each([
    ['[dev-dependencies]\nhex = { version = "0.4", features = ["aloc"] }', 'hex/aloc'],
    ['[dependencies]\nhex = { version = "0.4", optional = true }\n[features]\nx = ["hex?/aloc"]', 'hex/aloc'],
    ['[dependencies]\nfnv = "1"\n[features]\nx = ["fnv/sdt"]', 'fnv/sdt'],
    ['[target.\'cfg(windows)\'.dependencies]\ntempfile = { version = "3", features = ["any"] }', 'tempfile/any'],
    ['[dependencies]\npart = { path = "part", optional = true, features = ["more"] }', 'rnad 0.8'],
  ])('a feature that is off, and may not exist, makes a pass incomplete: %#', async (text, name) => {
    const part = manifest(
      '[dependencies]\nrnad = { version = "0.8", optional = true }\n[features]\nmore = ["rnad"]',
      'part',
    );
    const files = { ...program('', text), ...LOCK, 'part/Cargo.toml': part, 'part/src/lib.rs': '' };
    expect(await run(files, { operation: 'check' })).toMatchObject({ outcome: 'incomplete', message: saying(name) });
  });

  test('an unused crate of the set is known to have its features', async () => {
    const files = program('', '[dev-dependencies]\nserde = { version = "1", features = ["derive"] }');
    expect(await run(files, { operation: 'check' })).toMatchObject({ outcome: 'ok' });
  });
});
