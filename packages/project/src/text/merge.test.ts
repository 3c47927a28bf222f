import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { numberedLines, Replica, refusal } from '../document/replica.fixture.ts';
import { diffViews, Revisions } from '../index.ts';
import { diffText, startDeadline } from './diffing.ts';
import { mergeText } from './merge.ts';
import { applySplices } from './splice.ts';

function merged(base, current, wanted) {
  const merge = mergeText(base, current, wanted, Number.POSITIVE_INFINITY);
  return 'splices' in merge ? applySplices(current, merge.splices) : merge.conflictLine;
}

test.each([
  ['adjacent lines merge', 'a\nb\nc\n', 'A\nb\nc\n', 'a\nB\nc\n', 'A\nB\nc\n'],
  ['an insertion merges beside a changed line', 'a\nb\n', 'a\nB\n', 'a\nx\nb\n', 'a\nx\nB\n'],
  ['the same change lands once', 'a\nb\nc\n', 'A\nb\nc\n', 'A\nb\nC\n', 'A\nb\nC\n'],
  [
    'the same insertion lands once, though it fits in two places',
    'a\nb\n}\nc\n',
    'a\nb\n}\nx\n}\nc\n',
    'A\nb\n}\nx\n}\nc\n',
    'A\nb\n}\nx\n}\nc\n',
  ],
  ['the same removal of a repeated line lands once', 'a\nb\n}\n}\nc\n', 'a\nb\n}\nc\n', 'A\nb\n}\nc\n', 'A\nb\n}\nc\n'],
  ['one line conflicts', 'a\nb\n', 'x\na\nb1\n', 'a\nb2\n', 3],
  ['two insertions at one place conflict', 'a\n', 'a\nx\n', 'a\ny\n', 2],
  ['a deletion conflicts with typing inside it', 'a\nb\nc\nd\n', 'a\nb\nx\nc\nd\n', 'a\nd\n', 3],
  ['two lines are never joined', 'a\n', 'b', 'a\nc\n', 1],
])('%s', (_, base, current, wanted, result) => {
  expect(merged(base, current, wanted)).toBe(result);
});

const fragments = fc.array(fc.constantFrom('a', 'bc', ' ', '    ', '\n', '\n', '}', '😀', '😁', '\u{1FA00}', 'é'), {
  maxLength: 40,
  size: 'max',
});

test('a diff turns any text into any other, in whole characters', () => {
  const property = fc.property(fragments, fragments, fragments, fc.boolean(), (shared, old, fresh, late) => {
    const [before, after] = [[...shared, ...old, ...shared].join(''), [...shared, ...fresh, ...shared].join('')];
    const splices = diffText(before, after, late ? 0 : startDeadline());
    expect(applySplices(before, splices)).toBe(after);
    expect(splices.every(({ from, to, text }) => before.slice(from, to).isWellFormed() && text.isWellFormed())).toBe(
      true,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('changes to different lines always merge', () => {
  const owners = fc.array(fc.tuple(fc.constantFrom('ours', 'theirs', 'nobody'), fc.nat(2)), {
    maxLength: 30,
    size: 'max',
  });
  const property = fc.property(owners, (lines) => {
    const text = (...sides) =>
      lines
        .map(([owner, copies], n) => (sides.includes(owner) ? `${owner} ${n}\n`.repeat(copies) : `line ${n}\n`))
        .join('');
    expect(merged(text(), text('theirs'), text('ours'))).toBe(text('ours', 'theirs'));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

describe.each([
  ['unrelated text', ['alpha\n', 'beta();\n', 'gamma = 1;\n', 'delta ', 'x', 'y']],
  ['one line', ['a ', 'b ', 'c,', '(', ')']],
  ['braces and blank lines', ['{\n', '}\n', '\n']],
])('64 KiB of %s', (_, pieces) => {
  const [base, current, wanted] = [1, 2, 3].map((seed) =>
    fc
      .sample(fc.constantFrom(...pieces), { seed, numRuns: 65_536, unbiased: true })
      .join('')
      .slice(0, 65_536),
  );

  test('is diffed, merged and reported without hanging', () => {
    const started = process.cpuUsage();
    const a = Replica.of({ 'main.rs': base });
    const seen = a.view();
    a.change([{ path: 'main.rs', text: current }]);
    expect(a.texts['main.rs']).toBe(current);
    const error = refusal(() => a.change([{ path: 'main.rs', text: wanted }], seen));
    expect(error.details!.diff).toMatch(/^[\s\S]{0,12100}\[diff cut: .*\n$/);
    // A guard against a hang: each step has a deadline of 50 ms. A busy machine adds no CPU time.
    expect(process.cpuUsage(started).user / 1000).toBeLessThan(5000);
  });
});

test('a small merge succeeds even when the process has stalled past the deadline', () => {
  const base = numberedLines(1000);
  const change = (text, ...lines) => lines.reduce((all, line) => all.replace(`compute(${line},`, 'other('), text);
  const { splices } = mergeText(base, change(base, 10, 900), change(base, 5, 500), 0);
  expect(applySplices(change(base, 10, 900), splices)).toBe(change(base, 5, 10, 500, 900));
});

test('unrelated text replaces a file in one piece', () => {
  const other = Array.from({ length: 100 }, (_, n) => `struct Shape${n};\n\n`).join('');
  expect(diffText(numberedLines(100).replaceAll('\n', '\n\n'), other, Number.POSITIVE_INFINITY)).toHaveLength(1);
});

describe('a merge against a moved revision', () => {
  const start = () => {
    const a = Replica.of({ 'main.rs': 'one\ntwo\nthree\n', 'b.rs': 'b\n' });
    return { a, seen: a.view() };
  };
  const edits = [{ oldText: 'three', newText: '3' }];

  test('follows a rename, even when another file has taken the old path', () => {
    const { a, seen } = start();
    a.type('main.rs', 'one', '!');
    a.operate([
      { kind: 'move', file: { path: 'main.rs' }, path: 'app.rs' },
      { kind: 'create', path: 'main.rs', text: 'three' },
    ]);
    a.change([{ path: 'main.rs', text: 'one\n2\nthree\n' }], seen);
    a.change([{ path: 'main.rs', edits }], seen);
    a.operate([{ kind: 'move', file: { path: 'main.rs' }, path: 'last.rs' }], seen);
    expect(a.texts).toEqual({ 'last.rs': 'one!\n2\n3\n', 'main.rs': 'three', 'b.rs': 'b\n' });
  });

  test('that overlaps tells enough for the next call to succeed', () => {
    const { a, seen } = start();
    a.type('main.rs', 'two', '!');
    expect(refusal(() => a.change([{ path: 'main.rs', text: 'one\n2\nthree\n' }], seen))).toMatchObject({
      code: 'REVISION_CONFLICT',
      action: expect.stringContaining('merge'),
      details: {
        revision: a.view().revision,
        path: 'main.rs',
        line: 2,
        diff: expect.stringContaining('-two\n+two!\n'),
      },
    });
    expect(
      refusal(() => a.change([{ path: 'main.rs', edits: [{ oldText: 'two\n', newText: '' }] }], seen)),
    ).toMatchObject({
      code: 'EDIT_NOT_APPLICABLE',
      details: { revision: a.view().revision, diff: expect.stringContaining('+two!') },
    });
  });

  test.each([
    [
      'a delete of a changed file',
      [{ kind: 'write', file: { path: 'b.rs' }, text: 'B' }],
      { path: 'b.rs', delete: true },
    ],
    ['a write to a deleted file', [{ kind: 'delete', file: { path: 'b.rs' } }], { path: 'b.rs', text: 'x' }],
    ['a write over a new file', [{ kind: 'create', path: 'c.rs', text: 'c' }], { path: 'c.rs', text: 'x' }],
    [
      'a write over a file moved there',
      [{ kind: 'move', file: { path: 'b.rs' }, path: 'c.rs' }],
      { path: 'c.rs', text: 'x' },
    ],
    [
      'a delete of a file that replaced the one meant',
      [
        { kind: 'delete', file: { path: 'b.rs' } },
        { kind: 'move', file: { path: 'main.rs' }, path: 'b.rs' },
      ],
      { path: 'b.rs', delete: true },
    ],
  ])('refuses %s', (_, theirs, ours) => {
    const { a, seen } = start();
    a.operate(theirs);
    expect(refusal(() => a.change([ours], seen)).code).toBe('REVISION_CONFLICT');
  });

  test('holds operations while their files exist', () => {
    const { a, seen } = start();
    const remove = [{ kind: 'delete', file: { path: 'b.rs' } }];
    a.type('b.rs', 'b', '!');
    a.operate(remove, seen);
    expect(a.view().recovery).toMatchObject([{ text: 'b!\n' }]);
    expect(refusal(() => a.operate(remove, seen)).code).toBe('REVISION_CONFLICT');
    expect(a.change([{ path: 'b.rs', delete: true }], seen).changed).toBe(false);
  });

  test('from a new process takes edits, and says why it cannot take a whole file', () => {
    const { a, seen } = start();
    a.type('main.rs', 'one', '!');
    const base = new Revisions().base(a.view(), seen.revision, true);
    for (const action of [
      () => a.change([{ path: 'b.rs', text: 'x' }], base),
      () => a.change([{ path: 'b.rs', delete: true }], base),
      () => a.operate([{ kind: 'write', file: { path: 'b.rs' }, text: 'x' }], base),
    ]) {
      expect(refusal(action)).toMatchObject({ code: 'REVISION_CONFLICT', details: { forgotten: true } });
    }
    a.change([{ path: 'main.rs', edits }], base);
    expect(a.texts['main.rs']).toBe('one!\ntwo\n3\n');
  });

  test('is needed for any stale revision, and the conflict hands out one that can be merged against', () => {
    const { a, seen } = start();
    const revisions = new Revisions();
    revisions.remember(seen);
    expect(revisions.base(seen, seen.revision, false)).toBeUndefined();
    a.type('b.rs', 'b', '!');
    const current = a.view();
    const { details } = refusal(() => revisions.base(current, seen.revision, false));
    expect(details!.diff).toBe('--- a/b.rs\n+++ b/b.rs\n@@ -1,1 +1,1 @@\n-b\n+b!\n');
    a.type('b.rs', 'b', '?');
    expect(revisions.base(a.view(), details!.revision, true)).toBe(current);
  });
});

test('revisions are forgotten least recently used first, and a file that they share costs nothing', () => {
  const a = Replica.of({ 'big.rs': 'x'.repeat(1000), 'main.rs': '' });
  const revisions = new Revisions({ maxBytes: 300 });
  const views = ['a', 'b', 'c', 'd'].map((letter) => {
    a.change([{ path: 'main.rs', text: letter.repeat(100) }]);
    return a.view();
  });
  for (const index of [0, 1, 2, 0, 3]) revisions.remember(views[index]);
  expect(views.map(({ revision }) => revisions.recall(revision) !== undefined)).toEqual([true, false, true, true]);
});

test('a diff lists settings, renames and deletes, and a long file does not hide a short one', () => {
  const a = Replica.of({ 'a.rs': '', 'main.rs': '', 'old.rs': '', 'z.rs': 'z\n' });
  const [before, id] = [a.view(), a.id('old.rs')];
  a.operate([
    { kind: 'write', file: { path: 'a.rs' }, text: numberedLines(900) },
    { kind: 'write', file: { path: 'z.rs' }, text: 'Z\n' },
    { kind: 'move', file: { path: 'main.rs' }, path: 'app.rs' },
    { kind: 'delete', file: { id } },
  ]);
  const diff = diffViews(before, a.view());
  expect(diff.length).toBeLessThan(12_100);
  for (const part of [
    'entryFile: "main.rs" -> "app.rs"',
    'renamed main.rs -> app.rs',
    `deleted old.rs (in recovery as ${id})`,
    '[diff cut',
    '-z\n+Z\n',
  ]) {
    expect(diff).toContain(part);
  }
});
