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
