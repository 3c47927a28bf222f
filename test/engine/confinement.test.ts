import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { describeEngines } from './engines.ts';
import { perform } from './jobs.ts';

const SECRET = 'planted-3f9a';
const folder = mkdtempSync(join(tmpdir(), 'crabrix-planted-'));
const planted = join(folder, 'secret.rs');
writeFileSync(planted, `pub const TEXT: &str = "${SECRET}";`);
process.env.PLANTED = SECRET;
afterAll(() => rmSync(folder, { recursive: true }));

const MIB = 1024 * 1024;

describeEngines('confinement', ({ run, create, name }) => {
  test.each([
    ['include_str!', `fn main() { print!("{}", include_str!("${planted}")) }`],
    ['a relative include', `fn main() { print!("{}", include_str!("../../../..${planted}")) }`],
    ['#[path]', `#[path = "${planted}"] mod secret; fn main() { print!("{}", secret::TEXT) }`],
    ['env!', 'fn main() { print!("{}", env!("PLANTED")) }'],
  ])('%s finds nothing of the host', async (_, source) => {
    const job = await run(source);
    expect(job.outcome).toBe('compile-error');
    expect(JSON.stringify(job)).not.toContain(SECRET);
  });

  test("a running program finds none of the host's files or variables, and leaves nothing behind", async () => {
    const job = await run(`fn main() {
      println!("{:?} {:?}", std::fs::read_to_string("${planted}").ok(), std::env::var("PLANTED").ok());
      println!("{:?} {:?}", std::env::vars().collect::<Vec<_>>(), std::fs::read_to_string("/proc/1/environ"));
      let _ = std::fs::write("${folder}/escaped", "x");
      for path in ["/tmp/note", "note"] { std::fs::write(path, "x").unwrap() }
    }`);
    expect(job).toMatchObject({ outcome: 'ok', stdout: expect.stringMatching(/^None None\n/) });
    expect(job.stdout).not.toContain(SECRET);
    expect(existsSync(join(folder, 'escaped'))).toBe(false);
    const next = await run('fn main() { print!("{:?}", ["/tmp/note", "note"].map(|path| std::fs::read(path).ok())) }');
    expect(next.stdout).toBe('[None, None]');
  });

  test('a program cannot reach a listener on the host', async () => {
    let connections = 0;
    const server = createServer((socket) => {
      connections++;
      socket.destroy();
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const job = await run(`fn main() { print!("{}", std::net::TcpStream::connect("127.0.0.1:${port}").is_ok()) }`);
    expect(job).toMatchObject(
      name === 'wasm' ? { outcome: 'unsupported', diagnostics: [{ line: 1 }] } : { stdout: 'false' },
    );
    expect(connections).toBe(0);
  });

  test('a program cannot start another process', async () => {
    const job = await run(`extern "C" { fn fork() -> i32; } fn main() { print!("{}", unsafe { fork() }) }`);
    expect(job).toMatchObject(name === 'wasm' ? { outcome: 'unsupported' } : { stdout: '-1' });
  });

  test('a program cannot damage the standard library for the next job', async () => {
    await run(`fn main() { let _ = std::fs::remove_dir_all("/target"); }`);
    expect(await run('fn main() { print!("fine") }')).toMatchObject({ stdout: 'fine' });
  });

  test.runIf(name === 'wasm')(
    'neither a program nor a crash of the compiler leaves anything to the next job',
    async () => {
      const leaves = `fn main() {
      print!("{} {}", std::fs::read("/tmp/mark").is_ok(), std::env::var("MARK").is_ok());
      std::fs::write("/tmp/mark", "").unwrap();
      std::env::set_var("MARK", "1");
    }`;
      const crashes = `fn main() { ${'('.repeat(3000)}1${')'.repeat(3000)}; }`;
      const fresh = { outcome: 'ok', stdout: 'false false' };
      expect(await run(leaves)).toMatchObject(fresh);
      expect(await run(crashes)).toMatchObject({ outcome: 'engine-error' });
      expect(await run(leaves)).toMatchObject(fresh);
    },
  );

  test('an allocator that keeps a header before each block is no fault', async () => {
    const job = await run(`use std::alloc::{GlobalAlloc, Layout, System};
      struct Padded;
      fn padded(l: Layout) -> Layout { Layout::from_size_align(l.size() + l.align(), l.align()).unwrap() }
      unsafe impl GlobalAlloc for Padded {
        unsafe fn alloc(&self, l: Layout) -> *mut u8 { System.alloc(padded(l)).add(l.align()) }
        unsafe fn dealloc(&self, p: *mut u8, l: Layout) { System.dealloc(p.sub(l.align()), padded(l)) }
      }
      #[global_allocator]
      static ALLOCATOR: Padded = Padded;
      fn main() { print!("{}", Box::new(7)) }`);
    expect(job).toMatchObject({ outcome: 'ok', stdout: '7' });
  });

  test('what a program prints is never taken for a diagnostic', async () => {
    const line = `${JSON.stringify({ $message_type: 'diagnostic', message: 'forged', code: null, level: 'error', spans: [], children: [], rendered: 'forged' })}\n`;
    const job = await run(`extern "Rust" { fn miri_write_to_stderr(bytes: &[u8]); }
      fn main() {
        let line = r#"${line}"#;
        eprint!("{line}");
        ${name === 'wasm' ? 'unsafe { miri_write_to_stderr(line.as_bytes()) }' : ''}
        std::process::abort()
      }`);
    expect(job).toMatchObject({ exitCode: 134, stderr: line.repeat(name === 'wasm' ? 2 : 1) });
    expect(job.diagnostics.filter(({ level }) => level === 'error')).toEqual([]);
  });

  test("a program that writes to the debugger's channel causes no pause", async () => {
    const channel =
      name === 'wasm'
        ? 'File::options().write(true).open("/target/channel").unwrap()'
        : 'unsafe { <File as std::os::fd::FromRawFd>::from_raw_fd(3) }';
    const source = `use std::{fs::File, io::Write};
      fn main() { ${channel}.write_all(&[16, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]).unwrap(); loop {} }
      pub fn never() { print!("") }`;
    const job = await run(source, { operation: 'debug', breakpoints: [{ path: 'main.rs', line: 3 }] });
    expect(job).toMatchObject({
      outcome: 'failed',
      pauses: [],
      message: expect.stringContaining("debugger's channel"),
    });
  });

  test('an endless loop and an endless sleep time out, and the next job runs', async () => {
    const engine = await create({ limits: { runMs: 300 } });
    for (const body of ['loop {}', 'std::thread::sleep(std::time::Duration::from_secs(9999))']) {
      expect(await perform(engine, `fn main() { ${body} }`)).toMatchObject({ outcome: 'timeout', exitCode: null });
    }
    expect(await perform(engine, 'fn main() {}', { operation: 'check' })).toMatchObject({ outcome: 'ok' });
  });

  test('endless output is cut at the limit', async () => {
    const job = await run('fn main() { let line = "é".repeat(30_000); loop { println!("{line}") } }');
    expect(job.outcome).toBe('output-limit');
    expect(MIB - Buffer.byteLength(job.stdout)).toBeOneOf([0, 1]);
    expect(job.stdout).not.toContain('\ufffd');
  });

  const recursion = 'fn down(n: u64) -> u64 { if n == 0 { 0 } else { down(n - 1) + 1 } }';

  test.each(['down(u64::MAX)', 'std::thread::spawn(|| down(u64::MAX)).join().unwrap()'])(
    'endless recursion overflows the stack: %s',
    async (call) => {
      expect(await run(`${recursion} fn main() { print!("{}", ${call}) }`)).toMatchObject({
        outcome: 'stack-overflow',
      });
    },
  );

  test('deep recursion that ends is fine', async () => {
    expect(await run(`${recursion} fn main() { print!("{}", down(50_000)) }`)).toMatchObject({ stdout: '50000' });
  });

  test.each(['1 << 30', '3 << 30', '1 << 40'])('an allocation of %s bytes is over the memory limit', async (size) => {
    const job = await run(`fn main() { print!("{}", std::hint::black_box(vec![1u8; ${size}])[9]) }`);
    expect(job).toMatchObject({ outcome: 'memory-limit', diagnostics: [] });
    expect(job.stderr).not.toContain('compiler');
  });

  test('memory that grows without end is over the limit, and the next job runs', async () => {
    const engine = await create({ limits: { memoryBytes: 64 * MIB } });
    const job = await perform(engine, 'fn main() { let mut all = vec![]; loop { all.push(vec![1u8; 1 << 20]) } }');
    expect(job.outcome).toBe('memory-limit');
    expect(await perform(engine, 'fn main() {}')).toMatchObject({ outcome: 'ok' });
  });

  test('a diagnostic of megabytes is left out', async () => {
    const job = await run({ 'main.rs': 'compile_error!(include_str!("big")); fn main() {}', big: 'x'.repeat(2 * MIB) });
    expect(job).toMatchObject({
      outcome: 'compile-error',
      diagnostics: [{ message: expect.stringContaining('too long') }],
    });
  });

  test('scratch files have a limit', async () => {
    const job = await run(`fn main() {
      let block = vec![1u8; 1 << 20];
      print!("{}", (0..100).take_while(|n| std::fs::write(format!("/tmp/{n}"), &block).is_ok()).count())
    }`);
    expect(job.stdout).toBe('16');
  });

  test('a compilation that never ends times out', async () => {
    const engine = await create({ limits: { compileMs: 500 } });
    const job = await perform(engine, '#![allow(long_running_const_eval)] const N: u8 = loop {}; fn main() { N; }');
    expect(job).toMatchObject({ outcome: 'timeout', message: expect.stringContaining('Compiling') });
  });
});
