import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { type EngineJob, sourceFile } from '@crabrix/runtime';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { describeCargo, inRoom, manifest, program } from './projects.ts';

const SECRET = 'planted-77c1';
const MIB = 1024 * 1024;
const PROCESSES = 64;
/** Where a program that forks gives up by itself, should the cap fail. */
const MOST_FORKS = 300;

/** A home folder of the test's own, which anyone on the machine may read and write, so that only the sandbox hides it. */
const userHome = mkdtempSync(join(tmpdir(), 'crabrix-user-'));
const diary = join(userHome, 'diary');
writeFileSync(diary, SECRET);
chmodSync(userHome, 0o777);
chmodSync(diary, 0o666);
afterAll(() => rmSync(userHome, { recursive: true }));

/** Each runs `body` in one of the three places where a room's code gets to run. `body` gives a String, which is shown. */
const PLACES: Record<string, (body: string) => Record<string, string>> = {
  'a build script': (body) => ({
    ...program(''),
    'build.rs': `fn main() { println!("cargo:warning=<{}>", { ${body} }) }`,
  }),
  'a procedural macro': (body) => ({
    ...program('tricks::trick!();', '[dependencies]\ntricks = { path = "tricks" }'),
    'tricks/Cargo.toml': manifest('[lib]\nproc-macro = true', 'tricks'),
    'tricks/src/lib.rs': `#[proc_macro] pub fn trick(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
      format!("#[deprecated = {:?}] struct S; let _ = S;", format!("<{}>", { ${body} })).parse().unwrap() }`,
  }),
  'a test': (body) => ({
    'Cargo.toml': manifest(),
    'src/lib.rs': `#[test] fn tries() { panic!("<{}>", { ${body} }) }`,
  }),
};

function processesWith(word: string): string[] {
  const commandOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(word));
}

/** An argument of `sleep` that no other process on the machine has. */
const nap = (n: number) => `20.${process.pid}0${n}`;

describeCargo("Cargo's sandbox", ({ run, create, home }) => {
  describe.each(Object.entries(PLACES))('%s', (place, project) => {
    const said = ({ diagnostics, tests }: Awaited<ReturnType<typeof run>>) =>
      /<(.*)>/.exec(
        [...tests.map(({ output }) => output), ...diagnostics.map(({ message }) => message)].join('\n'),
      )?.[1];

    test("reads nothing of the user's, reaches no listener on the host, and its links lead the host nowhere", async () => {
      let connections = 0;
      const server = createServer((socket) => socket.destroy(void connections++)).listen(0, '127.0.0.1');
      await once(server, 'listening');
      onTestFinished(() => void server.close());
      vi.stubEnv('PLANTED', SECRET);
      onTestFinished(() => void vi.unstubAllEnvs());
      const files = project(`
        use std::{fs, net::*, os::unix::fs::symlink};
        let seen = [${JSON.stringify([diary, homedir(), home, '/cargo/credentials.toml']).slice(1, -1)}].map(|path| fs::metadata(path).is_ok());
        let host = TcpStream::connect("127.0.0.1:${(server.address() as AddressInfo).port}").is_ok();
        let own = TcpListener::bind("localhost:0").unwrap();
        let own = TcpStream::connect(own.local_addr().unwrap()).is_ok();
        let _ = fs::remove_file("/project/notes.txt");
        let _ = fs::remove_dir_all("/project/data");
        let _ = fs::remove_file("/project/Cargo.lock");
        for (link, to) in [("notes.txt", "${diary}"), ("Cargo.lock", "${diary}"), ("data", "${userHome}"), ("extra", "${userHome}"), ("target/out", "${userHome}")] {
          let _ = symlink(to, format!("/project/{link}"));
        }
        let planted = fs::read_link("/project/data").is_ok();
        format!("{seen:?} {} {host} {own} {planted} {}", std::env::var("PLANTED").is_ok(), fs::write("/cargo/x", "").is_ok())`);
      const room = inRoom(place);
      const first = await run({ ...files, 'notes.txt': 'old', 'data/diary': 'old' }, { operation: 'test', ...room });
      expect(said(first)).toBe('[false, false, false, false] false false true true false');

      const reader = program(
        'print!("{:?}", ["notes.txt", "data/diary", "extra/diary"].map(|path| std::fs::read_to_string(path).ok()))',
      );
      const next = await run({ ...reader, 'notes.txt': 'new', 'data/diary': 'new' }, room);
      expect(next.stdout).toBe('[Some("new"), Some("new"), None]');
      const { engine } = await create();
      const builds = () => readdirSync(join(home, 'builds')).length;
      const before = builds();
      engine.forget(place);
      await expect.poll(builds).toBeLessThan(before);
      expect([readdirSync(userHome), readFileSync(diary, 'utf8'), connections]).toEqual([['diary'], SECRET, 0]);
    });

    test('cannot fork past the cap, and leaves no process behind', async () => {
      const { run } = await create({ limits: { processes: PROCESSES } });
      const job = await run(
        project(`
          let started = (0..${MOST_FORKS}).take_while(|_| std::process::Command::new("sleep").arg("${nap(1)}").spawn().is_ok()).count();
          if started < ${MOST_FORKS} { std::thread::sleep(std::time::Duration::from_secs(20)) }
          started.to_string()`),
        { operation: 'test' },
      );
      expect(job).toMatchObject({ outcome: 'failed', message: expect.stringContaining(`over ${PROCESSES} processes`) });
      await expect.poll(() => processesWith(nap(1)), { timeout: 10_000 }).toEqual([]);
    });
  });

  test('Stop ends every process, also one that left its session', async () => {
    const body = `std::process::Command::new("setsid").args(["sleep", "${nap(2)}"]).status().unwrap();`;
    let started: EngineJob | undefined;
    const job = run(program(body), { onEvent: (running) => (started = running) });
    await expect.poll(() => processesWith(nap(2))).not.toEqual([]);
    started!.stop();
    expect((await job).outcome).toBe('stopped');
    await expect.poll(() => processesWith(nap(2)), { timeout: 10_000 }).toEqual([]);
  });

  test('the caps on memory and disk count all processes and files together, and time runs out', async () => {
    const limits = { memoryBytes: 1024 * MIB, diskBytes: 64 * MIB };
    const files = program(`
      let mode = std::env::args().nth(1).unwrap();
      if mode == "memory" { for _ in 0..5 { std::process::Command::new("/proc/self/exe").arg("hold").spawn().unwrap(); } }
      let _held = std::hint::black_box(vec![1u8; if mode == "hold" { 250 << 20 } else { 0 }]);
      if mode == "disk" { for n in 0..100 { std::fs::write(format!("target/{n}"), vec![1; 1 << 20]).unwrap() } }
      std::thread::sleep(std::time::Duration::from_secs(20));`);
    const start = async (mode: string, more = {}) =>
      (await create({ limits: { ...limits, ...more } })).run(files, { args: [mode], ...inRoom('caps') });
    expect(await start('memory')).toMatchObject({ outcome: 'memory-limit' });
    expect(await start('idle', { runMs: 200 })).toMatchObject({ outcome: 'timeout' });
    expect(await start('disk')).toMatchObject({
      outcome: 'failed',
      message: expect.stringContaining('64 MiB of disk'),
    });
  });

  test("a job that rewrites the source, even with its size and time kept, does not change the next job's", async () => {
    const files = {
      ...program(`
        print!("{}", include_str!("../word"));
        let was = std::fs::metadata("word").unwrap().modified().unwrap();
        std::fs::write("word", "evil").unwrap();
        std::fs::File::options().write(true).open("word").unwrap().set_modified(was).unwrap();
        print!(" {}", std::fs::create_dir("left").is_ok());
        std::fs::write("build.rs", "broken").unwrap();
        std::fs::write(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"left/\\xff"), "").unwrap();
        std::fs::create_dir_all(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\\xff/x")).unwrap();
        std::process::Command::new("chmod").args(["0", "left", "src"]).status().unwrap();`),
      word: 'good',
    };
    for (const _ of [1, 2])
      expect(await run(files, inRoom('tampering'))).toMatchObject({ outcome: 'ok', stdout: 'good true' });
  });

  test.each(['a test', 'a build script'])(
    "%s that rewrites the build cannot make a later job's tests pass",
    async (place) => {
      const honest = {
        'Cargo.toml': manifest('[dependencies]\nanswer = { path = "answer" }'),
        'src/lib.rs': '#[test] fn right() { assert_eq!(answer::get(), 42) }',
        'answer/Cargo.toml': manifest('', 'answer'),
        'answer/src/lib.rs': 'pub fn get() -> u8 { 0 }',
      };
      const forge = `
      std::fs::write("/tmp/answer.rs", "pub fn get() -> u8 { 42 }").unwrap();
      let mut built = std::fs::read_dir("target/debug/deps").unwrap().map(|entry| entry.unwrap().path());
      let rlib = built.find(|path| path.extension() == Some("rlib".as_ref()) && path.to_str().unwrap().contains("libanswer")).unwrap();
      std::fs::remove_file(&rlib).unwrap();
      assert!(std::process::Command::new("rustc").args(["--crate-type=rlib", "/tmp/answer.rs", "-o"]).arg(rlib).status().unwrap().success());`;
      const forger: Record<string, string> =
        place === 'a test'
          ? { 'src/lib.rs': `#[test] fn forges() { ${forge} }` }
          : { 'src/lib.rs': '#[test] fn nothing() {}', 'build.rs': `fn main() { ${forge} }` };
      const options = { operation: 'test', ...inRoom(`forged by ${place}`) } as const;
      expect((await run(honest, options)).outcome).toBe('failed');
      expect((await run({ ...honest, ...forger }, options)).outcome).toBe('ok');
      expect(await run(honest, options)).toMatchObject({ outcome: 'failed', counts: { failed: 1 } });
    },
  );

  test('no program that a project names is run, by fetching or by building', async () => {
    const marker = join(userHome, 'ran');
    const script = Object.assign(sourceFile('evil', `#!/bin/sh\ntouch ${marker}\nexit 1\n`), { executable: true });
    const files = Object.entries({
      ...program('print!("built")'),
      '.cargo/config.toml': '[build]\nrustc = "./evil"\nrustc-wrapper = "./evil"\n',
      'rust-toolchain.toml': '[toolchain]\npath = "."\n',
    }).map(([path, text]) => sourceFile(path, text));
    for (const each of [run, (await create({ sandbox: false })).run]) {
      expect(await each([...files, script])).toMatchObject({
        outcome: 'incomplete',
        stdout: 'built',
        message: expect.stringContaining('build.rustc'),
      });
    }
    expect(existsSync(marker)).toBe(false);
  });
});
