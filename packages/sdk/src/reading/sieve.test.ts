import { decodeText } from '@crabrix/project';
import { compileQuery } from '@crabrix/project/search';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needlesOf } from './needles.ts';
import { Sieve } from './sieve.ts';
import { Trigrams } from './trigrams.ts';

const PIECES = ['ask', 'ASK', 'as', 'k', 'ab_', 'é', 'É', '\u212A', 'ſ', ' ', '\n', '\r\n'];
const piece = fc.constantFrom(...PIECES);
const text = (maxLength: number) => fc.string({ unit: piece, minLength: 1, maxLength });
const { pattern } = fc.letrec<{ pattern: string }>((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 3 },
    text(2),
    fc.constantFrom('\\w', '.', '[ak]', '\\b', '^', '\\x61sk', '\\p{L}'),
    fc.tuple(tie('pattern'), fc.constantFrom('', '', '|'), tie('pattern')).map((parts) => parts.join('')),
    fc.tuple(text(2), fc.constantFrom('?', '*', '+', '{0}')).map((parts) => parts.join('')),
    fc
      .tuple(fc.constantFrom('(', '(?:'), tie('pattern'), fc.constantFrom(')', ')?', ')*', ')+', '){2}'))
      .map((parts) => parts.join('')),
    fc.tuple(fc.constantFrom('(?=', '(?!', '(?<!'), tie('pattern')).map((parts) => `${parts.join('')})`),
  ),
}));

test('a search never skips a file that has a match', () => {
  const query = fc.oneof(
    fc.record({ pattern, regex: fc.constant(true), caseSensitive: fc.boolean() }),
    fc.record({ pattern: text(3), regex: fc.constant(false), caseSensitive: fc.boolean() }),
  );
  const seen = { kept: 0, skipped: 0 };
  const property = fc.property(query, fc.array(text(10), { minLength: 5 }), (query, files) => {
    const expression = compileQuery(query);
    const sieve = Sieve.for(query.regex ? needlesOf(expression) : [query.pattern]);
    for (const bytes of sieve ? files.map((file) => new TextEncoder().encode(file)) : []) {
      const [matches, passes] = [decodeText(bytes)!.text.search(expression) >= 0, sieve!.passes(bytes)];
      expect(passes || !matches).toBe(true);
      // By now it has been indexed.
      expect(Array.from({ length: 25 }, () => sieve!.passes(bytes)).at(-1)).toBe(passes);
      seen.kept += Number(matches);
      seen.skipped += Number(!passes);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(Math.min(seen.kept, seen.skipped)).toBeGreaterThan(100);
});

test("a file's trigrams rule out nearly every text that it lacks", () => {
  const encode = (text: string) => new TextEncoder().encode(text);
  const trigrams = new Trigrams(encode('fn Parse_file(path: &Path) {}\n'.repeat(100)));
  const absent = Array.from({ length: 100 }, (_, n) => `name_${n}`);
  expect(['FN parse', 'path) {}', ...absent].filter((text) => trigrams.mayHold(encode(text)))).toEqual([
    'FN parse',
    'path) {}',
  ]);
});

test.each([
  [/\w+::parse_file\(/, ['::parse_file(']],
  [/todo!|unimplemented!/, ['todo!', 'unimplemented!']],
  [/fn (read|write)_?/, ['read', 'write']],
  [/(async )?fn \w+/, ['fn ']],
  [/unsafe|\d+/, ['unsafe', '']],
  [compileQuery({ pattern: 'unsafe\\p{WSpace}', regex: true, caseSensitive: true }), ['']],
])('a search for %s reads only the files that hold one of %j', (expression, needles) => {
  expect(needlesOf(expression)).toEqual(needles);
});
