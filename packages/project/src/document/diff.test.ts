import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffViews } from './diff.ts';
import { Replica } from './replica.fixture.ts';

function diffOf(before: string, after: string) {
  const a = Replica.of({ 'a.rs': before });
  const first = a.view();
  a.change([{ path: 'a.rs', text: after }]);
  return diffViews(first, a.view());
}

test('a diff deep in a file has its line numbers and two lines of context', () => {
  const before = Array.from({ length: 5000 }, (_, n) => `line ${n + 1}\n`).join('');
  expect(diffOf(before, before.replace('line 4000\n', 'new\n'))).toBe(
    '--- a/a.rs\n+++ b/a.rs\n@@ -3998,5 +3998,5 @@\n line 3998\n line 3999\n-line 4000\n+new\n line 4001\n line 4002\n',
  );
});

test('a diff, applied as a patch, gives the new text', () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', '\n', 'c'), maxLength: 12 });
  fc.assert(
    fc.property(text, text, text, text, (head, old, fresh, tail) => {
      fc.pre(old !== fresh);
      const [before, after] = [head + old + tail, head + fresh + tail];
      expect(applyPatch(before, diffOf(before, after))).toBe(after);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
