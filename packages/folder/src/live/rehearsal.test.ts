import { expect, test } from 'vitest';
import { rehearse } from './rehearsal.ts';

test('the saves of a rehearsal go all the way', () => {
  expect(Buffer.from(rehearse().data).toString()).toMatch(/^\/\/ 10\n(fn kept.*\n){30}(fn added.*\n){10}$/);
});
