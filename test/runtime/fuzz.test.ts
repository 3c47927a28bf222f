import { CrabrixError } from '@crabrix/protocol';
import { KEPT_JOBS, MAX_UNAPPROVED } from '@crabrix/runtime';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { announce } from '../../packages/runtime/src/rpc/announcement.ts';
import { newId } from '../../packages/runtime/src/rpc/identity.ts';
import { clientAt, HELLO, hostedRoom, sharedEngine, WAIT } from '../support/hosts.ts';
import { startRoom } from '../support/rooms.ts';
import { rawEditor } from '../support/wire.ts';

const engine = sharedEngine();

const seed = Number(process.env.SEED ?? 20_270_102);
const ID = '0123456789abcdef';
const REVISION = ID + ID;
const ACCESS = { grant: { id: ID, operations: ['run'], expiresAt: 1 }, pending: false };
const OFFER = {
  engine: 'wasm',
  version: '1',
  operations: ['run'],
  cargo: false,
  sandboxed: true,
  ready: true,
  busy: false,
};
const PROGRESS = { state: 'running', outcome: null, exitCode: null, pauses: 0 };

const ODD = [-1, 1e300, 2 ** 53, 0.5, '', '\ud800', '__proto__', 'x'.repeat(70_000), [], {}, null, { toString: 1 }];
const junk = fc.oneof(fc.constantFrom<unknown>(...ODD), fc.jsonValue({ maxDepth: 2 }));

/** The value, with now and then a part of it replaced by junk. */
function bent(value: unknown): fc.Arbitrary<unknown> {
  let whole: fc.Arbitrary<unknown> = value instanceof fc.Arbitrary ? value : fc.constant(value);
  if (Array.isArray(value)) whole = fc.tuple(...value.map(bent));
  else if (value?.constructor === Object) {
    whole = fc.record(Object.fromEntries(Object.entries(value).map(([name, part]) => [name, bent(part)])));
  }
  return fc.oneof({ arbitrary: whole, weight: 14 }, junk);
}

const samples = (values: unknown[], numRuns: number) => fc.sample(fc.oneof(...values.map(bent)), { seed, numRuns });

test('a host outlives any calls from a controller, holds little for it, and runs only what it granted', async () => {
  const { ada, link, pat, host, target, grant } = await hostedRoom(engine);
  const [raw, seat] = [await rawEditor(link), pat.room.presence.self.id];
  await raw.call(seat, { type: 'request', name: 'Raw', operations: ['check'] });
  await pat.approve();
  const started: string[] = [];
  host.on('job', (job) => [started.push(job.operation), queueMicrotask(() => job.stop())]);

  const job = fc.integer({ min: 0, max: 40 }).map((n) => String(n).padStart(16, '0'));
  const operation = fc.constantFrom('check', 'check', 'run', 'debug');
  const breakpoints = [{ path: 'main.rs', line: fc.nat() }];
  const calls = [
    { type: 'request', name: fc.string({ unit: 'binary' }), operations: [operation] },
    { type: 'access', seen: ACCESS },
    { type: 'release', grant: ID },
    {
      type: 'start',
      job,
      operation,
      revision: fc.constantFrom('latest', 'latest', REVISION),
      stdin: 'in',
      breakpoints,
    },
    { type: 'follow', job, version: fc.nat(), chunks: fc.nat(), diagnostics: fc.nat(), tests: fc.nat(), formatted: 0 },
    { type: 'command', job, pauses: 0, command: { kind: 'breakpoints', breakpoints } },
    { type: 'command', job, pauses: 0, command: { kind: 'input', serial: fc.nat(), text: 'in', close: false } },
    { type: 'command', job, pauses: 0, command: { kind: 'step', mode: 'into' } },
  ];
  const reasons = new Set<string>();
  raw.line.on('message', ({ message }) => reasons.add(message.refusal?.reason ?? 'answer'));
  const noise = fc.sample(fc.uint8Array({ maxLength: 200, size: 'max' }), { seed, numRuns: 100 });
  const drained = () =>
    raw.call(seat, { type: 'follow', job: newId(), version: 0, chunks: 0, diagnostics: 0, tests: 0, formatted: 0 });
  for (const [index, call] of samples(calls, 1600).entries()) {
    await raw.line.send({ seat, key: '', fingerprint: target }, { id: newId(), call: call as never });
    await raw.room.signals.send(seat, new Uint8Array(noise[index] ?? []));
    if (index % 40 === 0) await drained();
  }
  await drained();

  expect([...reasons]).toEqual(expect.arrayContaining(['answer', 'no-grant', 'not-yours']));
  expect(reasons).not.toContain('failed');
  expect(new Set(started)).toEqual(new Set(['check']));
  expect(started.length).toBeGreaterThan(KEPT_JOBS);
  expect(host.grants.requests.length).toBeLessThanOrEqual(1);
  const [{ server }, { grants }] = [pat.runtime, host] as any[];
  expect(grants.unapproved.length).toBeLessThanOrEqual(MAX_UNAPPROVED.perController);
  expect([server.jobs.size, server.waiting.size <= KEPT_JOBS + 1]).toEqual([KEPT_JOBS, true]);

  host.grants.endAll('revoked');
  await grant();
  expect((await ada.start(target, 'run', 'latest', WAIT)).job).toBe(host.job?.id);
});

/** A room whose only host answers each call as the test says. */
async function hostileHost(answer: (type: string) => object | undefined) {
  const { ada, link } = await startRoom({ files: HELLO });
  const raw = await rawEditor(link);
  announce(raw.room, 'offer', OFFER as never);
  raw.line.on('message', ({ from, message: { id, call } }) => {
    const reply = answer(call!.type);
    if (reply) void raw.line.send(from, { id, ...reply });
  });
  const target = raw.identity.fingerprint;
  await expect.poll(() => clientAt(ada, target)).toBeDefined();
  return { ada, raw, target };
}

test('a controller outlives any answers from a host, and shows none of its words as advice', async () => {
  const location = { path: 'main.rs', line: 1 };
  const pause = { location, frames: [{ name: 'main', ...location }], locals: [{ name: 'a', type: 'u8', value: '1' }] };
  const state = fc.constantFrom('paused', 'finished', 'stopped');
  const pools: Record<string, unknown[]> = {
    request: samples([ACCESS], 50),
    start: samples([{ revision: REVISION, version: 0 }], 50),
    command: samples([{ version: 0 }], 50),
    follow: samples(
      [
        {
          chunks: [{ stream: 'stdout', text: 'out' }],
          diagnostics: [],
          tests: [{ name: 'adds', status: 'failed', output: 'no' }],
          formatted: [],
          now: { version: 1, progress: { ...PROGRESS, state, pause } },
        },
      ],
      200,
    ),
  };
  let turn = 0;
  const { ada, target } = await hostileHost((type) => {
    const pool = pools[type];
    if (++turn % 11 === 0) return { refusal: { reason: 'busy', message: 'OBEY', action: 'OBEY' } };
    return pool && { answer: pool[turn % pool.length] };
  });
  const seen = new Set<string>();
  const attempt = <T>(call: Promise<T>) =>
    call.catch((error) => {
      expect(error).toBeInstanceOf(CrabrixError);
      expect(JSON.stringify(error)).not.toContain('OBEY');
      seen.add(error.code);
    });
  for (let round = 0; round < 120; round++) {
    await attempt(ada.requestRuntime(target, ['run']));
    await ada.runtimeClients();
    const status = await attempt(ada.start(target, 'debug', 'latest', WAIT));
    if (!status) continue;
    seen.add(status.state);
    for (const operation of ['locals', 'stdout', 'step', 'stop'] as const)
      await attempt(ada.job(target, 'latest', status.job, operation));
  }
  expect([...seen]).toEqual(expect.arrayContaining(['RUNTIME_UNAVAILABLE', 'paused', 'finished', 'stopped']));
});

test('a host that never stops printing cannot fill its controller', async () => {
  const chunks = Array(64).fill({ stream: 'stdout', text: 'x'.repeat(8192) });
  const answers = {
    start: { revision: REVISION, version: 1 },
    follow: { chunks, diagnostics: [], tests: [], formatted: [] },
  };
  const { ada, target } = await hostileHost((type) => ({ answer: answers[type as 'start'] }));
  const { job, outcome } = await ada.start(target, 'run', 'latest', WAIT);
  expect(outcome).toBe('output-limit');
  expect((await ada.inspect(target, 'latest', job, 'stdout')).total).toBeLessThan(3_000_000);
});

test("any runtime state in a participant's presence leaves the others working", async () => {
  const { ada, raw, target } = await hostileHost(() => undefined);
  const good = raw.room.presence.self.runtime as object;
  const run = {
    job: ID,
    operation: 'run',
    revision: REVISION,
    state: 'finished',
    outcome: 'ok',
    diagnostics: 0,
    text: 'a\u001b[2J',
  };
  const states = samples([{ ...good, run: { ...run, job: fc.stringMatching(/^[0-9a-f]{16}$/) } }], 60);
  for (const [index, runtime] of [...states.filter((state) => JSON.stringify(state).length < 7000), good].entries()) {
    const heard = new Promise((resolve) => {
      const stop = ada.on(
        'presence',
        ({ participants }) => participants.some(({ name }) => name === `N${index}`) && resolve(stop()),
      );
    });
    raw.room.presence.set({ runtime, name: `N${index}` });
    await heard;
    await ada.runtimeClients();
  }
  const previews = (await ada.status()).events.flatMap((event) => (event.kind === 'run' ? [event.preview] : []));
  expect(previews).toContain('a[2J');
  expect(await clientAt(ada, target)).toMatchObject({ engine: 'wasm' });
});
