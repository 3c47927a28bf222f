import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createWasmEngine } from '@crabrix/engine/node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratchFolder } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { type JobOptions, perform } from './jobs.ts';

const engine = createWasmEngine({ home: CACHE, limits: { runMs: 200_000, compileMs: 200_000 } });
beforeAll(() => engine.prepare());
afterAll(() => engine.close());

const run = (source: string | Record<string, string>, options?: JobOptions) =>
  perform(engine, source, { edition: '2024', ...options });

/** Each public function of these modules is a program. They are compiled as one, and each prints a line. */
const FOLDER = join(import.meta.dirname, 'edition');
const modules = readdirSync(FOLDER).map((file) => ({
  file,
  name: file.replace('.rs', ''),
  text: readFileSync(join(FOLDER, file), 'utf8'),
}));
const programs = modules
  .filter(({ name }) => name !== 'noisy')
  .flatMap(({ name, text }) => Array.from(text.matchAll(/^pub fn (\w+)/gm), (match) => `${name}::${match[1]}`));
const batch = {
  ...Object.fromEntries(modules.map(({ file, text }) => [file, text])),
  'main.rs': `${modules.map(({ name }) => `mod ${name};`).join('\n')}
fn main() {
${programs.map((name) => `print!("${name}: "); ${name}(); println!();`).join('\n')}
}`,
};

describeWith('rustc', 'edition 2024 in the wasm engine', (rustc) => {
  function compile(files: Record<string, string>) {
    const cwd = scratchFolder();
    for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
    const { stderr } = spawnSync(rustc, ['main.rs', '--edition=2024'], { cwd, encoding: 'utf8' });
    return { stderr, program: join(cwd, 'main') };
  }

  test('programs about drop order and syntax print what they print with rustc, under Run and Debug', async () => {
    const { program, stderr } = compile(batch);
    expect(stderr).not.toMatch(/^error/m);
    const expected = execFileSync(program, { encoding: 'utf8', stdio: 'pipe' }).split('\n');
    expect(expected.length).toBeGreaterThan(45);
    for (const operation of ['run', 'debug'] as const) {
      const job = await run(batch, {
        operation,
        onPause: (paused, { length }) => (length < 40 ? paused.step('into') : paused.continue()),
      });
      const obstacles = job.diagnostics.filter(({ level, message }) => level === 'error' || /debugger/.test(message));
      expect(obstacles.map(({ rendered }) => rendered).join('')).toBe('');
      expect(job.stdout.split('\n')).toEqual(expected);
      expect(job.outcome).toBe('ok');
    }
  }, 480_000);

  test.for([
    ['a tail of the wrong type', 'fn f() -> u8 { let s = "é🦀"; s.trim().len() }\nfn main() { f(); }'],
    ['a syntax error', 'fn f() {}\nfn main() {\n    let s = "a"\n    f();\n}'],
    ['a missing semicolon', 'fn main() {\n    let s = "a";\n    s.trim().len()\n}'],
    [
      'a name inside an `if let`',
      'fn main() { let n = if let Some(n) = "a".find(x) { n } else { y }; println!("{n}") }',
    ],
    [
      'branches of two types',
      'fn main() {\n    let _n = if let Some(n) = "a".find("a") {\n        n\n    } else {\n        "none"\n    };\n}',
    ],
  ])('the error for %s shows and underlines the text as it was written', async ([, source]) => {
    const excerpts = (text: string) => text.match(/^(error.*| *--> .*| *\d+ \|.*| *\|.*\^.*)$/gm);
    const ours = (await run(source!)).diagnostics.map(({ rendered }) => rendered).join('');
    const theirs = compile({ 'main.rs': source! }).stderr.replace(/^error: aborting.*/m, '');
    expect(excerpts(ours)).toEqual(excerpts(theirs));
    expect(ours).not.toMatch(/crabrix|\bmatch\b/);
  });
});

test('a diagnostic and a panic have the columns of the original text', async () => {
  const source = 'fn main() { let v: Vec<u8> = vec![]; let unused = { *v.first().unwrap() }; }';
  for (const operation of ['run', 'debug'] as const) {
    const job = await run(source, { operation });
    expect(job.stderr).toContain(`panicked at main.rs:1:${source.indexOf('unwrap') + 1}:`);
    expect(job.diagnostics).toMatchObject([{ code: 'unused_variables', column: source.indexOf('unused') + 1 }]);
  }
});

test('edition 2021 keeps its own drop order', async () => {
  const source = 'fn main() { let m = std::sync::Mutex::new(()); drop(*m.lock().unwrap()) }';
  expect((await run(source, { edition: '2021' })).diagnostics).toContainEqual(
    expect.objectContaining({ code: 'E0597' }),
  );
});

test('a borrow that edition 2024 ends too early is an error here too', async () => {
  const job = await run('fn main() { print!("{}", { String::from("a").as_str() }.len()); }');
  expect(job).toMatchObject({ outcome: 'compile-error', diagnostics: [{ code: 'E0716' }] });
});

test('the rewriting adds no warning of its own', async () => {
  const job = await run(`#![deny(warnings)] #![forbid(unused_imports)]
    fn main() {
        let name = if true { &format!("{}", size_of::<u8>()) } else { "b" };
        for n in vec![1].into_boxed_slice() { print!("{n}") }
        if let Some(n) = name.chars().next() { print!("{n}") } else { print!("none") }
    }`);
  expect(job).toMatchObject({ outcome: 'ok', stdout: '11', diagnostics: [] });
});

test.for([
  ['syntax on line 2', 'fn main() {\n    let _ = (#[allow(unused)] 1, 2);\n}'],
  ['`dbg!`', 'fn main() { dbg!({ let c = std::cell::RefCell::new(1); *c.borrow() }); }'],
  ['`safe` static', 'unsafe extern "C" { safe static environ: usize; } fn main() {}'],
  ['`static mut`', 'static mut N: u8 = 0; #[allow(static_mut_refs)] fn main() { let _n = unsafe { &N }; }'],
  ['boxed slice', 'fn main() { Vec::<u8>::new().extend(vec![1u8].into_boxed_slice()); }'],
  ['`use<…>`', 'fn f(s: &str) -> impl Copy + use<> { s.len() } fn main() { let n = f(&String::new()); let _m = n; }'],
  ['`_` as an expression', 'macro_rules! m { ($e:expr) => { 1 }; (_) => { 2 } } fn main() { print!("{}", m!(_)); }'],
])('what cannot be made right is unsupported, by name: %s', async ([name, source]) => {
  expect(await run(source!)).toMatchObject({ outcome: 'unsupported', message: expect.stringContaining(name!) });
});
