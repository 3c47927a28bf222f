import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { numberedLines, Replica, refusal } from '../document/replica.fixture.ts';
import { planSave } from '../folder/save.ts';
import { changesBetween } from '../index.ts';
import { draftHunkRevert, draftRevert, hunksOf, ofCommit, patchOf, sinceStart } from './index.ts';

const bytes = (text: string) => new Uint8Array(Buffer.from(text));
const START = {
  'src/main.rs': { data: bytes(numberedLines(30)) },
  'src/crlf.rs': { data: bytes(`\uFEFF${numberedLines(12).replaceAll('\n', '\r\n')}`) },
  'mixed é.txt': { data: bytes('one\r\ntwo\nthree\rfour') },
  'logo.png': { data: Uint8Array.from({ length: 300 }, (_, at) => (at * at) % 256) },
  'run.sh': { data: bytes('#!/bin/sh\n'), executable: true },
  empty: { data: bytes('') },
};
const PATHS = [...Object.keys(START), 'src', 'new.rs', 'a b/c d.rs', 'empty/inside', 'Logo.png'];

const pick = (items, n) => items[n % items.length];

function operation({ files, recovery }, [kind, a, b]): any {
  const [chosen, path] = [pick(files, a), pick(PATHS, b)];
  const file = { id: chosen?.id ?? 'none' };
  const lines = (chosen && !chosen.binary ? chosen.text : '').split('\n');
  const text = lines.toSpliced(b % (lines.length + 1), a % 3, ...['', `-- ${b}`].slice(b % 3)).join('\n');
  const data = pick([bytes(`a\r\n${b}\r\n`), Uint8Array.of(0, a, b), bytes(''), bytes(`${b}`)], a);
  const restore = { kind: 'restore', id: pick(recovery, a)?.id ?? 'none', path };
  const writes = [{ text }, { text }, { text }, { data }].map((content) => ({ kind: 'write', file, ...content }));
  const others = [
    { kind: 'create', path, data, executable: a % 2 === 0 },
    { kind: 'move', file, path },
    { kind: 'move', file, path },
    { kind: 'delete', file },
    { kind: 'setExecutable', file, executable: b % 2 === 0 },
  ];
  return pick([...writes, ...others, restore], kind);
}

const script = fc.array(fc.tuple(fc.nat(9), fc.nat(255), fc.nat(255)), { minLength: 1, maxLength: 25, size: 'max' });

function play(a: Replica, rolls) {
  for (const roll of rolls) {
    try {
      a.operate([operation(a.view(), roll)]);
    } catch (error) {
      if (!(error instanceof CrabrixError)) throw error;
    }
  }
  return a;
}

const savedBy = ({ files }) =>
  Object.fromEntries(
    planSave<any>(files).files.map(({ path, file }) => [path, [Buffer.from(file.data()), file.executable]]),
  );

/** What real Git makes of the start and a patch. */
function applied(start: Record<string, { data: Uint8Array; executable?: boolean }>, patch: string) {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, { data, executable }] of Object.entries(start)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), data);
    chmodSync(join(folder, path), executable ? 0o755 : 0o644);
  }
  const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CEILING_DIRECTORIES: dirname(folder) };
  if (patch) execFileSync('git', ['apply'], { cwd: folder, input: patch, env, stdio: 'pipe' });
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    paths.map((path) => [relative(folder, path), [readFileSync(path), !!(statSync(path).mode & 0o100)]]),
  );
}

describe('the patch', () => {
  test('applied by Git to the start gives what is saved, after any edits, moves and deletions', async () => {
    const property = fc.asyncProperty(script, async (rolls) => {
      const view = play(Replica.of(START), rolls).fork().view();
      expect(applied(START, (await patchOf(view)).text)).toEqual(savedBy(view));
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 100) });
  });

  test('shows a move as a move, and holds only the lines around an edit', async () => {
    const a = Replica.of({ 'a.rs': 'abcdefghi'.replace(/./g, '$&\n') });
    a.operate([{ kind: 'move', file: { path: 'a.rs' }, path: 'b.rs' }]);
    a.type('b.rs', 'e', '!');
    expect((await patchOf(a.view())).text).toBe(
      'diff --git a/a.rs b/b.rs\nrename from a.rs\nrename to b.rs\n--- a/a.rs\n+++ b/b.rs\n@@ -2,7 +2,7 @@\n b\n c\n d\n-e\n+e!\n f\n g\n h\n',
    );
  });

  test('makes no Git repository and no Cargo setting that runs a command, and names a purged file', async () => {
    const start = { 'a/HEAD': { data: bytes('ref') }, 'gone.rs': { data: bytes('gone') } };
    const a = Replica.of(start);
    a.change(['a/objects/x', 'a/refs/x', '.cargo/config.toml'].map((path) => ({ path, text: 'build.rustc = "x"' })));
    const id = a.id('gone.rs');
    a.operate([
      { kind: 'delete', file: { id } },
      { kind: 'purge', id },
    ]);
    const { text, notes } = await patchOf(a.view());
    expect(Object.keys(applied(start, text)).sort()).toEqual([
      '.cargo/config.toml.from-room',
      'a/HEAD.from-room',
      'a/objects/x',
      'a/refs/x',
      'gone.rs',
    ]);
    expect(notes.at(-1)).toContain('"gone.rs" was purged');
  });
});

describe('reverting', () => {
  const revert = (a: Replica, differences) => a.commit(draftRevert(a.view(), differences, a.limits));
  function commit(a: Replica, changes) {
    const before = a.view();
    a.change(changes);
    return ofCommit(changesBetween(before, a.view()));
  }

  test('all changes brings the start back', () => {
    const property = fc.property(script, (rolls) => {
      const a = play(Replica.of(START), rolls);
      // A deleted file comes back as it last was, which the second round takes back too.
      for (let round = 0; round < 2; round++) revert(a, sinceStart(a.view()));
      expect([sinceStart(a.view()), savedBy(a.view())]).toEqual([[], savedBy(Replica.of(START).view())]);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test('one hunk keeps the others, and typing that came meanwhile', () => {
    const text = numberedLines(40);
    const a = Replica.of({ 'a.rs': text });
    a.change([{ path: 'a.rs', text: text.replace('value_3 ', 'first ').replace('value_30 ', 'second ') }]);
    const [difference] = sinceStart(a.view());
    const hunks = hunksOf(text, a.texts['a.rs']!);
    a.type('a.rs', 'value_29', '_typed');
    a.commit(draftHunkRevert(a.view(), difference!, hunks[1]!, a.limits));
    expect([hunks.length, a.texts['a.rs']]).toEqual([
      2,
      text.replace('value_3 ', 'first ').replace('value_29', '$&_typed'),
    ]);
  });

  test('a commit undoes that commit alone, wherever its files have gone', () => {
    const a = Replica.of({ 'a.rs': 'one\ntwo\nthree\n', 'old.rs': 'old' });
    const made = commit(a, [
      { path: 'a.rs', text: '1\ntwo\nthree\n' },
      { path: 'new.rs', text: '' },
      { path: 'old.rs', delete: true },
    ]);
    a.type('a.rs', 'three', '!');
    a.operate([{ kind: 'move', file: { path: 'a.rs' }, path: 'b.rs' }]);
    revert(a, made);
    expect(a.texts).toEqual({ 'b.rs': 'one\ntwo\nthree!\n', 'old.rs': 'old' });
  });

  test.each([
    ['a.rs', 'has been changed in the same place since'],
    ['new.rs', 'has been changed since'],
  ])('a commit is refused whole once %s has been typed in', (path, why) => {
    const a = Replica.of({ 'a.rs': 'one\n' });
    const made = commit(a, [
      { path: 'a.rs', text: 'x\n' },
      { path: 'new.rs', text: 'x\n' },
    ]);
    a.type(path, 'x', 'y');
    expect(refusal(() => revert(a, made)).message).toBe(`"${path}" ${why}, so nothing was reverted.`);
  });
});
