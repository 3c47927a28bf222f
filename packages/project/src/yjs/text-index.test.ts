import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Replica } from '../document/replica.fixture.ts';
import { fileAt } from '../index.ts';

const edit = fc.record({
  share: fc.nat(20),
  erase: fc.constantFrom(0, 1, 3000),
  length: fc.constantFrom(0, 1, 40, 2500),
});

test('what a peer may not write is hidden unit for unit, all through a long text', () => {
  const a = Replica.of({ 'a.rs': '' });
  a.text(a.id('a.rs'))!.insert(0, 'a\0\r😀'.repeat(10_000));
  const text = 'a\uFFFD 😀'.repeat(10_000);
  expect(Buffer.from(fileAt(a.view(), 'a.rs')!.data()).toString()).toBe(text);
});

test('a long text reads right after each of many short and long edits, also on a peer', () => {
  const run = (edits) => {
    let text = Array.from({ length: 2000 }, (_, line) => `é${line}\n`).join('');
    const a = Replica.of({ 'a.rs': text });
    for (const [step, { share, erase, length }] of edits.entries()) {
      const at = Math.floor((text.length * share) / 20);
      text = text.slice(0, at) + String(step % 10).repeat(length) + text.slice(at + erase);
      a.change([{ path: 'a.rs', text }]);
      expect(fileAt(a.view(), 'a.rs')).toMatchObject({ text, bytes: Buffer.byteLength(text) });
    }
    expect(a.fork().texts['a.rs']).toBe(text);
  };
  fc.assert(fc.property(fc.array(edit, { maxLength: 20, size: 'max' }), run), { seed: 1, numRuns: 60 });
});
