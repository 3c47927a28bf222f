import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffViews } from './diff.ts';
import type { ProjectView } from './view.ts';

const view = (text: string) => ({ files: [{ id: 'a', path: 'a.rs', text }], recovery: [] }) as unknown as ProjectView;

test('a diff deep in a file has its line numbers and two lines of context', () => {
  const before = Array.from({ length: 5000 }, (_, n) => `line ${n + 1}\n`).join('');
  expect(diffViews(view(before), view(before.replace('line 4000\n', 'new\n')))).toBe(
    '--- a/a.rs\n+++ b/a.rs\n@@ -3998,5 +3998,5 @@\n line 3998\n line 3999\n-line 4000\n+new\n line 4001\n line 4002\n',
  );
});

test('a diff, applied as a patch, gives the new text', () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', '\n', 'c'), maxLength: 12 });
  fc.assert(
    fc.property(text, text, text, text, (head, old, fresh, tail) => {
      fc.pre(old !== fresh);
      const [before, after] = [head + old + tail, head + fresh + tail];
      expect(applyPatch(before, diffViews(view(before), view(after)))).toBe(after);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
