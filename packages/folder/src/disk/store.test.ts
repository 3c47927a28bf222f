import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { baseOf } from '../live/joining.ts';
import type { BaseChanges } from '../reconcile/state.ts';
import { Store } from './store.ts';

vi.mock('node:fs', { spy: true });
vi.mock('node:v8', { spy: true });

const base = (text: string) => baseOf({ data: Buffer.from(text), executable: false }, 'id');

function startStore() {
  const home = mkdtempSync(join(tmpdir(), 'crabrix-store-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folders = join(home, 'folders');
  mkdirSync(folders);
  const state = { root: '/project', identity: '1 1', expiresAt: Date.now() + 3_600_000 };
  const failures: unknown[] = [];
  const open = () => {
    const opened = new Store(home, 'room', state, true, (error) => failures.push(error));
    onTestFinished(() => opened.close());
    return opened;
  };
  const store = open();
  store.begin();
  return { store, open, failures, journal: join(folders, readdirSync(folders)[0]!, 'bases') };
}

test('the stored bases do not grow with the number of saves, and compacting them loses nothing', () => {
  const { store, open, failures, journal } = startStore();
  store.setBase('gone.rs', base('gone'));
  store.depart('gone.rs');
  for (let save = 0; save < 40; save++) store.setBase('large.rs', base(''.padEnd(1_000_000, `${save} `)));
  store.setBase('large.rs', base('last'));
  const next = base('next');
  store.intend('large.rs', base('unwritten'));
  store.intend('new.rs', next);
  store.setUnconfirmed({ receipt: { client: 1, clock: 2 }, changes: [] });
  store.compact();
  store.setBase('new.rs', next);
  store.close();
  expect(failures).toEqual([]);
  expect(statSync(journal).size).toBeLessThan(2000);
  const again = open();
  again.close();
  expect([again.bases, again.departed, again.intents, again.unconfirmed?.receipt]).toEqual([
    new Map(Object.entries({ 'large.rs': base('last'), 'new.rs': next })),
    new Map([['gone.rs', base('gone')]]),
    new Map([['large.rs', base('unwritten')]]),
    { client: 1, clock: 2 },
  ]);
});

test('a small save of a large file is stored small, and many of them still lead to a rewrite', () => {
  const { store, journal } = startStore();
  const saves = ['first', 'second'].map((word) => base(`${'a'.repeat(1_000_000)}${word}${'z'.repeat(1_000_000)}`));
  for (let save = 0; save < 400; save++) store.setBase('large.rs', saves[save % 2]);
  const { size } = statSync(journal);
  expect(size).toBeLessThan(2_100_000);
  store.compact();
  expect(statSync(journal).size).toBeLessThan(size - 30_000);
});

test('what is written is stored once, with the history that it got afterwards', () => {
  const { store, open, journal } = startStore();
  const next = base('new '.repeat(25_000));
  const history = [{ by: 'room' as const, at: 1, undo: [] }];
  store.intend('a.rs', next);
  store.setBase('a.rs', { ...next, history });
  store.close();
  expect([statSync(journal).size < 110_000, open().bases.get('a.rs')]).toEqual([true, { ...next, history }]);
});

test('saves that change a large file in places far apart are stored small, and come back whole', () => {
  const lines = Array.from({ length: 20_000 }, (_, line) => `let value_${line % 5000} = compute(${line % 7});\n`);
  const edit = fc.tuple(fc.nat(lines.length), fc.constantFrom(0, 1, 200), fc.constantFrom('', 'new\n', lines[9]!));
  const property = fc.property(fc.array(fc.array(edit, { maxLength: 4 }), { maxLength: 3 }), (saves) => {
    const { store, open, journal } = startStore();
    const now = [...lines];
    store.setBase('large.rs', base(now.join('')));
    const { size } = statSync(journal);
    for (const edits of saves) {
      for (const [at, removed, added] of edits) now.splice(at, removed, added);
      store.setBase('large.rs', base(now.join('')));
    }
    store.close();
    expect(statSync(journal).size - size).toBeLessThanOrEqual(saves.length * 60_000);
    expect(Buffer.from(open().bases.get('large.rs')!.data).equals(Buffer.from(now.join('')))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('bases, intents and unconfirmed saves come back with their histories, whatever they shared', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 6 });
  const action = fc.constantFrom('setBase', 'intend', 'written', 'depart', 'send', 'forget');
  const property = fc.property(fc.array(fc.tuple(action, fc.constantFrom('a', 'b'), text, fc.nat(3))), (actions) => {
    const { store, open } = startStore();
    for (const [at, [action, path, text, dropped]] of actions.entries()) {
      const old = store.bases.get(path)?.history ?? [];
      const history = [{ by: 'room' as const, at, undo: [] }, ...old.filter((_, index) => index + 1 !== dropped)];
      const next = { ...base(text), history };
      const change = { path, kind: 'changed' as const, bases: [[path, next]] as BaseChanges, remarks: [] };
      if (action === 'send') store.setUnconfirmed({ receipt: { client: 1, clock: at }, changes: [change] });
      else if (action === 'written') store.setBase(path, store.intents.get(path));
      else store[action === 'forget' ? 'setBase' : action](path, action === 'forget' ? undefined : next);
    }
    store.close();
    const parts = ({ bases, departed, intents, unconfirmed }: Store) => [bases, departed, intents, unconfirmed];
    expect(parts(open())).toEqual(parts(store));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('no damaged byte of the stored bases goes unnoticed', () => {
  const { store, open, journal } = startStore();
  store.setBase('a.rs', base('first'));
  store.setBase('a.rs', base('second'));
  store.close();
  const [whole, stateFile] = [readFileSync(journal), join(journal, '../state.json')];
  const state = readFileSync(stateFile);
  for (let at = 0; at < whole.length; at++) {
    writeFileSync(stateFile, state);
    writeFileSync(
      journal,
      whole.map((byte, index) => (index === at ? byte ^ 0x10 : byte)),
    );
    const { isResumed, hasLostBases, bases } = open();
    expect([at, isResumed, hasLostBases, bases.size]).toEqual([at, false, true, 0]);
  }
});

test('bases in the format of a newer Node are refused, and stay as they are', () => {
  const { store, open, journal } = startStore();
  const newer = serialize(['base', 'a.rs', base('a')]);
  // V8's format begins with its version.
  newer[1] = 99;
  vi.mocked(serialize).mockReturnValueOnce(newer);
  store.setBase('a.rs', base('a'));
  store.close();
  const before = readFileSync(journal);
  expect(open).toThrow('newer Node');
  expect(readFileSync(journal)).toEqual(before);
});

test.for(['compact', 'close', 'crash'] as const)('a full disk leaves no gap in the bases, with a %s next', (next) => {
  const { store, open, failures } = startStore();
  store.setBase('a.rs', base('old'));
  vi.mocked(writeSync).mockImplementationOnce(() => {
    throw new Error('ENOSPC');
  });
  store.setBase('a.rs', base('new'));
  store.setBase('b.rs', base('b'));
  if (next !== 'crash') store[next]();
  const { hasLostBases, bases } = open();
  const whole = { 'a.rs': base('new'), 'b.rs': base('b') };
  expect([failures.length, hasLostBases]).toEqual([1, next === 'crash']);
  expect(Object.fromEntries(bases)).toEqual(next === 'crash' ? {} : whole);
  store.close();
});
