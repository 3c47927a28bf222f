import { describe, expect, test } from 'vitest';
import { numberedLines, Replica, refusal } from '../document/replica.fixture.ts';
import { checkMessage, checkName } from '../index.ts';

const MAIN = 'fn main() {\n    let total = add(1, 2);\n    println!("{total}");\n}\n';
const edit = (oldText, newText, more = {}) => [{ path: 'main.rs', edits: [{ oldText, newText, ...more }] }];

test('the result counts the lines of each file, and a write that changes nothing says so', () => {
  const a = Replica.of({ 'main.rs': MAIN, 'old.rs': 'a\nb\n' });
  expect(a.change([{ path: 'main.rs', text: MAIN }])).toMatchObject({ changed: false, files: [] });
  const changes = [
    ...edit('add(1, 2);', 'add(\n1, 2);'),
    { path: 'new.rs', text: 'x' },
    { path: 'old.rs', text: null },
  ];
  expect(a.change(changes).files).toEqual([
    { path: 'main.rs', kind: 'modified', linesAdded: 2, linesRemoved: 1 },
    { path: 'new.rs', kind: 'created', linesAdded: 1, linesRemoved: 0 },
    { path: 'old.rs', kind: 'deleted', linesAdded: 0, linesRemoved: 2 },
  ]);
});

test('changing 😀 to 😁 never leaves half a pair', () => {
  const a = Replica.of({ 'main.rs': '// 😀\n// \u{1F600}\n' });
  a.change([{ path: 'main.rs', text: '// 😁\n// \u{1FA00}\n' }]);
  expect(a.fork().texts['main.rs']).toBe('// 😁\n// \u{1FA00}\n');
});

test.each([
  ['a word on the same line', [{ path: 'main.rs', text: MAIN.replace('let total', 'let sum').replace('2)', '3)') }]],
  ['indentation everywhere', [{ path: 'main.rs', text: MAIN.replaceAll('    ', '\t') }]],
  ['both ends of a long oldText', edit(MAIN, `// top\n${MAIN}// end\n`)],
])('typing stays in place while a peer changes %s', (_, changes) => {
  const a = Replica.of({ 'main.rs': MAIN });
  const b = a.fork();
  a.change(changes);
  const expected = a.texts['main.rs']!.replace('add(1', 'add(1000');
  b.type('main.rs', 'add(1', '000');
  expect(a.pull(b).texts['main.rs']).toBe(expected);
});

test.each([1, 2 ** 32 - 1])('typing at either end of a replaced word stays on its side (client %d)', (clientID) => {
  const a = Replica.of({ 'main.rs': 'let old = 1' });
  const b = a.fork();
  b.doc.clientID = clientID;
  a.change(edit('old', 'new'));
  b.type('main.rs', 'old', '>');
  b.type('main.rs', 'let ', '<');
  expect(a.pull(b).texts['main.rs']).toBe('let <new> = 1');
});

describe('edits', () => {
  test('apply in order, take CRLF, and treat $ as text', () => {
    const a = Replica.of({ 'main.rs': 'a\nb\nb\n' });
    const edits = [
      { oldText: 'a\r\n', newText: 'b\r\n' },
      { oldText: 'b', newText: '$&', replaceAll: true },
    ];
    expect(a.change([{ path: 'main.rs', edits }]).normalized).toEqual(['main.rs']);
    expect(a.texts['main.rs']).toBe('$&\n$&\n$&\n');
  });

  test('that match more than once say where, overlapping matches too', () => {
    const a = Replica.of({ 'main.rs': `${MAIN}// aaa\n` });
    expect(refusal(() => a.change(edit('total', 'x')))).toMatchObject({
      code: 'EDIT_NOT_APPLICABLE',
      details: { matches: 2, lines: [2, 3] },
    });
    expect(refusal(() => a.change(edit('aa', 'x'))).details!.matches).toBe(2);
  });

  test('that miss show the nearest lines', () => {
    const a = Replica.of({ 'main.rs': numberedLines(50) + MAIN + numberedLines(50) });
    const error = refusal(() => a.change(edit('let total = add(1,2);', 'x')));
    expect(error.message).toContain('other spacing');
    expect(error.details!.nearest).toEqual({ startLine: 51, text: MAIN.slice(0, -2) });
  });

  test('with thousands of matches make an update no larger than the file', () => {
    const a = Replica.of({ 'main.rs': 'a '.repeat(30_000) });
    const sizes = [];
    a.doc.on('update', (update) => sizes.push(update.length));
    a.change(edit('a', 'b', { replaceAll: true }));
    expect(a.texts['main.rs']).toBe('b '.repeat(30_000));
    expect(sizes[0]).toBeLessThan(61_000);
    const edits = Array.from({ length: 1000 }, () => ({ oldText: 'b', newText: 'b', replaceAll: true }));
    expect(refusal(() => a.change([{ path: 'main.rs', edits }])).code).toBe('LIMIT_EXCEEDED');
  });

  test('that would multiply the file are refused before it is built', () => {
    const a = Replica.of({ 'main.rs': 'a'.repeat(60_000) });
    expect(refusal(() => a.change(edit('a', 'b'.repeat(60_000), { replaceAll: true }))).code).toBe('LIMIT_EXCEEDED');
  });
});

test.each([
  [{ text: 'b', edits: [], delete: false }, 'b'],
  [{ text: '' }, ''],
  [{ delete: true }, undefined],
  [{ text: null }, undefined],
])('the change %j does what it says', (change, text) => {
  const a = Replica.of({ 'main.rs': 'a' });
  a.change([{ path: 'main.rs', ...change }]);
  expect(a.texts['main.rs']).toBe(text);
});

test.each([
  [[{}], 'INVALID_ARGUMENT'],
  [[{ text: null, edits: [] }], 'INVALID_ARGUMENT'],
  [[{ text: null, delete: false }], 'INVALID_ARGUMENT'],
  [[{ text: 'b', delete: true }], 'INVALID_ARGUMENT'],
  [[{ text: 'b', edits: [{ oldText: 'a', newText: 'c' }] }], 'INVALID_ARGUMENT'],
  [[{ text: 'b' }, { text: 'c' }], 'INVALID_ARGUMENT'],
  [[{ text: 'b\0' }], 'INVALID_ARGUMENT'],
  [[{ text: 'b\uD83D' }], 'INVALID_ARGUMENT'],
  [[{ edits: [{ oldText: '', newText: 'b' }] }], 'INVALID_ARGUMENT'],
  [[{ text: 'b' }, { path: 'none.rs', delete: true }], 'FILE_NOT_FOUND'],
  [[{ text: 'é'.repeat(6) }], 'LIMIT_EXCEEDED'],
  [[{ text: 'b'.repeat(10) }, { path: 'b.rs', text: 'b'.repeat(6) }], 'LIMIT_EXCEEDED'],
  [['b.rs', 'c.rs'].map((path) => ({ path, text: '' })), 'LIMIT_EXCEEDED'],
])('%j is refused as %s', (changes, code) => {
  const a = Replica.of({ 'main.rs': 'a' }, { maxFileBytes: 10, maxProjectBytes: 15, maxFiles: 2 });
  expect(refusal(() => a.change(changes.map((change) => ({ path: 'main.rs', ...change })))).code).toBe(code);
});

test('messages and names are checked', () => {
  expect([checkMessage('a\r\nb'), checkName(' Ada ')]).toEqual(['a\nb', 'Ada']);
  expect(refusal(() => checkMessage(' ')).code).toBe('INVALID_ARGUMENT');
  expect(refusal(() => checkMessage('a'.repeat(4001))).code).toBe('LIMIT_EXCEEDED');
  for (const name of ['', 'a\nb', 'a'.repeat(101)])
    expect(refusal(() => checkName(name)).code).toBe('INVALID_ARGUMENT');
});
