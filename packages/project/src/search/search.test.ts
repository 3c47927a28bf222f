import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchFiles } from './search.ts';

const found = (text: string, query: any, line = 1) => [
  ...searchFiles([{ path: 'a', text }], query, { path: 'a', line }),
];

test('a search finds the lines that a test of each line finds, with their neighbours', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'B', '.', '\n', '\n'), maxLength: 20 });
  const pattern = fc.constantFrom('a', 'ab', '\\.', '^$', 'a$', '^b', 'x*');
  const property = fc.property(text, pattern, fc.integer({ min: 1, max: 4 }), (text, pattern, from) => {
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    const expected = lines
      .map((text, at) => ({
        line: at + 1,
        text,
        before: lines.slice(Math.max(0, at - 2), at),
        after: lines.slice(at + 1, at + 3),
      }))
      .filter(({ line, text }) => line >= from && new RegExp(pattern, 'i').test(text));
    expect(found(text, { pattern, regex: true, context: 2 }, from)).toMatchObject(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a pattern is literal unless it is called a regular expression', () => {
  expect(found('v[0].x\nv0ax\n', { pattern: 'V[0].x' })).toMatchObject([{ line: 1, start: 0, end: 6 }]);
  expect(found('v[0].x\n', { pattern: 'V[0].x', caseSensitive: true })).toEqual([]);
  expect(found('fn main() {\n', { pattern: 'fn \\w+\\(\\) {', regex: true })).toHaveLength(1);
  expect(() => found('', { pattern: '(', regex: true })).toThrow('The pattern is not valid: Unterminated group.');
});

test('a long line is shown around its match, in whole characters', () => {
  const [{ text, start, end, column }] = found(`${'😀'.repeat(5000)}!needle${'😀'.repeat(5000)}`, {
    pattern: 'needle',
  });
  expect([text.slice(start, end), column, text.length < 250, text.isWellFormed()]).toEqual([
    'needle',
    10_001,
    true,
    true,
  ]);
});
