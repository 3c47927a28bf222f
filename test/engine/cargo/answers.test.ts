import { expect, test } from 'vitest';
import { describeWasm } from '../wasm/engine.ts';
import {
  CASES,
  type CargoSubject,
  counts,
  describeCargo,
  inRoom,
  library,
  manifest,
  program,
  readCase,
} from './projects.ts';

const TEST = { operation: 'test' } as const;

function onEitherEngine({ run }: Pick<CargoSubject, 'run'>): void {
  test.each(CASES)('%s: %s', async (name, operation, answer) => {
    expect(await run(readCase(name), { operation, ...inRoom(name) })).toMatchObject(answer);
  });

  test('every target is tested after one fails, and each failure has its place', async () => {
    const files = {
      ...library(
        '#[test] fn unit() {\n  println!("clue");\n  assert_eq!(1, 2)\n}\n#[test] #[ignore] fn slow() {}\n/// ```\n/// demo::f();\n/// ```\npub fn f() {}\n',
      ),
      'tests/outer.rs': '#[test] fn unit_too() {}\n#[test] #[should_panic] fn calm() {}',
    };
    const room = inRoom('targets');
    const job = await run(files, { ...TEST, ...room });
    expect(job).toMatchObject({ outcome: 'failed', exitCode: 101, counts: counts(2, 2, 1) });
    expect(job.tests.filter(({ status }) => status === 'failed')).toMatchObject([
      {
        name: 'unit',
        suite: 'src/lib.rs',
        path: 'src/lib.rs',
        line: 3,
        output: expect.stringMatching(/^clue\n.*left: 1/s),
      },
      { name: 'calm', suite: 'tests/outer.rs', output: expect.stringContaining('did not panic') },
    ]);
    const only = (options: object) => run(files, { ...TEST, ...room, ...options });
    expect(await only({ filter: 'unit', exact: true })).toMatchObject({ counts: counts(0, 1) });
    expect(await only({ filter: job.tests.at(-1)!.name, exact: true })).toMatchObject({ counts: counts(1, 0) });
    expect(await only({ filter: 'slow' })).toMatchObject({
      outcome: 'no-tests',
      message: expect.stringContaining('includeIgnored'),
    });
    expect(await only({ filter: 'slow', includeIgnored: true })).toMatchObject({ outcome: 'ok', counts: counts(1, 0) });
    expect(await only({ filter: 'typo' })).toMatchObject({
      outcome: 'no-tests',
      message: expect.stringContaining('"typo"'),
    });
  });

  test.each([
    '[dev-dependencies]\npart = { path = "part", features = ["mroe"] }',
    '[dependencies]\npart = { path = "part", optional = true }\n[features]\nx = ["part?/mroe"]',
    '[target.\'cfg(windows)\'.dependencies]\npart = { path = "part", features = ["default"] }',
    '[build-dependencies]\npart = { path = "part", version = "2" }',
    '[dev-dependencies]\npart = { path = "part", features = ["a/b"] }',
    '[features]\nx = ["x"]',
  ])('a mistake in what the job does not use is refused all the same: %#', async (text) => {
    const part = { 'part/Cargo.toml': manifest('[features]\nmore = []', 'part'), 'part/src/lib.rs': '' };
    expect(await run({ ...program('', text), ...part })).toMatchObject({ outcome: 'compile-error', stdout: '' });
  });

  test('a crate has PATH and HOME, and knows whether the job chose its package', async () => {
    const isPrimary = 'option_env!("CARGO_PRIMARY_PACKAGE")';
    const files = {
      ...program(
        `print!("{:?} {:?} {}", ${isPrimary}, part::IS, env!("PATH").len().min(env!("HOME").len()) > 0)`,
        '[dependencies]\npart = { path = "part" }',
      ),
      'part/Cargo.toml': manifest('', 'part'),
      'part/src/lib.rs': `pub const IS: Option<&str> = ${isPrimary};`,
    };
    expect(await run(files)).toMatchObject({ outcome: 'ok', stdout: 'Some("1") None true' });
  });

  test('tests that exit early are not a pass, and a harness of its own is', async () => {
    expect(await run(library('#[test] fn quits() { std::process::exit(0) }'), TEST)).toMatchObject({
      outcome: 'incomplete',
    });
    const own = { ...library('', '[[test]]\nname = "own"\nharness = false'), 'tests/own.rs': 'fn main() {}' };
    expect(await run(own, TEST)).toMatchObject({ outcome: 'ok' });
  });

  test('the entry or an option picks the program, with its features, profile and arguments', async () => {
    const source =
      'fn main() { print!("{} {} {} {:?}", env!("CARGO_CRATE_NAME"), cfg!(feature = "x"), cfg!(debug_assertions), std::env::args().nth(1)) }';
    const files = {
      'Cargo.toml': manifest('[features]\nx = []'),
      'src/bin/a.rs': source,
      'src/bin/b.rs': source,
      'examples/c.rs': source,
    };
    const start = (options: object) => run(files, { ...inRoom('programs'), ...options });
    expect(await start({})).toMatchObject({
      outcome: 'unsupported',
      message: expect.stringContaining('bin a, bin b, example c'),
    });
    expect((await start({ entryFile: 'src/bin/b.rs' })).stdout).toBe('b false true None');
    const chosen = await start({
      entryFile: 'src/bin/b.rs',
      example: 'c',
      features: ['x'],
      release: true,
      args: ['--a b'],
    });
    expect(chosen.stdout).toBe('c true false Some("--a b")');
    expect(await start({ bin: 'a', features: ['y'] })).toMatchObject({
      outcome: 'compile-error',
      message: expect.stringContaining('feature'),
    });
    expect(await start({ package: 'other' })).toMatchObject({
      outcome: 'unsupported',
      message: expect.stringContaining('It has demo'),
    });
  });

  test("the env table and --cfg flags of a project's settings apply, and any other setting makes a pass incomplete", async () => {
    const settings = `[env]\nWORD = "hi"\n[alias]\nt = "test"\n[target.'cfg(windows)']\nlinker = "x"\n[target.'cfg(unix)']\nrustflags = ["--cfg", "loud"]\n`;
    const files = program('print!("{} {}", env!("WORD"), cfg!(loud))');
    const start = (text: string) => run({ ...files, '.cargo/config.toml': text }, inRoom('settings'));
    expect(await start(settings)).toMatchObject({ outcome: 'ok', stdout: 'hi true' });
    expect(await start(`${settings}runner = "false"\n`)).toMatchObject({
      outcome: 'incomplete',
      stdout: 'hi true',
      message: expect.stringContaining('runner'),
    });
  });

  test("debug pauses in a workspace's library, says which breakpoint it never reached, and leaves no trace", async () => {
    const files = {
      'Cargo.toml': manifest('[dependencies]\nsums = { path = "sums" }'),
      'src/main.rs': 'fn main() {\n    println!("{}", sums::add(2, 3));\n}\n',
      'sums/Cargo.toml': manifest('', 'sums', '2015'),
      'sums/src/lib.rs':
        '#![no_std]\npub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\npub fn idle() {\n    add(0, 0);\n}\n',
    };
    const breakpoints = [3, 6].map((line) => ({ path: 'sums/src/lib.rs', line }));
    const job = await run(files, { operation: 'debug', breakpoints, ...inRoom('debug') });
    expect(job).toMatchObject({
      outcome: 'ok',
      stdout: '5\n',
      pauses: [{ frames: [{ name: 'add' }, { name: 'main' }], locals: [{ value: '2' }, { value: '3' }] }],
      diagnostics: [{ message: expect.stringContaining('lib.rs:6 was never reached') }],
    });
    expect(await run(files, inRoom('debug'))).toMatchObject({ outcome: 'ok', stdout: '5\n' });
  });

  test('debug with a filter pauses in that test of a no_std library', async () => {
    const files = library(
      '#![no_std]\n#[test]\nfn first() {\n    let n = 1;\n    assert_eq!(n, 2);\n}\n#[test]\nfn second() {\n    assert!(true);\n}\n',
    );
    const job = await run(files, {
      operation: 'debug',
      filter: 'first',
      breakpoints: [{ path: 'src/lib.rs', line: 5 }],
    });
    expect(job).toMatchObject({
      outcome: 'failed',
      counts: counts(0, 1),
      pauses: [{ locals: [{ name: 'n', value: '1' }] }],
    });
  });
}

describeWasm("Cargo's answers (wasm)", onEitherEngine);

describeCargo("Cargo's answers (native)", ({ run, create }) => {
  onEitherEngine({ run });

  test('a program with a crate from the registry shows progress, and takes what is typed at its prompt', async () => {
    const steps = new Set<string>();
    const job = await run(readCase('dice'), {
      interactive: true,
      onEvent(running, event) {
        if (event.kind === 'build' && event.build.done > 0) steps.add(event.build.step);
        if (event.kind === 'stdout' && event.text.includes('sides?')) running.input('6\n', false);
      },
    });
    expect(job).toMatchObject({ outcome: 'ok', stdout: 'How many sides?\nin range: true\n', stderr: '' });
    expect([...steps]).toEqual(['fetching', 'compiling']);
  }, 180_000);

  test("a manifest's mistake and a build script's failure are diagnostics", async () => {
    const broken = await run({ ...program(''), 'Cargo.toml': '[package]\nname = "demo"\nversion = 1\n' });
    expect(broken).toMatchObject({ outcome: 'compile-error', diagnostics: [{ path: 'Cargo.toml', line: 3 }] });
    const script = await run({ ...program(''), 'build.rs': 'fn main() { panic!("no libfoo") }' });
    expect(script).toMatchObject({
      outcome: 'compile-error',
      diagnostics: [{ rendered: expect.stringContaining('no libfoo') }],
    });
  });

  test.each([
    ['with', (source: string) => ({ 'Cargo.toml': manifest(), 'src/main.rs': source })],
    ['without', (source: string) => ({ 'src/main.rs': source })],
  ])('clippy and format work %s a manifest', async (_, project) => {
    const start = (operation: 'clippy' | 'format', source: string) =>
      run(project(source), { operation, entryFile: 'src/main.rs' });
    const source = 'fn main(){return;}';
    expect(await start('clippy', source)).toMatchObject({
      outcome: 'ok',
      diagnostics: [{ code: 'clippy::needless_return', path: 'src/main.rs' }],
    });
    expect(await start('format', source)).toMatchObject({
      outcome: 'ok',
      formatted: { 'src/main.rs': 'fn main() {\n    return;\n}\n' },
    });
    expect(await start('format', 'fn main() {')).toMatchObject({
      outcome: 'compile-error',
      diagnostics: [{ path: 'src/main.rs' }],
    });
  });

  test('without a sandbox the same Cargo answers, and the engine says that it has none', async () => {
    const { engine, run } = await create({ sandbox: false });
    expect(engine.sandboxed).toBe(false);
    expect(await run(readCase('leap-year'), TEST)).toMatchObject({ outcome: 'failed', counts: counts(0, 1, 1) });
    const peek = `    print!("{}", std::path::Path::new(${JSON.stringify(import.meta.dirname)}).exists());`;
    expect(await run(program(peek), { operation: 'debug' })).toMatchObject({
      stdout: 'true',
      pauses: [{ location: { line: 2 } }],
    });
    expect(await run(`fn main() {${peek}}`, { entryFile: 'main.rs' })).toMatchObject({ stdout: 'true' });
  });
});
