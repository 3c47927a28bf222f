import { inspect } from 'node:util';
import { formatLink, parseLink } from '@crabrix/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePort } from './support/processes.ts';
import { FILES, failure, joined, lagBehind, newClient, startRoom } from './support/rooms.ts';

const rename = (newText: string) => [{ path: 'util.rs', edits: [{ oldText: 'greet', newText }] }];

test('a revision that one client was just given works at once on another', async () => {
  const { ada, created, link } = await startRoom();
  const clients = [ada, await joined(link)];
  let { revision } = created;
  for (let turn = 0; turn < 20; turn++) {
    const changes = [{ path: 'util.rs', text: `// ${turn}\n` }];
    ({ revision } = await clients[turn % 2]!.apply({ expectedRevision: revision, changes }));
  }
  expect(await ada.select('util.rs', 3, 5, revision)).toMatchObject({ revision });
  expect((await ada.read('util.rs')).text).toBe('// 19\n');
});

test('a revision that is slow to arrive is not taken for unknown', async () => {
  const { ada, created, link } = await startRoom();
  const bo = await joined(link);
  lagBehind(bo);
  const { revision } = await ada.apply({ expectedRevision: created.revision, changes: rename('wave') });
  expect(await bo.apply({ expectedRevision: revision, name: 'Renamed' })).toMatchObject({ changed: true });
});

test('a read is not called stale because its own process has stood still for over a second', async () => {
  const { ada } = await startRoom();
  const reading = ada.read('util.rs');
  await new Promise(setImmediate);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  expect(await reading).not.toHaveProperty('stale');
});

test('a merged edit finds text that another client has only just written', async () => {
  const { ada, created, link } = await startRoom({ files: { 'main.rs': '// 0\n' } });
  const clients = [ada, await joined(link)];
  let { revision } = created;
  for (let turn = 0; turn < 20; turn++) {
    const changes = [{ path: 'main.rs', edits: [{ oldText: `// ${turn}\n`, newText: `// ${turn + 1}\n` }] }];
    ({ revision } = await clients[turn % 2]!.apply({ expectedRevision: revision, merge: true, changes }));
  }
  expect((await ada.read('main.rs')).text).toBe('// 20\n');
});

test("a result never moves the caller past others' changes without saying so", async () => {
  const { ada, created, link } = await startRoom();
  await (await joined(link)).apply({ expectedRevision: created.revision, changes: rename('wave') });
  expect((await ada.say('I will rewrite util.rs')).diff).toContain('+pub fn wave() {}');
  expect(await ada.say('Nothing new')).not.toHaveProperty('diff');

  const changes = [{ path: 'main.rs', edits: [{ oldText: 'greet', newText: 'wave' }] }];
  const blind = await ada.apply({ expectedRevision: '0'.repeat(32), merge: true, changes });
  expect(blind).toMatchObject({ changed: true, diff: expect.stringContaining('Read the files') });
});

test("a conflict's next step is one that the same method can take", async () => {
  const { ada } = await startRoom();
  const operations = [{ kind: 'create', path: 'a.rs' } as const];
  const { revision, planHash } = await ada.planChanges(operations);
  await ada.apply({ expectedRevision: revision, changes: rename('wave') });
  const stale = await failure(
    ada.applyOperations({ operations, expectedRevision: revision, planHash, operationId: 'a' }),
  );
  expect(stale).toMatchObject({ code: 'REVISION_CONFLICT', action: expect.stringMatching(/merge: true, or plan/) });
  expect(stale.details.diff).toContain('wave');
  expect((await failure(ada.select('util.rs', 0, 1, revision))).action).toMatch(/^Select by match/);
});

test('a read sees the room that the calls before it left, whatever is called after it', async () => {
  const { created, link } = await startRoom();
  const bo = newClient();
  const [, ...reads] = await Promise.all([
    bo.connect(link),
    bo.snapshot(),
    bo.status(),
    bo.read('main.rs'),
    bo.disconnect(),
  ]);
  const seen = { revision: created.revision };
  expect(reads).toMatchObject([seen, { ...seen, connected: true }, seen, { connected: false }]);
});

test('a room has every file that it was created with, or is refused', async () => {
  const files = { ...FILES, ['__proto__']: 'a', constructor: 'b' };
  const { ada } = await startRoom({ files });
  expect(Object.entries((await ada.snapshot()).document.files).sort()).toEqual(Object.entries(files).sort());
  for (const wrong of [new Map(Object.entries(FILES)), Promise.resolve(FILES), { ['__proto__']: 1 }]) {
    expect((await failure(ada.create({ name: 'Demo', files: wrong as never }))).code).toBe('INVALID_ARGUMENT');
  }
});

test('wrong and huge arguments get a code, never a raw error', async () => {
  const { ada, created } = await startRoom();
  const huge = [{ path: 'main.rs', text: '\r\n'.repeat(5_000_000) }];
  expect((await failure(ada.apply({ expectedRevision: created.revision, changes: huge }))).code).toBe('LIMIT_EXCEEDED');
  expect((await failure(ada.read(`${'./'.repeat(10_000_000)}a`))).code).toBe('INVALID_ARGUMENT');
  for (const call of [() => ada.apply(undefined as never), () => ada.say('')]) {
    expect(await failure(call())).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('no message'),
    });
  }
  expect(() => newClient({ name: 7 as never })).toThrow(expect.objectContaining({ code: 'INVALID_ARGUMENT' }));
});

test('a link or creator key given in the wrong place is not in the error, nor in a printed client', async () => {
  const { ada, created } = await startRoom();
  const view = (await ada.share('view')).link;
  for (const secret of [created.link, created.link.slice(0, -30), view, view.split('#')[1]!, created.creatorKey]) {
    const errors = [await failure(ada.read(secret)), await failure(ada.readById(secret))];
    expect(inspect([ada, errors], { depth: null, showHidden: true })).not.toContain(secret.slice(-20));
  }
});

test('an expired link says so even when its relay on this machine has exited', async () => {
  const link = { ...parseLink((await startRoom()).link), relay: `http://127.0.0.1:${await freePort()}` };
  expect((await failure(joined(formatLink(link)))).code).toBe('RELAY_UNAVAILABLE');
  expect((await failure(joined(formatLink({ ...link, expiresAt: 1000 })))).code).toBe('ROOM_EXPIRED');
});

test('edits that queue up while the relay is down all fail within half a minute, not one wait after another', async () => {
  const { ada, relay } = await startRoom();
  await relay.close();
  await expect.poll(() => ada.warning).toMatch(/Reconnecting/);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const retryable: boolean[] = [];
  for (let count = 0; count < 6; count++) ada.say('Hello?').catch((error) => retryable.push(error.retryable));
  await vi.advanceTimersByTimeAsync(30_000);
  expect(retryable).toEqual(Array(6).fill(true));
});
