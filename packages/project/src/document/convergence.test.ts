import { CrabrixError } from '@crabrix/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { Project, pathProblem, splitsPair } from '../index.ts';
import { PathSet } from '../paths/path-set.ts';
import { Replica } from './replica.fixture.ts';

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 150), endOnFailure: true };
const PATHS = ['main.rs', 'Main.rs', 'a', 'a/b.rs', 'a/c/d.rs', 'c/b.rs', 'c/a/e.rs', 'x.rs'];
const FOLDERS = ['a', 'c', 'a/c', 'c/a', 'x.rs'];

const pick = (items, n) => items[n % items.length];
const allText = (view) => [...view.files, ...view.recovery].map(({ text }) => text).join('');
const sizes = (rows) => rows.map(({ path, bytes }) => ({ path, bytes }));
/** Every keystroke types a character of its own. */
const typedIn = (text) => text.match(/[\u4E00-\u9FFF]/g) ?? [];

function checkView(replica) {
  const view = replica.view();
  const taken = new PathSet();
  for (const { path } of view.files) {
    expect(taken.clash(path)).toBeUndefined();
    taken.add(path);
  }
  for (const file of [...view.files, ...view.recovery]) {
    const { id, path, text, bytes } = file;
    // Not through the fixture, which would give every file a shared text.
    const { length } = Project.prototype.text.call(replica, id) ?? text;
    expect([pathProblem(path), bytes, text.length]).toEqual([
      undefined,
      file.format.mixed ? bytes : file.data().length,
      length,
    ]);
    expect(text).not.toMatch(/[\r\0\p{Cs}]/u);
  }
  return view;
}

function operation(view, [kind, a, b]) {
  const [file, path] = [{ id: pick(view.files, a)?.id ?? 'none' }, pick(PATHS, b)];
  const id = pick(view.recovery, a)?.id ?? 'none';
  const lines = (pick(view.files, a)?.text ?? '').split('\n');
  return pick(
    [
      { kind: 'create', path, text: `made\n😀 ${a}\n` },
      { kind: 'copy', file, path },
      { kind: 'write', file, text: lines.toSpliced(b % lines.length, a % 2, `line 😁 ${b}`).join('\n') },
      { kind: 'move', file, path },
      { kind: 'moveFolder', from: pick(FOLDERS, a), to: pick(FOLDERS, b) },
      { kind: 'delete', file },
      { kind: 'deleteFolder', path: pick(FOLDERS, a) },
      { kind: 'restore', id, path: b % 2 ? path : undefined },
      { kind: 'purge', id },
      { kind: 'setEntry', file },
      { kind: 'setEdition', edition: pick(['2021', '2024'], a) },
      { kind: 'setName', name: `name ${a % 3}` },
    ],
    kind,
  );
}

/** Applies a plan if it is valid, and checks that the outcome is the one it promised. */
function tryPlan(replica, operations) {
  const before = replica.view();
  let draft;
  try {
    draft = replica.operate(operations);
  } catch (error) {
    if (!(error instanceof CrabrixError)) throw error;
    expect(replica.view()).toBe(before);
    return;
  }
  const { revision, name, entryFile, edition, files, recovery, blocked } = checkView(replica);
  // What was patched into the last view is what a newcomer reads from scratch.
  expect(replica.fork().view()).toEqual(replica.view());
  expect(draft.changed).toBe(revision !== before.revision);
  expect(draft.after).toMatchObject({ name, entryFile, edition, files: sizes(files) });
  expect(draft.after.blocked.map(({ reason }) => reason)).toEqual(blocked.map(({ reason }) => reason));
  expect(draft.after.recovery.map(({ path }) => path)).toEqual(recovery.map(({ path }) => path));
}

const dice = fc.tuple(fc.nat(11), fc.nat(999), fc.nat(999));
const steps = (...actions) =>
  fc.array(fc.tuple(fc.nat(2), fc.constantFrom(...actions), fc.array(dice, { minLength: 1, maxLength: 3 })), {
    maxLength: 60,
    size: 'max',
  });

function threeReplicas() {
  const first = Replica.of({ 'main.rs': 'one\ntwo 😀\nthree\n', 'a/b.rs': 'b\n', 'c/b.rs': '' }, { maxFiles: 6 });
  return [first, first.fork(), first.fork()];
}

function converge(replicas) {
  for (const replica of [...replicas, ...replicas]) replica.sync(replicas[0]);
  const view = checkView(replicas[0].fork());
  for (const replica of replicas) expect([replica.view(), replica.messages()]).toEqual([view, replicas[0].messages()]);
  return view;
}

test('three replicas agree after any operations and typing, and lose only what was seen and removed, or purged', () => {
  const property = fc.property(steps('plan', 'plan', 'plan', 'type', 'type', 'pull'), (script) => {
    const replicas = threeReplicas();
    const typed = new Map();
    const [removed, purged] = [new Set(), new Set()];
    for (const [who, action, rolls] of script) {
      const [replica, [, a, b]] = [replicas[who], rolls[0]];
      const before = checkView(replica);
      const file = pick(before.files, a);
      if (action === 'pull') replica.pull(pick(replicas, a));
      if (action === 'type' && file) {
        const [key, at] = [String.fromCharCode(0x4e00 + typed.size), b % (file.text.length + 1)];
        replica.text(file.id).insert(splitsPair(file.text, at) ? at - 1 : at, key);
        typed.set(key, file.id);
      }
      if (action !== 'plan') continue;
      const operations = rolls.map((roll) => operation(before, roll));
      tryPlan(replica, operations);
      if (replica.view() === before) continue;
      for (const { kind, id, file, text } of operations) {
        if (kind === 'purge') purged.add(id);
        const seen = kind === 'write' ? before.files.find(({ id }) => id === file.id).text : '';
        for (const key of typedIn(seen)) if (!text.includes(key)) removed.add(key);
      }
    }
    const text = allText(converge(replicas));
    const lost = [...typed].filter(([key, id]) => !text.includes(key) && !removed.has(key) && !purged.has(id));
    expect(lost).toEqual([]);
  });
  fc.assert(property, RUNS);
});

function junk(n) {
  const nested = (path) =>
    new Y.Map([
      ['path', path],
      ['text', new Y.Text('a\r\n\0b')],
    ]);
  return pick(
    [
      ...[null, 7, true, '', '../x', 'x'.repeat(300), 'con', '.env', 'a.key', 'a\u202E', './a', 'e\u0301', 'a/'],
      ...[
        { a: 1 },
        [1],
        ['id', 1, {}, 'text', Number.NaN],
        new Uint8Array(2),
        new Y.Array(),
        new Y.Map(),
        new Y.XmlText('x'),
      ],
      ...[
        new Y.Text('text'),
        new Y.XmlElement('p'),
        nested('main.rs'),
        nested('/'),
        nested(undefined),
        nested('.git/x.pem'),
      ],
    ],
    n,
  );
}

function vandalise(replica, [kind, a, b]) {
  const { doc } = replica;
  const id = pick(replica.view().files, a)?.id;
  const text = replica.text(id ?? '');
  const actions = [
    () => doc.getMap('files').set(pick(['x', 'X', '__proto__', '', 'a/b', id ?? 'y'], a), junk(b)),
    () =>
      doc
        .getMap('files')
        .get(id)
        ?.set(pick(['path', 'path', 'text', 'deleted', 'blob', 'replacement', 'format', 'from'], b), junk(a)),
    () => doc.getMap('settings').set(pick(['name', 'entry', 'edition'], a), junk(b)),
    () => doc.getArray(pick(['messages', 'commits'], a)).unshift([junk(b)]),
    () => text?.insert(b % (text.length + 1), pick(['\r\n', '\0', '\uDE00!', '\uFEFF', '😀'], a)),
    () => text?.insertEmbed(b % (text.length + 1), a % 2 ? { a } : new Y.Map()),
    // Up to the end: a format that stops inside a pair can spoil it in the sender's own copy alone.
    () => text?.format(0, text.length, { bold: a % 2 ? true : null }),
    () => text?.length && text.delete(b % text.length, 1),
    () => {
      const stranger = new Y.Doc();
      const root = pick(['files', 'settings', 'messages', 'commits'], a);
      if (b % 2) stranger.getText(root).insert(0, 'text', { bold: true });
      else stranger.getMap(root).set('key', junk(b));
      Y.applyUpdate(doc, Y.encodeStateAsUpdate(stranger));
    },
  ];
  pick(actions, kind)();
}

test('whatever a peer puts into the document, replicas read it alike and can go on editing', () => {
  const property = fc.property(steps('plan', 'junk', 'junk', 'pull'), (script) => {
    const replicas = threeReplicas();
    for (const [who, action, rolls] of script) {
      const replica = replicas[who];
      if (action === 'pull') replica.pull(pick(replicas, rolls[0][1]));
      if (action === 'junk') for (const roll of rolls) vandalise(replica, roll);
      if (action === 'plan') tryPlan(replica, [operation(replica.view(), rolls[0])]);
      checkView(replica);
      replica.takeTouched();
      expect(replica.commitHash('never used')).toBeUndefined();
    }
    converge(replicas);
  });
  fc.assert(property, RUNS);
});
