import { describe, expect, test } from 'vitest';
import * as Y from 'yjs';
import { checkTyping, draftChanges, draftProject, findFile, growthOf } from '../index.ts';
import { numberedLines, Replica, refusal } from './replica.fixture.ts';

const MAIN = 'fn main() {\n    one();\n    two();\n}\n';

describe('a new project', () => {
  test('with no files is a hello world that can run', () => {
    expect(Replica.of({}).view()).toMatchObject({ entryFile: 'main.rs', edition: '2021', blocked: [] });
    expect(Replica.of({}).texts['main.rs']).toContain('Hello, world!');
  });

  test.each([
    [['src/main.rs', 'main.rs'], 'main.rs'],
    [['src/lib.rs', 'src/main.rs'], 'src/main.rs'],
    [['src/lib.rs', 'src/parse.rs'], 'src/lib.rs'],
    [['hello.rs', 'README.md'], 'hello.rs'],
    [['a.rs', 'b.rs'], null],
  ])('of %j has the entry %s', (paths, entry) => {
    const view = Replica.of(Object.fromEntries(paths.map((path) => [path, '']))).view();
    expect(view.entryFile).toBe(entry);
    expect(view.blocked.map(({ reason }) => reason)).toEqual(entry ? [] : ['no-entry']);
  });

  test('with CRLF and a BOM is the same on every client, and typing on line 3 lands there', () => {
    const a = new Replica();
    const draft = a.commit(draftProject({ name: 'x', files: { 'main.rs': '\uFEFFa\r\nb\r\nc\r\n' } }, a.limits));
    const b = a.fork();
    b.text(b.id('main.rs'))!.insert(4, '!');
    expect(draft.normalized).toEqual(['main.rs']);
    expect(a.pull(b).texts).toEqual({ 'main.rs': 'a\nb\n!c\n' });
    expect(a.fork().view()).toEqual(b.view());
  });
});

describe('the view', () => {
  test('shares unchanged files, and its revision follows content alone', () => {
    const a = Replica.of({ 'main.rs': MAIN, 'other.rs': 'é' });
    const first = a.view();
    a.commit(draftChanges(first, { changes: [] }, a), 'hello');
    expect(a.view()).toBe(first);
    a.type('main.rs', 'one', '!');
    expect(a.view().files[1]).toBe(first.files[1]);
    expect(a.view().revision).not.toBe(first.revision);
    a.change([{ path: 'main.rs', text: MAIN }]);
    expect(a.view().revision).toBe(first.revision);
    expect(first.revision).toMatch(/^[0-9a-f]{32}$/);
    expect(first.files[1]!.bytes).toBe(2);
  });

  test('is up to date inside an observer', () => {
    const a = Replica.of({ 'main.rs': 'a' });
    const seen = [];
    a.text(a.id('main.rs'))!.observe(() => seen.push(a.texts['main.rs']));
    a.type('main.rs', 'a', 'b');
    expect(seen).toEqual(['ab']);
  });

  test('a missing file names the near ones', () => {
    const view = Replica.of({ 'src/main.rs': '', 'b.rs': '' }).view();
    expect(refusal(() => findFile(view, { path: 'Main.rs' }))).toMatchObject({
      code: 'FILE_NOT_FOUND',
      details: { near: ['src/main.rs'] },
    });
    expect(findFile(view, { path: '.\\src\\main.rs' }).path).toBe('src/main.rs');
  });
});

describe('simultaneous changes', () => {
  test('a rename keeps a simultaneous edit, and the entry follows it', () => {
    const a = Replica.of({ 'main.rs': MAIN });
    const b = a.fork();
    a.operate([{ kind: 'move', file: { path: 'main.rs' }, path: 'app.rs' }]);
    b.type('main.rs', 'one', '_more');
    expect(a.pull(b).texts).toEqual({ 'app.rs': MAIN.replace('one', 'one_more') });
    expect(a.view().entryFile).toBe('app.rs');
  });

  test('typing that raced a delete is in the recovery row', () => {
    const a = Replica.of({ 'main.rs': MAIN });
    const b = a.fork();
    a.change([{ path: 'main.rs', delete: true }]);
    b.type('main.rs', 'one', '_more');
    expect(findFile(a.pull(b).view(), { id: b.id('main.rs') }).text).toContain('one_more');
  });

  test('two folders moved into each other keep every file', () => {
    const a = Replica.of({ 'x/1.rs': '1', 'y/2.rs': '2' });
    const b = a.fork();
    a.operate([{ kind: 'moveFolder', from: 'x', to: 'y/x' }]);
    b.operate([{ kind: 'moveFolder', from: 'y', to: 'x/y' }]);
    a.sync(b);
    expect(a.texts).toEqual({ 'x/y/2.rs': '2', 'y/x/1.rs': '1' });
    expect(b.view()).toEqual(a.view());
  });

  function clashing(first, second) {
    const a = Replica.of({ 'main.rs': '' });
    const b = a.fork();
    a.change([{ path: first, text: 'a' }]);
    b.change([{ path: second, text: 'b' }]);
    const { files } = a.pull(b).view();
    return {
      a,
      loser: files.find((file) => file.conflict)!,
      winner: files.find((file) => file.text && !file.conflict)!,
    };
  }

  test.each([
    ['x.rs', 'x.rs'],
    ['x.rs', 'X.rs'],
    ['x', 'x/y.rs'],
  ])('%s and %s both stay, and block the project until one moves', (first, second) => {
    const { a, loser } = clashing(first, second);
    expect(Object.values(a.texts).sort()).toEqual(['', 'a', 'b']);
    expect(loser.path).toMatch(/^conflict-/);
    expect(a.view().blocked).toMatchObject([{ reason: 'path-conflict', path: loser.path }]);
    a.operate([{ kind: 'move', file: { path: loser.path }, path: 'z.rs' }]);
    expect(a.view().blocked).toEqual([]);
  });

  test('the loser gets the path when the winner goes, unless the same plan gives it away', () => {
    const { a, loser, winner } = clashing('x.rs', 'x.rs');
    const b = a.fork();
    a.operate([{ kind: 'delete', file: { id: winner.id } }]);
    expect(a.texts['x.rs']).toBe(loser.text);
    b.operate([
      { kind: 'delete', file: { id: winner.id } },
      { kind: 'create', path: 'x.rs', text: 'new' },
    ]);
    expect(b.texts).toMatchObject({ 'x.rs': 'new', [loser.path]: loser.text });
  });

  test('a project pushed past a limit stays readable and may shrink, but not grow', () => {
    const a = Replica.of({ 'main.rs': '12345678' }, { maxFileBytes: 10 });
    const b = a.fork();
    a.type('main.rs', '1', 'aa');
    b.type('main.rs', '8', 'bb');
    expect(a.pull(b).view().blocked).toMatchObject([{ reason: 'file-too-large', path: 'main.rs' }]);
    expect(refusal(() => checkTyping(a.view(), a.id('main.rs'), growthOf('x'), a.limits)).code).toBe('LIMIT_EXCEEDED');
    expect(() => checkTyping(a.view(), a.id('main.rs'), growthOf('', 'x'), a.limits)).not.toThrow();
    expect(refusal(() => a.change([{ path: 'main.rs', text: 'x'.repeat(13) }])).code).toBe('LIMIT_EXCEEDED');
    expect(a.change([{ path: 'main.rs', text: 'x'.repeat(11) }]).changed).toBe(true);
  });

  test.each(['\n', '\r\n'])(
    'typing in a deleted file with %j line ends stops where it can still be restored',
    (eol) => {
      const a = Replica.of({ 'main.rs': { data: new TextEncoder().encode(`//${eol}`) } }, { maxFileBytes: 20 });
      const id = a.id('main.rs');
      a.change([{ path: 'main.rs', delete: true }]);
      const fits = '\n'.repeat(18 / eol.length - 1);
      expect(refusal(() => checkTyping(a.view(), id, growthOf(`${fits}\n`), a.limits)).code).toBe('LIMIT_EXCEEDED');
      checkTyping(a.view(), id, growthOf(fits), a.limits);
      a.text(id)!.insert(2, fits);
      a.operate([{ kind: 'restore', id }]);
      expect(a.view()).toMatchObject({ files: [{ bytes: 20 }], blocked: [] });
    },
  );
});

describe('state of the wrong shape', () => {
  const record = (fields) => new Y.Map(Object.entries(fields));

  test('bad paths get safe names, and a record with no path is an orphan', () => {
    const a = Replica.of({ 'main.rs': '' });
    const files = a.doc.getMap('files');
    files.set('up', record({ path: '../../etc/passwd', text: new Y.Text('up') }));
    files.set('pem', record({ path: 'server.pem', text: new Y.Text('') }));
    files.set('lost', record({ path: 7, text: new Y.Text('lost') }));
    files.set('junk', 7);
    expect(Object.keys(a.texts)).toEqual(['conflict-pem-server.pem.txt', 'conflict-up-passwd', 'main.rs']);
    expect(a.view().recovery).toMatchObject([{ id: 'lost', orphan: true, text: 'lost' }]);
    expect(refusal(() => a.operate([{ kind: 'restore', id: 'lost' }])).code).toBe('INVALID_ARGUMENT');
    a.operate([{ kind: 'restore', id: 'lost', path: 'found.rs' }]);
    expect(a.texts['found.rs']).toBe('lost');
  });

  test('CR, NUL, embeds, formats and half pairs in a text do not shift edits or typing', () => {
    const a = Replica.of({ 'main.rs': 'one two' });
    const text = a.text(a.id('main.rs'))!;
    text.insert(0, 'a\r\n\0\uD83D ');
    text.insertEmbed(0, { image: 'x' });
    text.format(0, 9, { bold: true });
    const b = a.fork();
    expect(b.view()).toEqual(a.view());
    b.change([{ path: 'main.rs', edits: [{ oldText: 'two', newText: 'three' }] }]);
    b.type('main.rs', 'one', '!');
    expect(a.pull(b).texts['main.rs']).toBe('\uFFFDa \n\uFFFD\uFFFD one! three');
    a.change([{ path: 'main.rs', text: 'one! three' }]);
    expect(text.toString()).toBe('one! three');
    expect(text.length).toBe(10);
  });
});

describe('the journal', () => {
  test('keeps the last 100 messages, and every operation ID', () => {
    const a = Replica.of({ 'main.rs': '' });
    for (let n = 0; n < 2000; n++) a.commit(draftChanges(a.view(), { changes: [] }, a), `message ${n}`, `id-${n}`);
    const late = a.fork();
    expect(late.messages().map(({ text }) => text)).toEqual(
      Array.from({ length: 100 }, (_, n) => `message ${1900 + n}`),
    );
    expect([1999, 0, 2000].map((n) => late.commitHash(`id-${n}`))).toEqual(['hash', 'hash', undefined]);
    expect(Y.encodeStateAsUpdateV2(a.doc).length).toBeLessThan(100_000);
  });

  test("a peer's message always has a time that RFC 3339 can express", () => {
    const a = Replica.of({ 'main.rs': '' });
    a.doc.getArray('messages').push([8e15, -8e15, 1000].map((at) => ['id', 'peer', 'Peer', 'hi', at, 'message']));
    expect(a.messages().map(({ at }) => at)).toEqual([1000, 0, 0]);
  });

  test('says once what each update touched', () => {
    const a = Replica.of({ 'main.rs': MAIN, 'b.rs': '' });
    const b = a.fork();
    b.takeTouched();
    a.commit(draftChanges(a.view(), { changes: [{ path: 'b.rs', text: 'x' }] }, a), 'Fill b');
    expect(b.pull(a).takeTouched()).toMatchObject({
      fileIds: [a.id('b.rs')],
      messages: [{ text: 'Fill b', kind: 'commit', author: { id: 'a', name: 'Agent' } }],
      structure: false,
    });
    a.operate([{ kind: 'move', file: { path: 'main.rs' }, path: 'c.rs' }]);
    expect(b.pull(a).takeTouched()).toEqual({ fileIds: [a.id('c.rs')], messages: [], structure: true });
    expect(b.takeTouched()).toEqual({ fileIds: [], messages: [], structure: false });
  });
});

test('a text stays right through a long history of edits and typing, read often or seldom', () => {
  const a = Replica.of({ 'main.rs': numberedLines(300) });
  const b = a.fork();
  for (let n = 0; n < 1500; n++) {
    const line = (n * 37) % 300;
    a.change([{ path: 'main.rs', edits: [{ oldText: `value_${line} =`, newText: `value_${line} = ${n} +` }] }]);
    a.text(a.id('main.rs'))!.insert(a.texts['main.rs']!.indexOf(`compute(${line},`), '😀');
    if (n % 500 < 100 || n % 500 === 499) expect(b.pull(a).texts['main.rs']).toBe(a.text(a.id('main.rs'))!.toString());
  }
  expect(a.texts['main.rs']).toMatch(/^ {4}let value_0 = 1200 \+ 900 \+ 600 \+ 300 \+ 0 \+ (😀){5}compute\(0,/u);
  expect(a.fork().view()).toEqual(b.view());
});
