import { randomBytes } from '@crabrix/protocol';
import { CATCH_UP_MS, GRACE_MS, GRANT_MS, MAX_CANCELLED, REQUEST_MS } from '@crabrix/runtime';
import { describe, expect, test, vi } from 'vitest';
import { announce, announced } from '../../packages/runtime/src/rpc/announcement.ts';
import { Identity, newId } from '../../packages/runtime/src/rpc/identity.ts';
import { CART, clientAt, device, ENDLESS, HELLO, hostedRoom, hosting, sharedEngine, WAIT } from '../support/hosts.ts';
import { failure, joined, startRelay, startRoom } from '../support/rooms.ts';
import { rawEditor } from '../support/wire.ts';

const engine = sharedEngine();

const NO_ACCESS = { type: 'access', seen: { grant: null, pending: true } };
const REQUEST = { type: 'request', name: 'Raw', operations: ['run', 'debug'] };

describe('a start is refused, and nothing runs,', () => {
  type Hosted = Awaited<ReturnType<typeof hostedRoom>>;
  const refused = async ({ ada, target, host, revision }: Hosted) => {
    const error = await failure(ada.start(target, 'run', revision));
    expect(host.job).toBeUndefined();
    return `${error.code}: ${error.message}`;
  };

  test('with no grant, asked for or not', async () => {
    const room = await hostedRoom(engine);
    expect(await refused(room)).toMatch(/^RUNTIME_GRANT_REQUIRED: .*no grant/);
    await room.ada.requestRuntime(room.target, ['run']);
    expect(await refused(room)).toMatch(/^RUNTIME_GRANT_REQUIRED: .*waiting for its person/);
  });

  test('after Revoke', async () => {
    const room = await hostedRoom(engine);
    await room.grant();
    room.host.grants.revoke(room.host.grants.live[0]!.controller.fingerprint);
    expect(await refused(room)).toMatch(/^RUNTIME_GRANT_REQUIRED: .*revoked/);
  });

  test("after expiry, even when the host's timers are late", async () => {
    const room = await hostedRoom(engine);
    await room.grant();
    room.pat.jump(GRANT_MS, { late: true });
    expect(await refused(room)).toMatch(/^RUNTIME_GRANT_REQUIRED: .*expired/);
  });

  test('for an operation not granted', async () => {
    const room = await hostedRoom(engine);
    await room.grant(['check', 'test']);
    expect(await refused(room)).toBe('RUNTIME_GRANT_REQUIRED: The grant covers check, test, not run.');
  });

  test('on a stale revision', async () => {
    const room = await hostedRoom(engine);
    await room.grant();
    const { revision } = await room.ada.apply({
      expectedRevision: room.revision,
      changes: [{ path: 'a.rs', text: '' }],
    });
    const error = await failure(room.ada.start(room.target, 'run', room.revision));
    expect([error.code, error.details, room.host.job]).toEqual(['REVISION_CONFLICT', { revision }, undefined]);
  });

  test('when the grant ends while the host waits for the revision', async () => {
    const room = await hostedRoom(engine);
    await room.grant();
    room.pat.type('main.rs', 0, ' ');
    await expect.poll(() => room.pat.room.view().revision).not.toBe(room.revision);
    const { watch } = room.pat.room;
    const until = watch.until.bind(watch);
    // The host's wait must not run out before this test has taken its next steps.
    const waits = vi
      .spyOn(watch, 'until')
      .mockImplementation((condition, _ms, ...rest) => until(condition, 60_000, ...rest));
    const refusal = refused(room);
    await expect.poll(() => waits.mock.calls.some(([, ms]) => ms === CATCH_UP_MS)).toBe(true);
    room.host.grants.endAll('revoked');
    room.pat.room.live.type(room.pat.file('main.rs').id, 0, 1, '');
    expect(await refusal).toMatch(/^RUNTIME_GRANT_REQUIRED/);
  });

  test("under another controller's grant, whatever the name", async () => {
    const room = await hostedRoom(engine);
    await room.grant();
    expect(await refused({ ...room, ada: await joined(room.link, 'Ada') })).toMatch(/^RUNTIME_GRANT_REQUIRED/);
  });
});

describe('messages', () => {
  test('a replayed request or start does nothing, from its own seat or another', async () => {
    const { link, pat, host } = await hostedRoom(engine);
    const [raw, other, seat] = [await rawEditor(link), await rawEditor(link), pat.room.presence.self.id];
    const sent = vi.spyOn(raw.room.signals, 'send');
    await raw.call(seat, REQUEST);
    const start = { type: 'start', job: newId(), operation: 'run', revision: 'latest' };
    expect((await raw.call(seat, start)).refusal?.reason).toBe('no-grant');
    const [request, refusedStart] = sent.mock.calls.map(([, data]) => data);
    const replay = async (data: typeof request) => {
      for (const sender of [raw, other]) {
        await sender.room.signals.send(seat, data!);
        await sender.call(seat, {
          type: 'follow',
          job: newId(),
          version: 0,
          chunks: 0,
          diagnostics: 0,
          tests: 0,
          formatted: 0,
        });
      }
    };
    await pat.approve();
    await replay(refusedStart);
    expect(host.job).toBeUndefined();
    host.grants.endAll('revoked');
    await replay(request);
    expect(host.grants.requests).toEqual([]);
  });

  test("a request for another host, from another seat or under another's key is not heard", async () => {
    const { link, pat, host, target } = await hostedRoom(engine);
    const [raw, other, seat] = [await rawEditor(link), await rawEditor(link), pat.room.presence.self.id];
    const text = JSON.stringify({ serial: 1, id: newId(), call: REQUEST });
    const shown = vi.fn();
    host.grants.on('request', shown);
    const signer = await Identity.create();
    const forged = await raw.signed(target, text, signer);
    forged.set(other.identity.publicKey);
    for (const data of [
      await raw.signed(other.identity.fingerprint, text, signer),
      await other.signed(target, text, signer),
      forged,
    ]) {
      await raw.room.signals.send(seat, data);
    }
    await raw.call(seat, NO_ACCESS);
    expect(shown).not.toHaveBeenCalled();
    await raw.room.signals.send(seat, await raw.signed(target, text, signer));
    await expect.poll(() => shown).toHaveBeenCalledOnce();
  });

  test("a viewer's request is refused", async () => {
    const { ada, pat, host, target } = await hostedRoom(engine);
    const { link } = await ada.share('view');
    expect((await failure((await joined(link)).requestRuntime(target, ['run']))).code).toBe('READ_ONLY');
    const raw = await rawEditor(link);
    expect((await failure(raw.call(pat.room.presence.self.id, REQUEST))).code).toBe('READ_ONLY');
    expect(host.grants.requests).toEqual([]);
  });

  test("neither a viewer's offer nor an editor's copy of a host's key is listed", async () => {
    const { ada, link, pat, target } = await hostedRoom(engine);
    const [viewer, copier] = [await rawEditor((await ada.share('view')).link), await rawEditor(link)];
    announce(copier.room, 'identity', announced(pat.room.presence.self, 'identity'));
    for (const { room } of [viewer, copier]) {
      announce(room, 'offer', pat.host.terms);
      room.presence.set({ name: 'Fake' });
    }
    await expect
      .poll(async () => (await ada.status()).participants.filter(({ name }) => name === 'Fake'))
      .toHaveLength(2);
    expect((await ada.runtimeClients()).clients).toMatchObject([{ fingerprint: target, name: 'Pat' }]);
  });

  test.each([
    ['inspect', 'status', { type: 'follow', version: 0, chunks: 0, diagnostics: 0, tests: 0, formatted: 0 }],
    ['step', 'step', { type: 'command', pauses: 1, command: { kind: 'step', mode: 'over' } }],
    ['stop', 'stop', { type: 'command', pauses: 1, command: { kind: 'stop' } }],
    ['start under the same ID', 'stdout', { type: 'start', operation: 'debug', revision: 'latest' }],
  ] as const)("another controller's %s is refused, though it has a grant too", async (_, operation, call) => {
    const { ada, link, pat, host, target, grant } = await hostedRoom(engine, CART);
    await grant();
    const { job } = await ada.start(target, 'debug', 'latest', WAIT);
    const [bo, raw, seat] = [await joined(link), await rawEditor(link), pat.room.presence.self.id];
    await raw.call(seat, REQUEST);
    await pat.approve();
    expect((await failure(bo.job(target, 'latest', job, operation))).code).toBe('ACCESS_DENIED');
    expect(await raw.call(seat, { ...call, job })).toEqual({
      id: expect.any(String),
      serial: expect.any(Number),
      refusal: { reason: 'not-yours' },
    });
    expect(host.job?.progress).toMatchObject({ state: 'paused', pauses: 1 });
  });

  test('a repeated start or step happens once', async () => {
    const { link, pat, host } = await hostedRoom(engine, CART);
    const [raw, seat, job] = [await rawEditor(link), pat.room.presence.self.id, newId()];
    await raw.call(seat, REQUEST);
    await pat.approve();
    const repeated = async (call: object) => {
      for (const _ of [1, 2]) {
        expect((await raw.call(seat, { ...call, job })).refusal).toBeUndefined();
        await host.job?.rest(25_000);
      }
      return host.job?.progress.pauses;
    };
    expect(await repeated({ type: 'start', operation: 'debug', revision: 'latest' })).toBe(1);
    expect(await repeated({ type: 'command', pauses: 1, command: { kind: 'step', mode: 'over' } })).toBe(2);
  });
});

describe('requests', () => {
  test('a denial is reported without asking the person again, and an unanswered request lapses', async () => {
    const { ada, pat, host, target } = await hostedRoom(engine);
    const state = async () => (await ada.requestRuntime(target, ['run'])).state;
    expect([await state(), await state(), host.grants.requests.length]).toEqual(['pending', 'pending', 1]);
    host.grants.deny(host.grants.requests[0]!.id);
    await expect.poll(state).toBe('denied');
    expect(host.grants.requests).toEqual([]);
    expect(await state()).toBe('pending');
    const { id } = host.grants.requests[0]!;
    pat.jump(REQUEST_MS, { late: true });
    expect(host.grants.approve(id)).toBe(false);
    await expect.poll(state).toBe('denied');
  });

  test('asking for more replaces the request, so an approval covers only what was shown', async () => {
    const { ada, host, target } = await hostedRoom(engine);
    await ada.requestRuntime(target, ['check']);
    const [shown] = host.grants.requests;
    await ada.requestRuntime(target, ['run']);
    expect([host.grants.approve(shown!.id), host.grants.live]).toEqual([false, []]);
    expect(host.grants.requests).toMatchObject([{ operations: ['check', 'run'] }]);
  });

  test('a denial says whether the person declined, did not answer or went away', async () => {
    const { ada, pat, host, target } = await hostedRoom(engine);
    const endings = {
      declined: () => host.grants.deny(host.grants.requests[0]!.id),
      lapsed: () => pat.jump(5 * 60_000),
      left: () => pat.room.leave(),
    };
    for (const [reason, end] of Object.entries(endings)) {
      const answer = ada.requestRuntime(target, ['run'], WAIT);
      await expect.poll(async () => (await clientAt(ada, target))?.pending).toBe(true);
      end();
      expect(await answer).toMatchObject({ state: 'denied', reason });
    }
  });

  test('taking a request back does not use up the few that a person may decline, but has a limit too', async () => {
    const { link, host, target } = await hostedRoom(engine);
    const { controller } = (await device(link)).runtime;
    await expect.poll(() => controller.hosts).toHaveLength(1);
    for (let count = 0; count < MAX_CANCELLED.perController; count++) {
      expect(await controller.target(target).request(['run'])).toBe('pending');
      controller.releaseAll();
      await expect.poll(() => host.grants.requests).toEqual([]);
    }
    expect((await failure(controller.target(target).request(['run']))).code).toBe('RATE_LIMITED');
  });

  test("a request can be taken back before the host's word of it has come", async () => {
    const { link, host, target } = await hostedRoom(engine);
    const { controller } = (await device(link, { name: 'Bo' })).runtime;
    await expect.poll(() => controller.hosts).toHaveLength(1);
    host.grants.on('request', () => controller.release(target));
    await failure(controller.target(target).request(['run']));
    await expect.poll(() => host.grants.requests).toEqual([]);
  });

  test('a repeat of the call that took a request back leaves the next request alone', async () => {
    const { link, pat, host, target } = await hostedRoom(engine);
    const [raw, seat, identity] = [await rawEditor(link), pat.room.presence.self.id, await Identity.create()];
    const shown: string[] = [];
    host.grants.on('change', () => shown.push(host.grants.requests.map(({ operations }) => operations).join()));
    const asking = (operation: string) => ({ id: newId(), call: { ...REQUEST, operations: [operation] } });
    const release = { id: newId(), call: { type: 'release', grant: null } };
    for (const [index, message] of [asking('run'), release, asking('run'), release, asking('debug')].entries()) {
      const text = JSON.stringify({ serial: index + 1, ...message });
      await raw.room.signals.send(seat, await raw.signed(target, text, identity));
    }
    await expect.poll(() => shown).toEqual(['run', '', 'run', 'run,debug']);
  });

  test('taking back a request at one host keeps the grant at another', async () => {
    const { link, pat } = await hostedRoom(engine);
    const cy = await hosting(link, engine, { name: 'Cy' });
    const { controller } = (await device(link, { name: 'Bo' })).runtime;
    await expect.poll(() => controller.hosts).toHaveLength(2);
    await Promise.all([controller.target(pat.target).request(['run'], WAIT), pat.approve()]);
    expect(await controller.target(cy.target).request(['run'])).toBe('pending');
    controller.release(cy.target);
    await expect.poll(() => cy.host.grants.requests).toEqual([]);
    expect(await controller.target(pat.target).request(['run'])).toBe('granted');
  });

  test('nobody can pester a host, under one identity or many', async () => {
    const { ada, link, pat, host, target } = await hostedRoom(engine);
    let shown = 0;
    host.grants.on('request', ({ id }) => [shown++, host.grants.deny(id)]);
    for (const _ of [1, 2, 3]) expect((await ada.requestRuntime(target, ['run'])).state).toBe('denied');
    expect((await failure(ada.requestRuntime(target, ['run']))).code).toBe('RATE_LIMITED');
    const [raw, seat] = [await rawEditor(link), pat.room.presence.self.id];
    for (let count = 0; count < 30; count++) {
      const text = JSON.stringify({ serial: 1, id: newId(), call: REQUEST });
      await raw.room.signals.send(seat, await raw.signed(target, text, await Identity.create()));
    }
    await raw.call(seat, NO_ACCESS);
    expect(shown).toBe(8);
    pat.jump(REQUEST_MS);
    await ada.requestRuntime(target, ['run']);
    expect(shown).toBe(9);
  });

  test('approval in advance ends with Revoke', async () => {
    const { ada, host, target } = await hostedRoom(engine);
    const { controller } = await ada.runtimeClients();
    host.grants.trust(controller);
    expect((await ada.requestRuntime(target, ['run'])).state).toBe('granted');
    host.grants.revoke(controller);
    expect((await ada.requestRuntime(target, ['run'])).state).toBe('pending');
  });
});

/** An endless job that Cy's page runs on Pat's. */
async function underWay(files: Record<string, string> = ENDLESS, operation: 'run' | 'debug' = 'run') {
  const { ada, link, relay } = await startRoom({ files });
  const pat = await hosting(link, engine, { seatSecret: randomBytes(16) });
  const cy = await device(link, { name: 'Cy' });
  await expect.poll(() => cy.runtime.controller.hosts).toHaveLength(1);
  await Promise.all([cy.runtime.controller.target(pat.target).request([operation], WAIT), pat.approve()]);
  const job = await cy.runtime.start(pat.target, { operation });
  const away = async (who: typeof cy, other: typeof cy) => {
    await who.setOnline(false);
    await expect.poll(() => other.room.presence.get(who.room.presence.self.id)).toBeUndefined();
  };
  return { ada, link, relay, pat, cy, job, away };
}

describe('a grant and its job end on', () => {
  type Scene = Awaited<ReturnType<typeof underWay>>;
  const cases: [string, (scene: Scene) => unknown, atHost: string, atController?: string][] = [
    ['expiry', ({ pat }) => pat.jump(GRANT_MS), 'expired', 'expired'],
    ['Revoke', ({ pat, cy }) => pat.host.grants.revoke(cy.runtime.fingerprint), 'revoked', 'revoked'],
    ["the person's Stop", ({ pat }) => pat.host.stop(), 'host-stopped', 'host-stopped'],
    ["the host's page freezing", ({ pat }) => pat.runtime.freeze(), 'frozen', 'frozen'],
    ["the controller's page freezing", ({ cy }) => cy.runtime.freeze(), 'released', 'left'],
    ['the host withdrawing its offer', ({ pat }) => pat.host.offer(false), 'closed', 'closed'],
    ['the controller leaving', ({ cy }) => cy.room.leave(), 'left', 'left'],
    ['the host leaving', ({ pat }) => pat.room.leave(), 'left', 'left'],
    ['the room ending', ({ ada }) => ada.endRoom(), 'left', 'left'],
  ];
  test.each(cases)('%s', async (_, happen, atHost, atController) => {
    const scene = await underWay();
    await expect.poll(() => scene.job.stdout).toBe('started\n');
    await happen(scene);
    await expect.poll(() => scene.pat.host.job?.progress).toMatchObject({ state: 'stopped', ending: atHost });
    await expect.poll(() => scene.job.progress).toMatchObject({ state: 'stopped', ending: atController });
    expect(scene.pat.host.grants.live).toEqual([]);
    await expect.poll(() => scene.cy.runtime.controller.hosts.filter(({ grant }) => grant)).toEqual([]);
  });

  test("the controller's page reloading, and the new identity in its seat inherits nothing", async () => {
    const { link, pat, cy, away } = await underWay();
    await away(cy, pat);
    const reloaded = await device(link, { name: 'Cy', seatSecret: cy.room.seatSecret });
    await expect.poll(() => pat.host.job?.progress.ending).toBe('left');
    expect((await failure(reloaded.runtime.start(pat.target, { operation: 'run' }))).code).toBe(
      'RUNTIME_GRANT_REQUIRED',
    );
  });

  test("the host's page reloading", async () => {
    const { link, pat, cy, job, away } = await underWay();
    await away(pat, cy);
    const reloaded = await hosting(link, engine, { seatSecret: pat.room.seatSecret });
    await expect.poll(() => job.progress.ending).toBe('left');
    await expect.poll(() => cy.runtime.controller.hosts).toMatchObject([{ fingerprint: reloaded.target, grant: null }]);
    expect((await failure(cy.runtime.start(pat.target, { operation: 'run' }))).code).toBe('RUNTIME_UNAVAILABLE');
  });

  test.each([
    ['the host', 'pat'],
    ['the controller', 'cy'],
  ] as const)('%s being away for over 30 seconds', async (_, who) => {
    const scene = await underWay();
    const { pat, cy, job } = scene;
    await scene.away(scene[who], who === 'pat' ? cy : pat);
    for (const side of [pat, cy]) side.jump(GRACE_MS);
    await expect.poll(() => [pat.host.job?.progress.ending, job.progress.ending]).toEqual(['left', 'left']);
    expect(pat.host.grants.live).toEqual([]);
  });
});

describe('a grant and its job outlive', () => {
  test.each([
    ['the host', 'pat'],
    ['the controller', 'cy'],
  ] as const)('%s reconnecting within 30 seconds, and a step sent meanwhile lands once', async (_, who) => {
    const scene = await underWay(CART, 'debug');
    const { pat, cy, job } = scene;
    await job.rest(25_000);
    await scene.away(scene[who], who === 'pat' ? cy : pat);
    for (const side of [pat, cy]) side.jump(GRACE_MS / 2);
    const stepping = job.step('over');
    await scene[who].setOnline(true);
    await stepping;
    await job.rest(25_000);
    for (const side of [pat, cy]) side.jump(GRACE_MS);
    expect(job.progress).toMatchObject({ state: 'paused', pauses: 2 });
    expect([pat.host.grants.live.length, pat.host.job?.progress.state]).toEqual([1, 'paused']);
  });

  test('expiry, for a controller approved in advance, whose grant still expires when it has no job', async () => {
    const { pat, cy, job } = await underWay(CART, 'debug');
    await job.rest(25_000);
    pat.host.grants.trust(cy.runtime.fingerprint);
    pat.jump(GRANT_MS);
    await job.continue();
    await job.rest(25_000);
    expect([job.stdout, job.progress.outcome]).toEqual(['total 10\n', 'ok']);
    pat.jump(GRANT_MS);
    expect(pat.host.grants.live).toEqual([]);
  });

  test('a hidden tab, whose timers do not fire', async () => {
    const { ada, pat, target, grant } = await hostedRoom(engine, HELLO);
    await grant();
    vi.spyOn(pat.room.environment.clock, 'after').mockReturnValue(() => {});
    pat.jump(GRANT_MS / 2, { late: true });
    expect((await ada.start(target, 'run', 'latest', WAIT)).stdout).toBe('hello\n');
  });

  test('a restart of the relay', async () => {
    const { ada, relay, pat, cy, job } = await underWay(CART, 'debug');
    await job.rest(25_000);
    await relay.close();
    await startRelay({ port: relay.port });
    await expect.poll(() => clientAt(ada, pat.target)).toBeDefined();
    await job.continue();
    await job.rest(25_000);
    expect([job.stdout, pat.host.grants.live[0]?.controller.fingerprint]).toEqual([
      'total 10\n',
      cy.runtime.fingerprint,
    ]);
  });
});
