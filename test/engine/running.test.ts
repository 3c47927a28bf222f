import { expect, test } from 'vitest';
import { describeEngines } from './engines.ts';

describeEngines('running', ({ run, name }) => {
  test('a project of several files reads stdin, prints and exits with its own code', async () => {
    const files = {
      'src/main.rs': `mod shapes;
        fn main() {
          let name = std::io::read_to_string(std::io::stdin()).unwrap();
          println!("{} {name} {}", include_str!("../greeting.txt"), shapes::square::area(3));
          eprintln!("{}", std::fs::read_to_string("greeting.txt").unwrap());
          std::process::exit(7)
        }`,
      'src/shapes/mod.rs': 'pub mod square;',
      'src/shapes/square.rs': 'pub fn area(side: u32) -> u32 { side * side }',
      'greeting.txt': 'héllo',
    };
    expect(await run(files, { entryFile: 'src/main.rs', stdin: '🦀' })).toMatchObject({
      outcome: 'failed',
      exitCode: 7,
      stdout: 'héllo 🦀 9\n',
      stderr: 'héllo\n',
      states: ['compiling', 'running'],
      diagnostics: [],
    });
  });

  test.each(['größe 🦀.rs', '-v.rs', '@args.rs'])('an entry file may be named %s', async (entryFile) => {
    const job = await run({ [entryFile]: 'fn main() { let x = 1; print!("ran") }' }, { entryFile });
    expect(job).toMatchObject({ outcome: 'ok', stdout: 'ran', diagnostics: [{ path: entryFile }] });
  });

  test('a crate may name itself', async () => {
    expect(await run('#![crate_name = "own"] fn main() { print!(module_path!()) }')).toMatchObject({ stdout: 'own' });
  });

  test('a path outside the project is refused', async () => {
    const job = await run({ 'main.rs': 'fn main() {}', '../target/x': '' });
    expect(job).toMatchObject({ outcome: 'engine-error', message: expect.stringContaining('outside the project') });
  });

  test.each(['check', 'build'] as const)('%s reports warnings and runs nothing', async (operation) => {
    expect(await run('fn main() { let idle = 1; println!("ran") }', { operation })).toMatchObject({
      outcome: 'ok',
      exitCode: null,
      stdout: '',
      states: ['compiling'],
      diagnostics: [{ level: 'warning', code: 'unused_variables' }],
    });
  });

  test('a build refuses an overflow that is certain, as a run does', async () => {
    const job = await run('fn main() { println!("{}", 255u8 + 1) }', { operation: 'build' });
    expect(job).toMatchObject({ outcome: 'compile-error', diagnostics: [{ code: 'arithmetic_overflow' }] });
  });

  test('a library needs no main to be checked', async () => {
    const job = await run({ 'lib.rs': 'pub fn f() {}' }, { entryFile: 'lib.rs', operation: 'check' });
    expect(job).toMatchObject({ outcome: 'ok', diagnostics: [] });
    const debugged = await run({ 'lib.rs': 'pub fn f() {}' }, { entryFile: 'lib.rs', operation: 'debug' });
    expect(debugged).toMatchObject({ outcome: 'compile-error', diagnostics: [{ code: 'E0601' }] });
  });

  test.each(['check', 'run', 'test', 'debug'] as const)(
    "%s places an error in the user's own file",
    async (operation) => {
      const files = {
        'main.rs': 'mod other;\nfn main() { other::f() }',
        'other.rs': 'pub fn f() {\n  let _é: u8 = "no";\n}',
      };
      const { outcome, diagnostics, stderr } = await run(files, { operation });
      expect({ outcome, stderr }).toEqual({ outcome: 'compile-error', stderr: '' });
      expect(diagnostics).toMatchObject([
        { level: 'error', code: 'E0308', path: 'other.rs', line: 2, column: 16, endColumn: 20 },
      ]);
      expect(diagnostics[0]!.rendered).toContain('2 |   let _é: u8 = "no";');
    },
  );

  test('a panic unwinds, can be caught and exits with 101, even where unsafe code is forbidden', async () => {
    const job = await run(`#![forbid(unsafe_code)]
struct Noisy;
impl Drop for Noisy { fn drop(&mut self) { println!("dropped") } }
fn main() {
    let _noisy = Noisy;
    println!("{}", std::panic::catch_unwind(|| panic!("first")).is_err());
    println!("{}", std::thread::spawn(|| panic!("second")).join().is_err());
    None::<u8>.unwrap();
}`);
    expect(job).toMatchObject({ outcome: 'failed', exitCode: 101, stdout: 'true\ntrue\ndropped\n' });
    expect(job.stderr).toContain('panicked at main.rs:8:16');
  });

  test('overflow panics and debug assertions hold, as in a debug build', async () => {
    const job = await run(`use std::{hint::black_box, panic::catch_unwind};
      fn main() {
        let cases: [fn(); 7] = [
          || { black_box(black_box(255u8) + 1); },
          || { black_box([200u8, 100].iter().sum::<u8>()); },
          || { black_box(black_box(2i32).pow(31)); },
          || { black_box(black_box(i32::MIN).abs()); },
          || { black_box(1u32 << black_box(32)); },
          || { for byte in 250u8.. { black_box(byte); } },
          || debug_assert!(black_box(false)),
        ];
        for case in cases { print!("{} ", catch_unwind(case).is_err()) }
      }`);
    expect(job.stdout).toBe('true '.repeat(7));
    expect(job.stderr).not.toContain('/home/');
  });

  test('an abort is a failure with the exit code of its signal', async () => {
    expect(await run('fn main() { std::process::abort() }')).toMatchObject({
      outcome: 'failed',
      exitCode: 134,
      stderr: '',
    });
  });

  test('threads share work, spin and sleep', async () => {
    const job = await run(`use std::{sync::{atomic::*, mpsc}, thread, time::*};
      static GO: AtomicBool = AtomicBool::new(false);
      fn main() {
        let (send, receive) = mpsc::channel();
        for n in 1..=12 { let send = send.clone(); thread::spawn(move || send.send(n)); }
        drop(send);
        let start = Instant::now();
        thread::sleep(Duration::from_millis(100));
        let slept = start.elapsed() >= Duration::from_millis(100);
        thread::spawn(|| GO.store(true, Ordering::SeqCst));
        while !GO.load(Ordering::SeqCst) {}
        println!("{} {slept}", receive.iter().sum::<u32>());
      }`);
    expect(job).toMatchObject({ outcome: 'ok', stdout: '78 true\n' });
  });

  test('tests pass, fail and expect panics', async () => {
    const source = `#[test] fn passes() {}
      #[test] #[should_panic(expected = "boom")] fn panics() { panic!("boom") }
      #[test] fn fails() { assert_eq!(1, 2) }`;
    const job = await run(source, { operation: 'test' });
    expect(job).toMatchObject({ outcome: 'failed', exitCode: 101 });
    expect(job.stdout).toContain('2 passed; 1 failed');
    expect(job.stdout).toContain('main.rs:3:');
  });

  test('a filter picks tests, and a run of none, or one that leaves out a manifest, is not a pass', async () => {
    const source = '#[test] fn passes() {}\n#[test] fn fails() { panic!() }';
    expect(await run(source, { operation: 'test', filter: 'pass' })).toMatchObject({
      outcome: 'ok',
      counts: { passed: 1, failed: 0 },
    });
    const nested = { 'app/Cargo.toml': '', 'app/src/lib.rs': '#[test] fn passes() {}' };
    expect(await run(nested, { operation: 'test', entryFile: 'app/src/lib.rs' })).toMatchObject({
      outcome: 'incomplete',
    });
    expect(await run('fn main() {}', { operation: 'test' })).toMatchObject({ outcome: 'no-tests' });
  });

  test('the edition decides what compiles', async () => {
    const source = 'fn main() { if let Some(n) = Some(2) && n > 1 { print!("{n}") } }';
    expect(await run(source, { edition: '2024' })).toMatchObject({ outcome: 'ok', stdout: '2', diagnostics: [] });
    expect(await run(source, { edition: '2021' })).toMatchObject({ outcome: 'compile-error' });
  });

  test('library features stabilised since 1.78 work', async () => {
    const job = await run(`static N: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| 17u32.isqrt());
      fn main() { print!("{} {}", *N, [1, 2].is_sorted()) }`);
    expect(job).toMatchObject({ stdout: '4 true', diagnostics: [] });
  });

  test.each([
    'use rand::Rng; fn main() {}',
    'use rand; fn main() {}',
    'fn main() { rand::random::<u8>(); }',
    'extern crate rand; fn main() {}',
    'extern crate libc; fn main() {}',
  ])('an external crate is explained: %s', async (source) => {
    const { outcome, message, diagnostics } = await run(source);
    expect(outcome).toBe('compile-error');
    expect(message).toContain('standard library alone');
    expect(diagnostics[0]!.rendered).toContain('standard library alone');
    expect(diagnostics[0]!.rendered).not.toContain('cargo add');
  });

  test('output arrives while the program runs, and Stop ends it', async () => {
    const job = await run('fn main() { println!("early"); loop {} }', {
      onEvent: (running, event) => event.kind === 'stdout' && running.stop(),
    });
    expect(job).toMatchObject({ outcome: 'stopped', exitCode: null, stdout: 'early\n' });
  });

  test('Stop works while compiling, and the next job runs', async () => {
    expect(await run('fn main() {}', { onEvent: (job) => job.stop() })).toMatchObject({ outcome: 'stopped' });
    expect(await run('fn main() {}')).toMatchObject({ outcome: 'ok', exitCode: 0 });
  });

  test('jobs that overlap keep their own output', async () => {
    const jobs = await Promise.all(['a', 'b'].map((word) => run(`fn main() { print!("${word}") }`)));
    expect(jobs.map((job) => job.stdout)).toEqual(['a', 'b']);
  });

  if (name !== 'wasm') return;

  test.each([
    'fn main() { Some(1).is_none_or(|n| n > 0); }',
    'use std::io::pipe; fn main() {}',
    'fn main() { let _ = 1u8.midpoint(3); }',
  ])('what is newer than the engine is explained: %s', async (source) => {
    const job = await run(source, { edition: '2024', operation: 'check' });
    expect(job).toMatchObject({ outcome: 'compile-error', message: expect.stringMatching(/1\.78.*crabrix runner/) });
  });

  test("a typo is not blamed on the engine's age", async () => {
    expect(await run('fn main() { Some(1).is_nome(); }', { operation: 'check' })).not.toHaveProperty('message');
  });

  test('a use after free is reported at its line', async () => {
    const job = await run('fn main() {\n  let p = vec![1].as_ptr();\n  let n = unsafe { *p };\n  print!("{n}")\n}');
    expect(job).toMatchObject({
      outcome: 'failed',
      stderr: '',
      diagnostics: [{ level: 'error', path: 'main.rs', line: 3 }],
    });
  });

  test('unsafe code is checked for aliasing, and sound unsafe code still unwinds', async () => {
    const program = (body) => `fn main() {\n  let mut n = 1;\n  let p = &mut n as *mut i32;\n  ${body}\n}`;
    expect(await run(program('n = 2; print!("{}", unsafe { *p } + n)'))).toMatchObject({
      outcome: 'failed',
      diagnostics: [{ level: 'error', path: 'main.rs', line: 4 }],
    });
    const sound = 'let caught = std::panic::catch_unwind(|| panic!()).is_err(); print!("{caught} {}", unsafe { *p })';
    expect(await run(program(sound))).toMatchObject({ outcome: 'ok', stdout: 'true 1' });
  });
});
