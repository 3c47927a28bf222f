import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Replica, refusal } from '../document/replica.fixture.ts';
import {
  changesBetween,
  decoded,
  decodeText,
  draftChanges,
  draftOperations,
  fileAt,
  formattedLike,
  NotLoaded,
  TextContent,
} from '../index.ts';

const bytes = (text: string) => new Uint8Array(Buffer.from(text));
const saved = (replica: Replica, path = 'a.rs') => Buffer.from(fileAt(replica.view(), path)!.data());
const holding = (text: string) => Replica.of({ 'a.rs': { data: bytes(text) } });
const PNG = Uint8Array.of(137, 80, 78, 71, 0, 255);

const rawText = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\n', '\r\n', '\r', '\uFEFF'), maxLength: 12 });

test('any bytes come back as they went in, also after the file has been opened, or edited and changed back', () => {
  const property = fc.property(fc.oneof(rawText.map(bytes), fc.uint8Array()), (data) => {
    const a = Replica.of({ 'a.rs': { data } });
    const { revision } = a.view();
    expect(saved(a).equals(data)).toBe(true);
    const text = a.text(a.id('a.rs'));
    expect(!!text).toBe(!!decodeText(data));
    text?.insert(0, 'x');
    text?.delete(0, 1);
    expect([saved(a.fork()).equals(data), a.view().revision]).toEqual([true, revision]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('bytes written over a text are the bytes that come back', () => {
  const property = fc.property(rawText, rawText, rawText, (first, ...later) => {
    const a = holding(first);
    for (const text of later) {
      a.operate([{ kind: 'write', file: { path: 'a.rs' }, data: bytes(text) }]);
      expect(saved(a.fork()).toString()).toBe(text);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('whatever its line ends, an edited file reads back as the edited text', () => {
  const property = fc.property(rawText, rawText, (first, edited) => {
    const a = holding(first);
    a.change([{ path: 'a.rs', text: `x${edited}` }]);
    expect(decodeText(saved(a))!.text).toBe(a.texts['a.rs']);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the text that is remembered for formatted bytes is what they decode to', () => {
  const property = fc.property(rawText, rawText, (file, text) => {
    const data = formattedLike(new TextContent(text.replaceAll('\r', '')), bytes(file))!;
    expect(decoded(data)).toEqual(decodeText(data));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['CRLF and a byte order mark', '\uFEFFone\r\ntwo\r\nthree\r\n', '\uFEFFone\r\n2\r\nnew\r\nthree\r\n'],
  ['mixed line ends', 'one\ntwo\r\nthree\n', 'one\n2\r\nnew\r\nthree\n'],
  ['CR alone', 'one\rtwo\rthree', 'one\r2\rnew\rthree'],
])('an edited file keeps its %s', (_, before, after) => {
  const a = holding(before);
  a.change([{ path: 'a.rs', edits: [{ oldText: 'two\n', newText: '2\nnew\n' }] }]);
  expect(saved(a.fork()).toString()).toBe(after);
});

describe('a binary file', () => {
  const withLogo = () => Replica.of({ 'main.rs': '', 'logo.png': { data: PNG, executable: true } });

  test('cannot be edited, and can be copied and replaced', () => {
    const a = withLogo();
    const edits = [{ oldText: 'P', newText: 'Q' }];
    expect(refusal(() => a.change([{ path: 'logo.png', edits }])).message).toContain('"logo.png" is not UTF-8 text');
    a.operate([
      { kind: 'copy', file: { path: 'logo.png' }, path: 'copy.png' },
      { kind: 'write', file: { path: 'logo.png' }, data: Uint8Array.of(0, 1) },
    ]);
    expect([[...saved(a, 'copy.png')], [...saved(a, 'logo.png')]]).toEqual([[...PNG], [0, 1]]);
    expect(fileAt(a.view(), 'copy.png')).toMatchObject({ binary: true, executable: true, original: undefined });
    expect(fileAt(a.view(), 'logo.png')!.original!.content.data()).toEqual(PNG);
  });

  test('that someone else has replaced is not overwritten by a merge', () => {
    const a = withLogo();
    const base = a.view();
    const write = (byte: number) => [
      { kind: 'write' as const, file: { path: 'logo.png' }, data: Uint8Array.of(0, byte) },
    ];
    a.operate(write(1));
    expect(refusal(() => a.operate(write(2), base)).code).toBe('REVISION_CONFLICT');
  });

  test('that replaces a text leaves the text, and typing in it, in recovery', () => {
    const a = holding('text');
    const b = a.fork();
    a.operate([{ kind: 'write', file: { path: 'a.rs' }, data: PNG }]);
    b.type('a.rs', 'text', '!');
    expect([[...saved(a.pull(b))], a.view().recovery[0]!.text]).toEqual([[...PNG], 'text!']);
  });
});

test('a file remembers how the room began with it, through moves, edits and its purge', () => {
  const a = Replica.of({ 'a.rs': 'first', 'b.rs': '' });
  const [id, start] = [a.id('a.rs'), a.view()];
  for (const path of ['x.rs', 'y.rs']) a.operate([{ kind: 'move', file: { id }, path }]);
  a.operate([
    { kind: 'write', file: { id }, text: 'second' },
    { kind: 'setExecutable', file: { id }, executable: true },
  ]);
  expect(fileAt(a.fork().view(), 'y.rs')).toMatchObject({
    executable: true,
    original: { path: 'a.rs', executable: false, content: { text: 'first' } },
  });
  expect(changesBetween(start, a.view())).toMatchObject([{ id, kind: 'moved', from: 'a.rs', path: 'y.rs' }]);
  a.operate([
    { kind: 'delete', file: { id } },
    { kind: 'purge', id },
  ]);
  expect(a.fork().view().purged).toEqual([{ id, path: 'a.rs' }]);
});

describe('content that has not been fetched', () => {
  const stranger = () => new Replica().pull(Replica.of({ 'a.rs': 'one\ntwo\n', 'b.rs': 'b', 'c.rs': 'c' }));

  test('is never taken for an empty file', () => {
    const [file] = stranger().view().files;
    expect(file).toMatchObject({ loaded: false, bytes: 8 });
    expect(() => file!.text).toThrow(NotLoaded);
    expect(() => file!.data()).toThrow(NotLoaded);
  });

  test('is asked for all at once by a draft that needs it', () => {
    const b = stranger();
    const changes = ['a.rs', 'c.rs'].map((path) => ({ path, text: '' }));
    const { contents } = refusal(() => draftChanges(b.view(), { changes }, b)) as NotLoaded;
    expect(contents).toMatchObject([{ path: 'a.rs' }, { path: 'c.rs' }]);
  });

  test('is asked for all at once by a draft that moves files and then edits them', () => {
    const b = stranger();
    const changes = ['a', 'c'].flatMap((name) => [
      { path: `${name}.rs`, moveTo: `src/${name}.rs` },
      { path: `src/${name}.rs`, text: '' },
    ]);
    const { contents } = refusal(() => draftChanges(b.view(), { changes }, b)) as NotLoaded;
    expect(contents).toMatchObject([{ path: 'a.rs' }, { path: 'c.rs' }]);
  });

  test('is not needed to move or delete a file', () => {
    const b = stranger();
    const draft = b.operate([
      { kind: 'move', file: { path: 'b.rs' }, path: 'd.rs' },
      { kind: 'delete', file: { path: 'a.rs' } },
    ]);
    expect(draft.files).toMatchObject([{ kind: 'deleted', linesRemoved: 2 }, { kind: 'moved' }]);
  });

  test('is taken only as the bytes that the document names', () => {
    const [file] = stranger().view().files;
    file!.blob!.offer(bytes('one\nTWO\n'));
    expect(file!.loaded).toBe(false);
    file!.blob!.offer(bytes('one\ntwo\n'));
    expect(file!.text).toBe('one\ntwo\n');
  });
});

describe('the first edits of a file', () => {
  test('that race each other, typed or committed, all stay and the text is there once', () => {
    const a = holding('one two three');
    const [b, c] = [a.fork(), a.fork()];
    a.type('a.rs', 'one', '!');
    b.type('a.rs', 'three', '?');
    c.change([{ path: 'a.rs', edits: [{ oldText: 'two', newText: '2' }] }]);
    expect(a.pull(b).pull(c).texts['a.rs']).toBe('one! 2 three?');
    expect(c.pull(b).pull(a).view()).toEqual(a.view());
  });

  test('keep a position that was taken before them', () => {
    const a = holding('one two');
    const id = a.id('a.rs');
    const positions = [4, 7].map((offset) => a.position(id, offset));
    expect(positions.map((position) => a.fork().offset(id, position))).toEqual([4, 7]);
    a.change([{ path: 'a.rs', text: 'zero one two' }]);
    expect(positions.map((position) => a.offset(id, position))).toEqual([9, 12]);
  });

  test('of equal files have seeds of their own, of up to 53 bits', () => {
    const a = Replica.of(Object.fromEntries(Array.from({ length: 64 }, (_, n) => [`${n}.rs`, 'same'])));
    const clients = a.view().files.map(({ id }) => a.seed(id)!.client);
    expect([new Set(clients).size, clients.every(Number.isSafeInteger)]).toEqual([64, true]);
    expect(Math.max(...clients)).toBeGreaterThan(2 ** 52);
  });
});

describe('two drafts get in each other’s way', () => {
  const create = (path: string) => ({ kind: 'create', path });
  const write = (path: string) => ({ kind: 'write', file: { path }, text: 'new' });
  test.each([
    [write('src/a.rs'), write('src/b.rs'), false],
    [create('src/x.rs'), create('src/y.rs'), false],
    [create('src/x.rs'), write('src/a.rs'), false],
    [write('src/a.rs'), { kind: 'delete', file: { path: 'src/a.rs' } }, true],
    [create('x.rs'), create('X.rs'), true],
    [create('x'), create('x/y.rs'), true],
    [create('x/y.rs'), create('x'), true],
    [create('src/x.rs'), { kind: 'deleteFolder', path: 'src' }, true],
    [{ kind: 'setName', name: 'a' }, { kind: 'setName', name: 'b' }, true],
  ])('%j and then %j: %s', (first: any, second: any, conflicts) => {
    const a = Replica.of({ 'src/a.rs': '', 'src/b.rs': '' });
    const [{ writes }, { reads }] = [first, second].map((each) => draftOperations(a.view(), [each], a).footprint);
    expect(reads.some((name) => writes.includes(name))).toBe(conflicts);
  });
});
