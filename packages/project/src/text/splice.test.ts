import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Replica } from '../document/replica.fixture.ts';
import { applySplices, composeSplices, joinSplices, type Splice } from './splice.ts';

const text = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), maxLength: 4 });
const rounds = fc.array(fc.array(fc.tuple(fc.nat(4), fc.nat(3), text), { maxLength: 5 }), { maxLength: 4 });

function splicesIn(before: string, rolls: [number, number, string][]): Splice[] {
  let at = 0;
  return rolls.map(([skip, length, text]) => {
    const from = Math.min(before.length, at + skip);
    at = Math.min(before.length, from + length);
    return { from, to: at, text };
  });
}

test('rounds of splices, composed and then joined, give the text that they gave one by one', () => {
  const start = '0123456789ABCDEF';
  const property = fc.property(rounds, fc.nat(3), (all, gap) => {
    let [result, composed] = [start, [] as Splice[]];
    for (const rolls of all) {
      const splices = splicesIn(result, rolls);
      result = applySplices(result, splices);
      composed = composeSplices(composed, splices, result);
    }
    expect(composed.every(({ from }, at) => at === 0 || from > composed[at - 1]!.to)).toBe(true);
    expect(applySplices(start, joinSplices(start, composed, gap))).toBe(result);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('several edits to one file in one commit give the same text in the document as in the draft', () => {
  const edit = fc.record({ oldText: text.filter(Boolean), newText: text, replaceAll: fc.constant(true) });
  const property = fc.property(
    fc.array(fc.array(edit, { minLength: 1, maxLength: 4 }), { maxLength: 4 }),
    (commits) => {
      let expected = 'abc😀cba aab ccb';
      const a = Replica.of({ 'a.rs': expected });
      for (const all of commits) {
        const edits = all.filter(({ oldText, newText }) => {
          const applies = expected.includes(oldText);
          expected = expected.replaceAll(oldText, newText);
          return applies;
        });
        if (edits.length > 0) a.change([{ path: 'a.rs', edits }]);
        expect([a.texts['a.rs'], a.fork().texts['a.rs']]).toEqual([expected, expected]);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
