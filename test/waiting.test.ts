import { sessionOf } from '@crabrix/sdk/seat';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure, joined, startRoom, typist } from './support/rooms.ts';

test('a wait lists only what others did after the cursor, with the diff, and blocks no other call', async () => {
  const { ada, created, link } = await startRoom();
  const bo = await joined(link);
  const arrival = await ada.status({ since: created.cursor, waitMs: 25_000 });
  expect(arrival.events).toMatchObject([{ kind: 'join', by: 'Bo' }]);

  const waiting = ada.status({ since: arrival.cursor, waitMs: 25_000, includeDiff: true });
  await ada.say('mine');
  await bo.apply({
    expectedRevision: created.revision,
    changes: [{ path: 'util.rs', text: '// new\n' }],
    message: 'why',
  });
  const { events, diff, cursor } = await waiting;
  expect(events).toMatchObject([
    { kind: 'edit', by: 'Bo', paths: ['util.rs'] },
    { kind: 'message', by: 'Bo', text: 'why' },
  ]);
  expect(diff).toContain('+// new');
  expect((await ada.status({ since: cursor, waitMs: 20 })).events).toEqual([]);
  await bo.disconnect();
  expect((await ada.status({ since: cursor, waitMs: 25_000 })).events).toMatchObject([{ kind: 'leave', by: 'Bo' }]);
});

test('people who come and go do not push a message out of the events', async () => {
  const { ada, created, link } = await startRoom();
  await (await joined(link)).say('Keep this.');
  await ada.status();
  const { activity } = sessionOf(ada).room;
  for (let id = 0; id < 600; id++)
    activity.add({ id: `${id}`, name: `Guest ${id}` }, { kind: id % 2 ? 'leave' : 'join' });
  const [recent, since] = [await ada.status(), await ada.status({ since: created.cursor })];
  for (const { events } of [recent, since]) {
    expect([events[0], events.at(-1)]).toMatchObject([{ text: 'Keep this.' }, { kind: 'leave', by: 'Guest 599' }]);
  }
  expect([recent.events.length, since.eventsIncomplete]).toEqual([21, true]);
});

test('typing wakes a waiting caller only once it pauses, as one event', async () => {
  const { ada, created, link } = await startRoom();
  const { type } = await typist(link);
  const { cursor } = await ada.status({ since: created.cursor, waitMs: 25_000 });
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const waiting = ada.status({ since: cursor, waitMs: 25_000, includeDiff: true });
  for (const [index, key] of [...'// slowly\n'].entries()) {
    const heard = new Promise((resolve) => ada.on('change', resolve));
    type('util.rs', index, key);
    await heard;
    vi.setSystemTime(Date.now() + 1400);
  }
  vi.setSystemTime(Date.now() + 100);
  const { events, diff } = await waiting;
  expect(events).toMatchObject([{ kind: 'edit', by: 'Ty', paths: ['util.rs'] }]);
  expect(diff).toContain('+// slowly\n');
});

test("a late joiner gets the last 100 messages, and is told when a cursor is another connection's", async () => {
  const { ada, created, link } = await startRoom();
  for (let count = 1; count <= 105; count++) await ada.say(`note ${count}`);
  const { events, eventsIncomplete, revision } = await (await joined(link)).status({ since: created.cursor });
  expect(events.map((event: any) => event.text)).toEqual(
    Array.from({ length: 100 }, (_, index) => `note ${index + 6}`),
  );
  expect([eventsIncomplete, revision]).toEqual([true, created.revision]);
});

test('a wait can be cancelled, and is never longer than 25 seconds', async () => {
  const { ada } = await startRoom();
  const aborter = new AbortController();
  const waiting = failure(ada.status({ waitMs: 25_000, signal: aborter.signal }));
  await ada.read('main.rs');
  aborter.abort();
  expect((await waiting).name).toBe('AbortError');
  expect((await failure(ada.status({ waitMs: 25_001 }))).code).toBe('INVALID_ARGUMENT');
});
