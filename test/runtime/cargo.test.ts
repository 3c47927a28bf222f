import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeCargo, manifest, program } from '../engine/cargo/projects.ts';
import { clientAt, holdNextJob, hostedRoom, hosting, WAIT } from '../support/hosts.ts';
import { mcpClient, scratchFolder } from '../support/processes.ts';
import { failure, joined, newClient, startRoom } from '../support/rooms.ts';

/** The source of a published crate. */
function published(name: string, version: string): Record<string, string> {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, 'src'));
  writeFileSync(join(cwd, 'src/lib.rs'), '');
  writeFileSync(join(cwd, 'Cargo.toml'), manifest(`[dependencies]\n${name} = "=${version}"`));
  execFileSync('cargo', ['vendor', '-q', '--respect-source-config'], { cwd });
  const paths = readdirSync(join(cwd, 'vendor', name), { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(
    paths
      .filter((path) => /\.(rs|md|toml)$/.test(path))
      .map((path) => [path, readFileSync(join(cwd, 'vendor', name, path), 'utf8')]),
  );
}

describeCargo('Cargo, through a room', ({ home, engine }) => {
  const builds = () => (existsSync(join(home, 'builds')) ? readdirSync(join(home, 'builds')) : []);
  const agent = () => mcpClient(['--allow-run'], { env: { ...process.env, CRABRIX_HOME: home } });

  test("formatting is its caller's own commit, keeps an edit made meanwhile, and the build goes with the room", async () => {
    const source = 'fn main(){one();}\n\n// Unchanged.\n// Unchanged too.\n\nfn one() {}\n';
    const { ada, link, target, grant, revision, statusOf } = await hostedRoom(engine(), {
      'Cargo.toml': manifest(),
      'src/main.rs': source,
    });
    const bo = await joined(link);
    await grant();
    const release = holdNextJob(engine());
    const { job } = await ada.start(target, 'format', revision);
    await bo.apply({
      expectedRevision: revision,
      changes: [{ path: 'src/main.rs', edits: [{ oldText: 'fn one() {}', newText: 'fn one() {} // Bo' }] }],
    });
    release();
    const status = await statusOf(job);
    expect(status).toMatchObject({ outcome: 'ok', formatted: ['src/main.rs'] });
    expect(await bo.read('src/main.rs')).toMatchObject({
      revision: status.revision,
      text: 'fn main() {\n    one();\n}\n\n// Unchanged.\n// Unchanged too.\n\nfn one() {} // Bo\n',
    });
    expect((await bo.status()).events).toContainEqual(expect.objectContaining({ kind: 'edit', by: 'Ada' }));

    const viewer = newClient({ allowRun: true });
    await viewer.connect((await ada.share('view')).link);
    expect((await failure(viewer.start('self', 'format', 'latest'))).code).toBe('READ_ONLY');
    expect(builds()).toHaveLength(1);
    await ada.endRoom();
    await expect.poll(builds).toEqual([]);
  });

  test("a program on someone's machine is typed to, prompt by prompt", async () => {
    const echo = program(
      'println!("Name?"); for line in std::io::stdin().lines() { println!("Hi {}", line.unwrap()) }',
    );
    const { ada, target, grant } = await hostedRoom(engine(), echo);
    await grant();
    const { job, interactive } = await ada.start(target, 'run', 'latest', { interactive: true, ...WAIT });
    expect([interactive, (await ada.inspect(target, 'latest', job, 'stdout', WAIT)).text]).toEqual([true, 'Name?\n']);
    const type = (options: object) => ada.control(target, 'latest', job, 'input', { ...options, ...WAIT });
    expect(await type({ text: 'Ada\n' })).toMatchObject({ state: 'running', stdout: 'Name?\nHi Ada\n' });
    expect(await type({ text: 'Bo\n', close: true })).toMatchObject({
      outcome: 'ok',
      stdout: 'Name?\nHi Ada\nHi Bo\n',
    });
    expect((await failure(type({ text: 'Cy\n' }))).code).toBe('INVALID_ARGUMENT');
    expect((await failure(ada.start(target, 'run', 'latest', { bin: '--config=x' }))).message).toContain(
      'bin is a name',
    );
  });

  test('a large room with no entry is fetched for its job, byte for byte, and its results stay small', async () => {
    const padding = Array.from({ length: 500 }, (_, n) => [`data/${n}.txt`, `${n}\n`.repeat(100)]);
    const { link } = await startRoom({
      files: {
        ...Object.fromEntries(padding),
        'Cargo.toml': manifest(),
        'tests/bytes.rs': `#[test] fn reads() { assert_eq!(include_bytes!("../blob"), &[0, 255]); assert_eq!(include_str!("../dos"), "a\\r\\n") }
          #[test] fn runs() { assert!(std::process::Command::new("./script").status().unwrap().success()) }`,
        'src/lib.rs': '',
        blob: { data: Uint8Array.of(0, 255) },
        dos: { data: new TextEncoder().encode('a\r\n') },
        script: { data: new TextEncoder().encode('#!/bin/sh\n'), executable: true },
      },
    });
    const { call, reply } = await agent();
    await call('connect', { link });
    expect(JSON.stringify(await reply('runtime_clients')).length).toBeLessThan(2500);
    const status = await call('runtime_start', { target: 'self', operation: 'test', sourceRevision: 'latest' });
    expect(status).toMatchObject({ outcome: 'ok', tests: { passed: 2, failed: 0, ignored: 0, failures: [] } });
  });

  test('a pause fits however small a message must be, and continuing with no breakpoints clears them', async () => {
    const locals = Array.from({ length: 30 }, (_, n) => `let v${n} = "x".repeat(900);`).join(' ');
    const files = {
      'main.rs': `#![allow(unused)]\nfn main() { ${locals}\n  for n in 0..3 {\n    print!("{n}");\n  }\n}\n`,
    };
    const { ada, link } = await startRoom({ files }, { limits: { maxSignalBytes: 8192 } });
    const { target, approve, host } = await hosting(link, engine());
    await expect.poll(() => clientAt(ada, target)).toBeDefined();
    await Promise.all([ada.requestRuntime(target, ['debug'], WAIT), approve()]);
    const debug = () => ada.start(target, 'debug', 'latest', { breakpoints: [{ path: 'main.rs', line: 4 }], ...WAIT });
    const paused = await debug();
    expect([paused.state, paused.locals?.[0]?.name]).toEqual(['paused', 'v0']);
    await ada.control(target, 'latest', paused.job, 'stop');
    expect(host.busy).toBe(false);
    const { job } = await debug();
    expect(await ada.control(target, 'latest', job, 'continue', { breakpoints: [], ...WAIT })).toMatchObject({
      outcome: 'ok',
      stdout: '012',
    });
  });

  test('through MCP, a one-line bug in a published crate is found, fixed and confirmed in 6 calls and 8 KB', async () => {
    const files = published('semver', '1.0.23');
    const [right, wrong] = ['return ver.minor > minor;', 'return minor > ver.minor;'];
    expect(files['src/eval.rs']).toContain(right);
    const { link } = await startRoom({
      files: { ...files, 'src/eval.rs': files['src/eval.rs']!.replace(right, wrong) },
    });
    const { reply } = await agent();
    const sizes: number[] = [];
    const call = async (tool: string, input: object) => {
      const { content, structuredContent } = await reply(tool, input);
      sizes.push(Math.max(Buffer.byteLength(content[0].text), Buffer.byteLength(JSON.stringify(structuredContent))));
      return structuredContent;
    };
    const tested = async (sourceRevision: string) => {
      let status = await call('runtime_start', { target: 'self', operation: 'test', sourceRevision });
      // A slow machine needs more than one wait, which says nothing about the tools.
      while (!status.outcome) {
        sizes.pop();
        status = await call('runtime_inspect', { job: status.job, operation: 'status' });
      }
      return status;
    };
    const { revision } = await call('connect', { link });
    const { tests } = await tested(revision);
    expect(tests.failures).toContainEqual(expect.objectContaining({ path: 'tests/test_version_req.rs' }));
    const { matches } = await call('search', { pattern: 'fn matches_greater', context: 10 });
    const changes = [{ path: matches[0].path, edits: [{ oldText: wrong, newText: right }] }];
    const fixed = await call('apply_changes', { expectedRevision: revision, changes });
    expect(await tested(fixed.revision)).toMatchObject({
      outcome: 'ok',
      tests: { passed: tests.passed + tests.failed },
    });
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(8000);
  }, 180_000);
});
