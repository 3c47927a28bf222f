import { describe, expect, test } from 'vitest';
import { jumpingClock } from './support/clock.ts';
import { freePort } from './support/processes.ts';
import { FILES, failure, joined, newClient, startRelay, startRoom } from './support/rooms.ts';

describe('bad input has its own code and a next step, and changes nothing', () => {
  const write = (path: string, text = '') => ({
    changes: [
      { path: 'fine.rs', text: '' },
      { path, text },
    ],
  });
  test.each([
    ['INVALID_ARGUMENT', write('../up.rs')],
    ['INVALID_ARGUMENT', write('.env')],
    ['INVALID_ARGUMENT', write('nul.rs', 'a\0b')],
    ['INVALID_ARGUMENT', { changes: [{ path: 'main.rs' }] }],
    ['INVALID_ARGUMENT', { changes: [{ path: 'main.rs', content: '' }] }],
    ['INVALID_ARGUMENT', { ...write('a.rs'), expectedRevision: undefined }],
    ['PATH_CONFLICT', write('Main.rs')],
    ['LIMIT_EXCEEDED', write('big.rs', 'x'.repeat(4 * 2 ** 20 + 1))],
    ['REVISION_CONFLICT', { ...write('a.rs'), expectedRevision: '0'.repeat(32) }],
    ['FILE_NOT_FOUND', { changes: [{ path: 'none.rs', delete: true }] }],
    ['EDIT_NOT_APPLICABLE', { changes: [{ path: 'main.rs', edits: [{ oldText: 'util', newText: 'x' }] }] }],
  ])('%s (case %#)', async (code, request: any) => {
    const { ada, created } = await startRoom();
    const error = await failure(ada.apply({ expectedRevision: created.revision, ...request }));
    expect(error).toMatchObject({ name: 'CrabrixError', code, action: expect.stringMatching(/\w/) });
    expect((await ada.status()).revision).toBe(created.revision);
  });

  test('a viewer cannot write, talk or make an edit link', async () => {
    const { ada, created } = await startRoom();
    const viewer = await joined((await ada.share('view')).link);
    const calls = [
      viewer.apply({ expectedRevision: created.revision, ...write('a.rs') }),
      viewer.say('hi'),
      viewer.share('edit'),
    ];
    for (const error of await Promise.all(calls.map(failure))) expect(error.code).toBe('READ_ONLY');
  });

  test('a fifth editor is refused, a viewer is not, and a seat that is left is free again', async () => {
    const { ada, link } = await startRoom({}, { limits: { maxEditors: 4 } });
    const [bo] = await Promise.all([joined(link), joined(link), joined(link)]);
    expect((await failure(joined(link))).code).toBe('PARTICIPANT_LIMIT_REACHED');
    await joined((await ada.share('view')).link);
    await bo.disconnect();
    await expect.poll(async () => (await ada.status()).participants.length).toBe(4);
    await joined(link);
  });

  test('a failed switch leaves the current room connected', async () => {
    const { ada, link, created } = await startRoom();
    const elsewhere = (relay: string) => link.replace(/^.*\/r#/, `${relay}/r#`);
    const failures = [
      ['INVALID_LINK', ada.connect(link.slice(0, -5))],
      ['INVALID_ARGUMENT', ada.create({ name: 'Long', lifetimeMinutes: 1441 })],
      ['UNSUPPORTED_ROOM_FORMAT', ada.create({ name: 'Old', format: 1 as 2 })],
    ].map(([code, call]) => expect(call).rejects.toMatchObject({ code }));
    await Promise.all(failures);
    expect((await failure(ada.connect(elsewhere((await startRelay()).url)))).code).toBe('ROOM_NOT_FOUND');
    expect((await failure(ada.connect(elsewhere(`http://127.0.0.1:${await freePort()}`)))).code).toBe(
      'RELAY_UNAVAILABLE',
    );
    expect(await ada.status()).toMatchObject({ connected: true, revision: created.revision, canEndRoom: true });
  });
});

test('CRLF and a byte order mark give the same text on every client, and the result says so', async () => {
  const { created, link } = await startRoom({ files: { 'main.rs': '\ufefffn main() {\r\n}\r\n' } });
  expect(created.normalized).toEqual(['main.rs']);
  expect(await (await joined(link)).read('main.rs')).toMatchObject({
    revision: created.revision,
    text: 'fn main() {\n}\n',
  });
});

test('a range of lines comes with the total', async () => {
  const { ada } = await startRoom();
  expect(await ada.read('main.rs', { startLine: 3, lineCount: 2 })).toMatchObject({
    totalLines: 5,
    text: 'fn main() {\n    util::greet();\n',
  });
  expect(await ada.read('main.rs', { startLine: 5, lineCount: 99 })).toMatchObject({ lineCount: 1, text: '}\n' });
  expect((await failure(ada.read('main.rs', { startLine: 6 }))).message).toContain('5 lines');
});

test('a selection reaches others, moves with the text, and never splits a pair', async () => {
  const { ada, created, link } = await startRoom({ files: { 'main.rs': '// 😀 here\n' } });
  const bo = await joined(link);
  expect((await failure(ada.select('main.rs', 4, 5, created.revision))).code).toBe('INVALID_ARGUMENT');
  await ada.select('main.rs', 6, 10, created.revision);
  await bo.apply({ expectedRevision: created.revision, changes: [{ path: 'main.rs', text: '\n// 😀 here\n' }] });
  await expect
    .poll(async () => (await bo.status()).selections)
    .toEqual([{ name: 'Ada', path: 'main.rs', anchor: 7, head: 11 }]);
});

test('overlapping calls take effect in call order', async () => {
  const relay = await startRelay();
  const ada = newClient({ relay: relay.url });
  const [, , , first, second] = await Promise.all([
    ada.create({ name: 'First' }),
    ada.say('one'),
    ada.say('two'),
    ada.share(),
    ada.create({ name: 'Second' }),
  ]);
  const { events, name } = await (await joined(first.link)).status();
  expect([name, ...events.map((event: any) => event.text)]).toEqual(['First', 'one', 'two']);
  expect(second.events).toEqual([]);
});

test("only the creator's key gives the creator's rights, and connecting again keeps them and the seat", async () => {
  const { ada, created, link } = await startRoom();
  expect(await ada.connect(link)).toMatchObject({ canEndRoom: true, participants: created.participants });
  const bo = await joined(link);
  for (const call of [() => bo.share('view'), () => bo.endRoom()])
    expect((await failure(call())).code).toBe('ACCESS_DENIED');
  const other = await ada.create({ name: 'Other' });
  expect((await failure(bo.connect(link, { creatorKey: other.creatorKey }))).code).toBe('ACCESS_DENIED');

  const restarted = newClient();
  expect((await restarted.connect(link, { creatorKey: created.creatorKey })).canEndRoom).toBe(true);
  expect(JSON.stringify(await restarted.status())).not.toMatch(/#|fn main/);
  await restarted.endRoom();
});

test.each(['is ended', 'expires'])('after a room %s calls fail, and snapshot gives its last state', async (how) => {
  const { clock, jump } = jumpingClock();
  const { ada, link } = await startRoom({ lifetimeMinutes: 5 }, { clock });
  const ended = new Promise((resolve) => ada.on('ended', ({ error }) => resolve(error.code)));
  const waiting = failure(ada.status({ waitMs: 25_000 }));
  expect(ada.warning).toMatch(/expires in 5 min/);
  if (how === 'is ended') await ada.endRoom();
  else jump(6 * 60_000);
  expect(await ended).toBe('ROOM_EXPIRED');
  const errors = await Promise.all([waiting, ...[ada.read('main.rs'), ada.say('hi'), joined(link)].map(failure)]);
  expect(errors.map(({ code }) => code)).toEqual(Array(4).fill('ROOM_EXPIRED'));
  expect(await ada.snapshot()).toMatchObject({ ended: true, document: { files: FILES } });
});

test('listeners hear changes, people and messages until they unsubscribe', async () => {
  const { ada, created, link } = await startRoom();
  const heard: unknown[] = [];
  const stops = [
    ada.on('change', ({ revision }) => heard.push(revision)),
    ada.on('message', ({ by, text }) => heard.push(`${by}: ${text}`)),
  ];
  const names = new Promise((resolve) =>
    ada.on('presence', ({ participants }) => participants[1]?.name === 'Bo' && resolve(participants.length)),
  );
  const bo = await joined(link);
  expect(await names).toBe(2);
  const { revision } = await bo.apply({ expectedRevision: created.revision, name: 'Renamed' });
  await bo.say('done');
  await expect.poll(() => heard).toEqual([revision, 'Bo: done']);
  for (const stop of stops) stop();
  await ada.apply({ expectedRevision: revision, name: 'Again' });
  expect(heard).toHaveLength(2);
});

test('close is final, and ends calls that are under way', async () => {
  const { ada, link } = await startRoom();
  const late = newClient();
  const calls = [ada.status({ waitMs: 25_000 }), late.connect(link)].map(failure);
  await ada.read('main.rs');
  ada.close();
  late.close();
  const errors = await Promise.all([...calls, failure(ada.connect(link))]);
  expect(errors.map(({ code }) => code)).toEqual(Array(3).fill('NOT_CONNECTED'));
});

test('bytes that are changed after a room was made from them do not change the room', async () => {
  const data = Buffer.from('// first\nfn main() {}\n');
  const { ada } = await startRoom({ files: { 'main.rs': { data } } });
  data.write('// later');
  expect((await ada.read('main.rs')).text).toBe('// first\nfn main() {}\n');
});
