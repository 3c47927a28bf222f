import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { baseOf } from '../live/joining.ts';
import { Store } from './store.ts';

const base = (text: string) => baseOf({ data: Buffer.from(text), executable: false }, 'id');

test('the stored bases do not grow with the number of saves, and compacting them loses nothing', () => {
  const home = mkdtempSync(join(tmpdir(), 'crabrix-store-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folders = join(home, 'folders');
  mkdirSync(folders);
  const state = { root: '/project', inode: 1, expiresAt: Date.now() + 3_600_000 };
  const open = () => new Store(home, 'room', state, true, (error) => expect.unreachable(String(error)));
  const store = open();
  store.save();
  store.setBase('gone.rs', base('gone'));
  store.depart('gone.rs');
  for (let save = 0; save < 40; save++) store.setBase('large.rs', base(`${save}`.padEnd(1_000_000)));
  store.setBase('large.rs', base('last'));
  const next = base('next');
  store.intend('large.rs', base('unwritten'));
  store.intend('new.rs', next);
  store.setUnconfirmed({ receipt: { client: 1, clock: 2 }, changes: [] });
  store.compact();
  store.setBase('new.rs', next);
  store.close();
  expect(statSync(join(folders, readdirSync(folders)[0]!, 'bases')).size).toBeLessThan(2000);
  const again = open();
  again.close();
  expect([again.bases, again.departed, again.intents, again.unconfirmed?.receipt]).toEqual([
    new Map(Object.entries({ 'large.rs': base('last'), 'new.rs': next })),
    new Map([['gone.rs', base('gone')]]),
    new Map([['large.rs', base('unwritten')]]),
    { client: 1, clock: 2 },
  ]);
});
