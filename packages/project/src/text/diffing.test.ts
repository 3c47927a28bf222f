import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLines } from './diffing.ts';
import { applySplices } from './splice.ts';
import { splitLines } from './text.ts';

const NEVER = Number.POSITIVE_INFINITY;
const lines = (name: string, count: number) =>
  Array.from({ length: count }, (_, n) => `    let ${name}_${n} = compute(${n});\n`).join('');
const replaced = (before: string, after: string, deadline = NEVER) =>
  diffLines(before, after, deadline).map(({ from, to, text }) => [before.slice(from, to), text]);

test('hunks are whole lines that lie apart and give the new text, whatever was moved, copied or repeated', () => {
  const piece = fc.constantFrom(
    lines('a', 1),
    lines('b', 12),
    lines('c', 40),
    '}\n',
    '\n',
    `${'😀'.repeat(200)}\n`,
    'x',
  );
  const unique = fc.nat(30).map((n) => lines(`u${n}`, n));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(20), fc.option(piece)), { maxLength: 6 });
  const property = fc.property(fc.array(fc.oneof(piece, unique), { maxLength: 20 }), edits, (pieces, edits) => {
    const before = pieces.join('');
    const all = splitLines(before);
    for (const [at, count, text] of edits) {
      const cut = all.splice(at % (all.length + 1), count);
      all.splice((at >> 8) % (all.length + 1), 0, ...(text ? [text] : cut));
    }
    const hunks = diffLines(before, all.join(''), NEVER);
    expect(applySplices(before, hunks)).toBe(all.join(''));
    for (const [index, { from, to }] of hunks.entries()) {
      expect(from).toBeGreaterThan(hunks[index - 1]?.to ?? -1);
      for (const at of [from, to]) expect(at === before.length || (before[at - 1] ?? '\n') === '\n').toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a function that is copied under another name is added, and the original is left alone', () => {
  const [body, rest] = [`${lines('a', 20)}}\n`, lines('b', 50)];
  expect(replaced(`fn old() {\n${body}${rest}last\n`, `fn new() {\n${body}fn old() {\n${body}${rest}end\n`)).toEqual([
    ['', `fn new() {\n${body}`],
    ['last\n', 'end\n'],
  ]);
});

test('an insertion that repeats the line after it is one hunk, whatever else has changed', () => {
  const insertion = ['', 'x\n//\ny\n'];
  expect(replaced('a\nb\n//\nc\nd\n', 'a\nb\nx\n//\ny\n//\nc\nd\n')).toEqual([insertion]);
  expect(replaced('a\nb\n//\nc\nd\n', 'A\nb\nx\n//\ny\n//\nc\nD\n')).toEqual([
    ['a\n', 'A\n'],
    insertion,
    ['d\n', 'D\n'],
  ]);
});

test('of two blocks that swap places, the shorter one has moved', () => {
  const [short, long] = [lines('a', 15), lines('b', 100)];
  expect(replaced(short + long, long + short)).toEqual([
    [short, ''],
    ['', short],
  ]);
});

test('large edits that lie far apart stay apart when the time is up', () => {
  const [between, a, b] = [lines('same', 500), lines('a', 40), lines('b', 40)];
  expect(replaced(`${a}${between}x\n`, `${b}${between}y\n`, 0)).toEqual([
    [a, b],
    ['x\n', 'y\n'],
  ]);
});
