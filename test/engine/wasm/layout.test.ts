import { createWasmEngine } from '@crabrix/engine/node';
import { expect, onTestFinished, test } from 'vitest';
import { CACHE } from '../../support/programs.ts';
import { counts, library, manifest, program } from '../cargo/projects.ts';
import { perform } from '../jobs.ts';
import { describeWasm, locking, saying } from './engine.ts';

const TEST = { operation: 'test' } as const;

describeWasm("Cargo's layout in the wasm engine", ({ run }) => {
  test('a library is compiled again only when one of its own files changes, and its warnings stay', async () => {
    const files = {
      ...program('print!("{}", demo::WORD)'),
      'src/lib.rs': 'pub const WORD: &str = include_str!("word.txt"); fn idle() {}',
      'src/word.txt': 'one',
    };
    const start = async (changes: object) => {
      let compiled = false;
      const onEvent = (_: unknown, { kind }: { kind: string }) => {
        compiled ||= kind === 'build';
      };
      const { stdout, diagnostics } = await run({ ...files, ...changes }, { onEvent });
      return [stdout, compiled, diagnostics.map(({ code }) => code).join()];
    };
    expect(await start({})).toEqual(['one', true, 'dead_code']);
    expect(await start(program('print!("{}!", demo::WORD)'))).toEqual(['one!', false, 'dead_code']);
    expect(await start({ 'src/word.txt': 'two' })).toEqual(['two', true, 'dead_code']);
  });

  test("features are unified across members, and a dev-dependency's are on only in tests", async () => {
    const files = {
      ...program(
        'print!("{:?}", base::ON)',
        `[workspace]\n[features]\ndefault = ["base?/weak", "unused?/alloc"]
         [dependencies]\nbase = { package = "core-lib", path = "base", default-features = false, optional = true }
         unused = { package = "hex", version = "0.4", optional = true }\nmid = { path = "mid" }
         [target.'cfg(windows)'.dependencies]\nwinapi = "0.3"
         [dev-dependencies]\nbase = { package = "core-lib", path = "base", default-features = false, features = ["dev"] }`,
      ),
      ...locking('winapi 0.3.9'),
      'tests/on.rs': '#[test] fn on() { assert_eq!(base::ON, [false, true, true, true]) }',
      'mid/Cargo.toml': manifest(
        '[dependencies]\ncore-lib = { path = "../base", default-features = false, features = ["mid"] }',
        'mid',
      ),
      'mid/src/lib.rs': '',
      'base/Cargo.toml': manifest('[features]\ndefault = []\nweak = []\nmid = []\ndev = []', 'core-lib'),
      'base/src/lib.rs': `pub const ON: [bool; 4] = [${['default', 'weak', 'mid', 'dev'].map((name) => `cfg!(feature = "${name}")`)}];`,
    };
    expect(await run(files, { features: ['base'] })).toMatchObject({ stdout: '[false, true, true, false]' });
    expect(await run(files, { ...TEST, features: ['base'] })).toMatchObject({ outcome: 'ok', counts: counts(1, 0) });
    expect(await run(files)).toMatchObject({ outcome: 'compile-error' });
  });

  test("a member's tests start in its folder, and none hides behind cfg(miri)", async () => {
    const files = {
      'Cargo.toml': '[workspace]\nmembers = ["a"]',
      'a/Cargo.toml': manifest(),
      'a/input.txt': '1',
      'a/src/lib.rs': `#[test] fn reads() { std::fs::read("input.txt").unwrap(); std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/input.txt")).unwrap(); }
        #[test] #[cfg_attr(miri, ignore)] fn hidden() { panic!() }`,
    };
    expect(await run(files, TEST)).toMatchObject({ outcome: 'failed', counts: counts(1, 1) });
  });

  test.each([
    [
      'an example that does not compile',
      { ...library('#[test] fn t() {}'), 'examples/e.rs': 'fn main() { x }' },
      'E0425',
    ],
    [
      'a lint that the manifest denies',
      library('pub fn f() { unsafe {} }', '[lints.rust]\nunsafe_code = "forbid"'),
      'unsafe_code',
    ],
    ['a nightly feature', library('#![feature(never_type)]'), 'E0725'],
    ['std in a no_std library', library('#![no_std]\npub fn f(x: f64) -> f64 { x.sin() }'), 'E0599'],
  ])('%s is an error, as under Cargo', async (_, files, code) => {
    const { outcome, diagnostics } = await run(files, TEST);
    expect([outcome, diagnostics[0]?.code]).toEqual(['compile-error', code]);
  });

  test('a profile decides on overflow, and a strict crate is not blamed for the features that the engine turns on', async () => {
    const files = program('print!("{}", std::hint::black_box(255u8) + 1)', '[profile.dev]\noverflow-checks = false');
    files['src/main.rs'] =
      `#![deny(warnings, unexpected_cfgs, mismatched_lifetime_syntaxes)] #![forbid(unstable_features)]\n${files['src/main.rs']}`;
    expect(await run(files)).toMatchObject({ outcome: 'ok', stdout: '0', diagnostics: [] });
  });

  test.each([
    [program('', '[dependencies]\ntokio = "1"'), 'lacks tokio\\.'],
    [program('', '[dependencies]\nrand = "0.3"'), 'rand 0\\.3 \\(it has 0\\.10'],
    [program('', '[dependencies]\nserde = { version = "1", features = ["derive"] }'), 'serde_derive'],
    [program('', '[dependencies]\nhex = { git = "https://example.com/hex" }'), 'hex from Git'],
    [
      program('', '[dependencies]\nhex = "0.4"\n[patch.crates-io]\nhex = { git = "https://example.com/hex" }'),
      'a patched hex',
    ],
    [program('', '[dependencies]\nup = { path = "../up" }'), 'up, which lies outside'],
    [{ ...program(''), 'build.rs': 'fn main() {}' }, 'the build script of demo'],
    [{ ...program('', '[lib]\nproc-macro = true'), 'src/lib.rs': '' }, 'the procedural macro demo'],
    [program('Some(1).is_none_or(|n| n > 0);'), '1\\.78'],
  ])('what the engine lacks is unsupported by name: %#', async (files, name) => {
    expect(await run(files)).toMatchObject({ outcome: 'unsupported', message: saying(name, 'crabrix runner') });
  });

  test.each([
    ['[package]\nname = "demo"\nversion = 1\n', 3, 'must be a string'],
    [manifest('[dependencies]\ndemo = { path = "." }'), 1, 'depends on itself'],
    [manifest('[dependencies]\nhex = "new"'), 1, 'is no version'],
  ])('a manifest that Cargo refuses is an error: %#', async (text, line, message) => {
    expect(await run({ ...program(''), 'Cargo.toml': text })).toMatchObject({
      outcome: 'compile-error',
      diagnostics: [{ path: 'Cargo.toml', line, message: saying(message) }],
    });
  });

  test("a panic or an error that lies in a library has its place in that library's own text", async () => {
    const source = 'pub fn f() -> u8 {\n    if let Some(n) = String::new().bytes().next() { n } else { panic!() }\n}';
    const files = { 'Cargo.toml': manifest('[lib]\ntest = false', 'demo', '2024'), 'src/lib.rs': source };
    expect(await run({ ...files, 'tests/t.rs': '#[test] fn t() { demo::f(); }' }, TEST)).toMatchObject({
      tests: [{ path: 'src/lib.rs', line: 2, output: saying('panicked at src/lib.rs:2:64') }],
    });
    const { diagnostics } = await run({ ...files, 'src/main.rs': 'fn main() { demo::f(1); }' });
    expect(diagnostics[0]!.rendered).toContain('--> src/lib.rs:1:8');
  });

  test('a lock file with a merge conflict is an error', async () => {
    const job = await run({ ...program(''), 'Cargo.lock': '<<<<<<< ours\n' });
    expect(job).toMatchObject({ outcome: 'compile-error', diagnostics: [{ path: 'Cargo.lock' }] });
  });

  test('a missing dev-dependency stops only the tests that use it, and never hides a failure', async () => {
    const files = library(
      '/// ```\n/// tempfile::tempdir();\n/// ```\npub fn f() {}\n#[test] fn t() {}',
      '[dev-dependencies]\ntempfile = "3"\ncriterion = "0.5"',
    );
    const tests = { ...files, 'tests/disk.rs': 'use tempfile::tempdir; #[test] fn t() { tempdir(); }' };
    expect(await run(tests, TEST)).toMatchObject({
      outcome: 'incomplete',
      counts: counts(1, 0),
      diagnostics: [],
      message: saying('t in tests/disk.rs and src/lib.rs - f', 'lacks tempfile\\.', 'has Cargo'),
    });
    const unused = (body: string) =>
      run(
        { ...files, ...locking('tempfile 3.1.0', 'criterion 0.5.1'), 'src/lib.rs': `#[test] fn t() { ${body} }` },
        TEST,
      );
    expect(await unused('')).toMatchObject({ outcome: 'ok' });
    expect(await unused('typo()')).toMatchObject({ outcome: 'compile-error' });
    expect(await run({ ...tests, 'src/lib.rs': '#[test] fn t() { panic!() }' }, TEST)).toMatchObject({
      outcome: 'failed',
      message: saying('tests/disk.rs'),
    });
  });

  test('a test that needs the network, or a member that needs another crate, makes a pass incomplete', async () => {
    const files = {
      'Cargo.toml': '[workspace]\nmembers = ["a", "b"]',
      'a/Cargo.toml': manifest('', 'a'),
      'a/src/lib.rs':
        '#[test] fn a() {} #[test] fn listens() { std::net::TcpListener::bind("127.0.0.1:0").unwrap(); } #[test] fn z() {}',
      'b/Cargo.toml': manifest('[dependencies]\ntokio = "1"', 'b'),
      'b/src/lib.rs': '',
    };
    expect(await run(files, TEST)).toMatchObject({
      outcome: 'incomplete',
      counts: counts(2, 0),
      message: saying('package b', 'tokio', 'listens', 'no network'),
    });
  });

  test('a dependency that nothing uses makes a pass incomplete, unless it is known to exist', async () => {
    const files = program(
      '',
      `[dependencies]\nrnad = { version = "0.8", optional = true }\n[dev-dependencies]\ntempfile = "3"\nhex = "0.4"
       [build-dependencies]\nfnv = "7"\n[target.'cfg(windows)'.dependencies]\nwinap = "0.3"`,
    );
    expect(await run({ ...files, ...locking('tempfile 3.1.0', 'fnv 1.0.7') })).toMatchObject({
      outcome: 'incomplete',
      message: saying('look up rnad 0.8, fnv 7 and winap 0.3,'),
    });
  });

  test('a test that starts a process or looks for its executable is left out, and neither fails nor passes', async () => {
    const source = `use std::process::Command;
      #[test] fn finds() { std::env::current_exe().unwrap(); }
      #[test] fn plain() { assert!(std::fs::read("dev/notes").is_err()) }
      #[test] fn starts() { Command::new("true").output().unwrap(); }
      #[test] fn tries() { if Command::new("true").status().is_ok() { panic!() } }`;
    expect(await run(library(source), TEST)).toMatchObject({
      outcome: 'incomplete',
      counts: counts(1, 0),
      message: saying('finds', 'starts', 'tries', 'has Cargo'),
    });
  });

  test('a missing system call is not blamed on the project, and hides no real failure', async () => {
    const call = 'std::fs::canonicalize(".").unwrap();';
    const source = `#[test] fn resolves() { ${call} } #[test] fn t() {}`;
    const message = saying('resolves', 'system call');
    expect(await run(program(call))).toMatchObject({ outcome: 'unsupported' });
    expect(await run(library(source), TEST)).toMatchObject({ outcome: 'incomplete', message });
    expect(await run(library(`${source} #[test] fn u() { panic!() }`), TEST)).toMatchObject({
      outcome: 'failed',
      message,
    });
  });

  test('a program waits for each typed line, after the stdin that it began with, until input ends', async () => {
    const source =
      'fn main() { for line in std::io::stdin().lines() { print!("{}?", line.unwrap().len()); std::io::Write::flush(&mut std::io::stdout()).unwrap() } }';
    const answers: [string, boolean][] = [
      ['é\n', false],
      [`${'x'.repeat(70_000)}\n`, false],
      ['end', true],
    ];
    const job = await run(source, {
      entryFile: 'main.rs',
      stdin: 'first\n',
      interactive: true,
      onEvent: (running, event) => event.kind === 'stdout' && answers.length > 0 && running.input(...answers.shift()!),
    });
    expect(job).toMatchObject({ outcome: 'ok', stdout: '5?2?70000?3?' });
  });

  test("a program's arguments reach it and its library, after its own name", async () => {
    const files = {
      ...program('let all: std::env::Args = std::env::args(); print!("{} {:?}", all.len(), demo::rest())'),
      'src/lib.rs': 'use std::env; pub fn rest() -> Vec<String> { env::args().skip(1).collect() }',
    };
    expect(await run(files, { args: ['é b', ''] })).toMatchObject({ stdout: '3 ["é b", ""]', diagnostics: [] });
    const loose = 'fn main() { print!("{}", std::env::args().count()) }';
    expect(await run(loose, { entryFile: 'main.rs' })).toMatchObject({ stdout: '1' });
  });

  test('cfg(true) and cfg(false) work', async () => {
    const body = '#[cfg(false)] oops(); print!("{} {} cfg!(true)", cfg!(true), cfg!(any(false, not(true))))';
    expect(await run(program(body))).toMatchObject({ stdout: 'true false cfg!(true)' });
  });

  test("a test program has the tests' time, and a program has its own", async () => {
    const engine = createWasmEngine({ home: CACHE, limits: { runMs: 1, testMs: 180_000 } });
    onTestFinished(() => engine.close());
    const sleep = 'std::thread::sleep(std::time::Duration::from_millis(50))';
    expect(await perform(engine, library(`#[test] fn t() { ${sleep} }`), TEST)).toMatchObject({ outcome: 'ok' });
    expect(await perform(engine, program('loop {}'))).toMatchObject({ outcome: 'timeout' });
  });

  test('Stop ends a program that waits for input', async () => {
    const job = await run(program('println!(); std::io::stdin().lines().count();'), {
      interactive: true,
      onEvent: (running, event) => event.kind === 'stdout' && running.stop(),
    });
    expect(job.outcome).toBe('stopped');
  });
});
