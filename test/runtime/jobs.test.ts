import { createWasmEngine, DEFAULT_JOB_LIMITS } from '@crabrix/engine/node';
import { Previews } from '@crabrix/runtime';
import { describe, expect, test } from 'vitest';
import { LazyEngine } from '../../packages/engine/src/engine.ts';
import {
  CART,
  clientAt,
  device,
  ENDLESS,
  HELLO,
  hostedRoom,
  hosting,
  main,
  sharedEngine,
  WAIT,
} from '../support/hosts.ts';
import { failure, joined, typist } from '../support/rooms.ts';

const engine = sharedEngine();

const AT_SUM = { breakpoints: [{ path: 'cart.rs', line: 5 }], ...WAIT };

test('an agent asks, the person approves, and the agent tests and then debugs in a second file', async () => {
  const { ada, pat, host, target, revision } = await hostedRoom(engine, CART);
  const { controller, clients, source } = await ada.runtimeClients();
  expect(source).toEqual({ revision, paths: ['cart.rs', 'main.rs'] });
  expect(clients).toMatchObject([
    { fingerprint: target, name: 'Pat', engine: 'wasm', ready: true, busy: false, grant: null },
  ]);

  expect((await ada.requestRuntime(target, ['debug', 'test'])).state).toBe('pending');
  expect(host.grants.requests).toMatchObject([
    { name: 'Ada', controller: { fingerprint: controller }, operations: ['test', 'debug'] },
  ]);
  await pat.approve();
  const { grant } = await ada.requestRuntime(target, ['debug', 'test'], WAIT);
  expect(Date.parse(grant!.expiresAt!) - pat.room.now()).toBeLessThanOrEqual(600_000);

  const tested = await ada.start(target, 'test', revision, WAIT);
  expect(tested).toMatchObject({ state: 'finished', outcome: 'ok', exitCode: 0, sourceRevision: revision });
  expect(tested.stdout).toContain('1 passed');

  const { job, location, locals } = await ada.start(target, 'debug', revision, AT_SUM);
  expect(location).toEqual({ path: 'cart.rs', line: 5 });
  expect(locals?.find(({ name }) => name === 'cart')?.value).toMatch(/"Ada".*3,\s*4/s);
  const stepped = await ada.control(target, revision, job, 'step', WAIT);
  expect(stepped.location?.line).toBe(6);
  expect((await ada.inspect(target, revision, job, 'locals')).locals).toContainEqual({
    name: 'sum',
    type: 'u32',
    value: '7',
  });
  const breakpoints = [{ path: './main.rs', line: 5 }];
  expect((await ada.job(target, revision, job, 'continue', { breakpoints, ...WAIT })).location).toEqual({
    path: 'main.rs',
    line: 5,
  });
  expect(await ada.control(target, revision, job, 'continue', WAIT)).toMatchObject({
    outcome: 'ok',
    stdout: 'total 10\n',
  });
});

describe('a start', () => {
  test('can be followed by a loop that asks without waiting', async () => {
    const { ada, target, grant } = await hostedRoom(engine);
    await grant();
    let status = await ada.start(target, 'run', 'latest');
    while (!status.outcome) status = await ada.inspect(target, 'latest', status.job, 'status');
    expect(status).toMatchObject({ outcome: 'ok', stdout: 'hello\n' });
  });

  test('is no result, and its job keeps its revision while the grant outlives an edit', async () => {
    const { ada, target, grant, revision, statusOf } = await hostedRoom(engine);
    await grant();
    const started = await ada.start(target, 'run', revision);
    expect(started).toMatchObject({ outcome: null, exitCode: null, action: expect.stringContaining('not a result') });
    const text = 'fn main() { print!("{}", std::io::read_to_string(std::io::stdin()).unwrap()); }';
    const edited = await ada.apply({ expectedRevision: revision, changes: [{ path: 'main.rs', text }] });
    expect(await statusOf(started.job)).toMatchObject({ stdout: 'hello\n', sourceRevision: revision });
    expect(await ada.start(target, 'run', 'latest', { stdin: 'grüß 🦀', ...WAIT })).toMatchObject({
      stdout: 'grüß 🦀',
      sourceRevision: edited.revision,
    });
    expect((await failure(ada.inspect(target, edited.revision, started.job, 'status'))).code).toBe('INVALID_ARGUMENT');
  });

  test('waits for a revision that the host has not received yet', async () => {
    const { ada, pat, target, grant } = await hostedRoom(engine);
    await grant();
    const bo = await typist(await ada.share().then(({ link }) => link));
    // Undoing some typing brings a revision back, so it can be named before the host has it.
    const before = (await ada.status()).revision;
    bo.type('main.rs', 0, '// new\n');
    await expect.poll(() => pat.room.view().revision).not.toBe(before);
    const heard = new Promise((resolve) => pat.room.signals.on('message', resolve));
    const starting = ada.start(target, 'run', before, WAIT);
    await heard;
    bo.room.live.type(bo.file('main.rs').id, 0, 7, '');
    expect(await starting).toMatchObject({ outcome: 'ok', sourceRevision: before });
  });

  test('is refused while another job is under way, and names that job only to its owner', async () => {
    const { ada, link, target, grant } = await hostedRoom(engine, ENDLESS);
    const bo = await joined(link);
    await grant();
    await grant(['check'], bo);
    const { job } = await ada.start(target, 'run', 'latest');
    expect(await failure(ada.start(target, 'run', 'latest'))).toMatchObject({
      code: 'RUNTIME_UNAVAILABLE',
      details: { job },
    });
    const refused = await failure(bo.start(target, 'check', 'latest'));
    expect([refused.code, JSON.stringify(refused).includes(job)]).toEqual(['RUNTIME_UNAVAILABLE', false]);
    await expect.poll(async () => (await clientAt(bo, target))?.busy).toBe(true);
    expect(await ada.control(target, 'latest', job, 'stop')).toMatchObject({ state: 'stopped', outcome: 'stopped' });
    expect((await bo.start(target, 'check', 'latest', WAIT)).outcome).toBe('ok');
    expect((await clientAt(ada, target))?.grant).not.toBeNull();
  });

  test('says what is wrong with the project, the breakpoints or the input', async () => {
    const { ada, target, grant, revision } = await hostedRoom(engine);
    await grant();
    const code = async (options: object) => (await failure(ada.start(target, 'debug', 'latest', options))).code;
    expect(await code({ breakpoints: [{ path: 'mian.rs', line: 1 }] })).toBe('FILE_NOT_FOUND');
    expect(await code({ breakpoints: [{ path: 'main.rs', line: 0 }] })).toBe('INVALID_ARGUMENT');
    expect(await code({ stdin: 'x'.repeat(65_537) })).toBe('LIMIT_EXCEEDED');
    await ada.apply({
      expectedRevision: revision,
      changes: [
        { path: 'lib.rs', text: '' },
        { path: 'main.rs', delete: true },
      ],
    });
    expect(await code({})).toBe('PROJECT_BLOCKED');
  });

  test("shows the engine's download, and stops during it", async () => {
    let report = (_: { step: 'downloading'; loaded: number; total: number }) => {};
    const loading = new LazyEngine(engine, DEFAULT_JOB_LIMITS, (given) => new Promise(() => (report = given)));
    const { ada, target, grant } = await hostedRoom(loading);
    await grant();
    const { job, state } = await ada.start(target, 'run', 'latest');
    const download = { step: 'downloading', loaded: 25, total: 100 } as const;
    report(download);
    await expect.poll(() => ada.inspect(target, 'latest', job, 'status')).toMatchObject({ state, download });
    await expect.poll(() => clientAt(ada, target)).toMatchObject({ ready: false, download });
    expect([state, (await ada.control(target, 'latest', job, 'stop')).state]).toEqual(['preparing', 'stopped']);
  });

  test('that is cancelled stops its job', async () => {
    const { ada, host, target, grant } = await hostedRoom(engine, ENDLESS);
    await grant();
    const cancel = new AbortController();
    host.on('job', () => cancel.abort(new Error('Enough.')));
    await expect(ada.start(target, 'run', 'latest', { ...WAIT, signal: cancel.signal })).rejects.toThrow('Enough.');
    await expect.poll(() => host.job?.progress.state).toBe('stopped');
  });
});

describe('a paused job', () => {
  test.each([
    ['a file', { changes: [{ path: 'notes.rs', text: '' }] }],
    ['the entry', { entryFile: 'cart.rs' }],
    ['the edition', { edition: '2024' as const }],
  ])('ends when %s changes, and the grant stays', async (_, change) => {
    const { ada, target, grant, revision, statusOf } = await hostedRoom(engine, CART);
    await grant();
    const { job } = await ada.start(target, 'debug', revision, AT_SUM);
    await ada.apply({ expectedRevision: revision, ...change });
    expect((await ada.start(target, 'check', 'latest')).job).not.toBe(job);
    await expect
      .poll(() => statusOf(job))
      .toMatchObject({ state: 'stopped', message: expect.stringContaining('source changed') });
    expect((await failure(ada.control(target, revision, job, 'step'))).code).toBe('REVISION_CONFLICT');
  });

  test('outlives a message and a new name for the room', async () => {
    const { ada, target, grant, revision } = await hostedRoom(engine, CART);
    await grant();
    const { job } = await ada.start(target, 'debug', revision, AT_SUM);
    await ada.apply({ expectedRevision: revision, name: 'Renamed', message: 'Look at this.' });
    expect((await ada.control(target, revision, job, 'step', WAIT)).location?.line).toBe(6);
  });

  test("of a person's own runs their unsaved typing, and ends when they type again", async () => {
    const { pat, host } = await hostedRoom(engine);
    await pat.setOnline(false);
    pat.type('main.rs', 12, '    let typed = 1;\n');
    const job = host.run({ operation: 'debug', breakpoints: [{ path: 'main.rs', line: 3 }] });
    await job.rest(25_000);
    expect(job.progress.pause?.locals).toMatchObject([{ name: 'typed' }]);
    pat.type('main.rs', 0, ' ');
    await expect.poll(() => job.progress.ending).toBe('source-changed');
  });
});

describe('paging', () => {
  test('gives long output whole, in pages that never split a character', async () => {
    const files = main('let line = "a🦀".repeat(1000); for n in 0..100 { println!("{n}{line}"); } eprint!("done");');
    const { ada, target, grant } = await hostedRoom(engine, files);
    await grant();
    const { job, stdout, stderr, nextCursors } = await ada.start(target, 'run', 'latest', WAIT);
    const pages = [stdout];
    for (let cursor = nextCursors.stdout ?? null; cursor !== null; ) {
      const page = await ada.inspect(target, 'latest', job, 'stdout', { cursor });
      pages.push(page.text!);
      cursor = page.nextCursor;
    }
    expect(pages.length).toBeGreaterThan(10);
    expect(pages.every((page) => page.isWellFormed())).toBe(true);
    expect(pages.join('')).toBe(Array.from({ length: 100 }, (_, n) => `${n}${'a🦀'.repeat(1000)}\n`).join(''));
    expect([stderr, nextCursors.stderr]).toEqual(['done', undefined]);
    expect((await failure(ada.inspect(target, 'latest', job, 'stderr', { cursor: 5 }))).code).toBe('INVALID_ARGUMENT');
  });

  test('gives every diagnostic once', async () => {
    const files = main(Array.from({ length: 60 }, (_, n) => `let _: u8 = "${n}";`).join('\n'));
    const { ada, target, grant } = await hostedRoom(engine, files);
    await grant();
    const { job, outcome, diagnostics, nextCursors } = await ada.start(target, 'check', 'latest', WAIT);
    expect([outcome, nextCursors.diagnostics]).toEqual(['compile-error', diagnostics.length]);
    for (let cursor = nextCursors.diagnostics ?? null; cursor !== null; ) {
      const page = await ada.inspect(target, 'latest', job, 'diagnostics', { cursor });
      diagnostics.push(...page.diagnostics!);
      cursor = page.nextCursor;
    }
    expect(diagnostics.map(({ line }) => line)).toEqual(Array.from({ length: 60 }, (_, n) => n + 2));
  });

  test('shows output while the job still runs', async () => {
    const { ada, target, grant } = await hostedRoom(engine, ENDLESS);
    await grant();
    const { job } = await ada.start(target, 'run', 'latest');
    expect(await ada.inspect(target, 'latest', job, 'stdout', WAIT)).toMatchObject({
      state: 'running',
      text: 'started\n',
      nextCursor: null,
      end: 8,
    });
    expect((await failure(ada.control(target, 'latest', job, 'step'))).code).toBe('INVALID_ARGUMENT');
  });
});

describe('previews', () => {
  const runs = async (agent: Awaited<ReturnType<typeof joined>>) =>
    (await agent.status()).events.filter(({ kind }) => kind === 'run');

  test('reach everyone else once, short and plain, and start no engine', async () => {
    const files = main('for n in 0..40 { println!("line {n}"); } println!("\\x1b[2Jend");');
    const { ada, pat, link, target, grant } = await hostedRoom(engine, files);
    const idle = createWasmEngine();
    const [viewer, other] = [await joined((await ada.share('view')).link), await hosting(link, idle, { name: 'Oz' })];
    const previews = new Previews(other.room);
    await grant();
    await ada.start(target, 'run', 'latest', WAIT);
    await expect
      .poll(() => runs(viewer))
      .toMatchObject([{ by: 'Pat', outcome: 'ok', preview: expect.stringMatching(/^line 29\n.*\n\[2Jend$/s) }]);
    await expect
      .poll(() => previews.all)
      .toMatchObject([{ by: { name: 'Pat' }, requester: { name: 'Ada' }, operation: 'run', outcome: 'ok' }]);
    await pat.setOnline(false);
    await pat.setOnline(true);
    await pat.room.say('Back.');
    await expect.poll(async () => (await viewer.status()).events.filter(({ kind }) => kind === 'join').length).toBe(2);
    expect([(await runs(viewer)).length, await runs(ada), idle.readiness.state]).toEqual([1, [], 'idle']);
  });

  test('come from a viewer too, who runs on their own device and offers nothing', async () => {
    const { ada, target } = await hostedRoom(engine, main('let x: u8 = "no";'));
    const viewer = await hosting((await ada.share('view')).link, engine, { name: 'Vi' });
    await viewer.runtime.start('self', { operation: 'run' });
    await expect
      .poll(() => runs(ada))
      .toMatchObject([
        { by: 'Vi', outcome: 'compile-error', diagnostics: 1, preview: expect.stringContaining('E0308') },
      ]);
    expect((await ada.runtimeClients()).clients.map(({ fingerprint }) => fingerprint)).toEqual([target]);
  });
});

test("a page with no engine runs its latest typing on another's host, with the streams in order", async () => {
  const { link, pat, target } = await hostedRoom(engine, HELLO);
  const phone = await device(link, { name: 'Phone' });
  await expect.poll(() => phone.runtime.controller.hosts).toHaveLength(1);
  const [verdict] = await Promise.all([phone.runtime.controller.target(target).request(['run'], WAIT), pat.approve()]);
  phone.type('main.rs', 12, 'println!("one");');
  phone.type('main.rs', 28, 'eprintln!("two");');
  const job = await phone.runtime.start(target, { operation: 'run' });
  await job.rest(25_000);
  expect([verdict, job.output.map(({ stream, text }) => `${stream} ${text}`).join('')]).toEqual([
    'granted',
    'stdout one\nstderr two\nstdout hello\n',
  ]);
});
