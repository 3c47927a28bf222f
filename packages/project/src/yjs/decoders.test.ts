import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { isOpenable } from './decoders.ts';
import { documentFrom, stateOf } from './documents.ts';

test('a snapshot is offered only if a joiner would open it, however much of it is text', () => {
  const doc = new Y.Doc();
  doc.getText('text').insert(0, 'é'.repeat(3_000_000));
  expect(isOpenable(stateOf(doc), doc)).toBe(true);
  expect(documentFrom(stateOf(doc)).getText('text').length).toBe(3_000_000);

  doc.getMap('values').set('many', new Array(2 ** 20).fill(true));
  expect(isOpenable(stateOf(doc), doc)).toBe(false);
  expect(() => documentFrom(stateOf(doc))).toThrow(RangeError);
});
