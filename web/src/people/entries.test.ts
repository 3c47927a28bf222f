import { expect, test } from 'vitest';
import { type Entry, withEntry, withName, withTraffic } from './entries.ts';

const who = (name: string) => ({ id: name, name });
const VIEWERS = Array.from({ length: 40 }, (_, index) => who(`Viewer ${index}`));
const event = {
  kind: 'message',
  text: 'Hello',
  summary: false,
  sequence: 1,
  at: 0,
  by: who('Ada'),
  own: false,
} as const;
const said = withEntry([], { kind: 'event', event });
const all = (entries: Entry[], kind: 'join' | 'leave') =>
  VIEWERS.reduce((list, by) => withTraffic(list, kind, by), entries);

test('forty viewers who come and then reconnect again and again take one line', () => {
  let entries = all(said, 'join');
  expect(entries).toMatchObject([{ event }, { joined: VIEWERS, left: [] }]);
  for (let times = 0; times < 20; times++) entries = all(all(entries, 'leave'), 'join');
  expect(entries).toMatchObject([{ event }, { joined: VIEWERS, left: [] }]);
});

test('those who were here before and reconnect leave no line', () => {
  expect(all(all(said, 'leave'), 'join')).toEqual(said);
});

test('nothing but messages pushes a message out', () => {
  let entries = said;
  for (let times = 0; times < 500; times++) entries = withName(entries, who(`Name ${times}`), 'Bo');
  expect(entries).toHaveLength(201);
  expect(entries[0]).toMatchObject({ event });
});

test('old commits of large files stay in the list, without their copies of those files', () => {
  const change = { id: 'a', kind: 'modified', path: 'a.rs' };
  const whole = { ...change, before: { bytes: 20_000_000 }, after: { bytes: 20_000_000 } };
  const commit = { ...event, kind: 'edit', fileIds: ['a'], changes: [whole], typing: false } as any;
  const entries = [1, 2, 3].reduce((list) => withEntry(list, { kind: 'event', event: commit }), said);
  expect(entries[0]).toBe(said[0]);
  expect(entries.slice(1).map(({ event }: any) => event.changes)).toEqual([[change], [whole], [whole]]);
});
