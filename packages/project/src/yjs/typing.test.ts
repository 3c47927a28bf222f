import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { Typing } from './typing.ts';

const step = fc.record({
  who: fc.constantFrom('key', 'key', 'key', 'peer', 'undo', 'send'),
  at: fc.nat(12),
  erase: fc.nat(3),
  text: fc.constantFrom('', 'a', 'bc', 'é'),
});

test('stretches of typing, undo included, rebuild the text on a peer with nothing left unplaced', () => {
  const run = (steps) => {
    const [live, peer] = [new Y.Doc(), new Y.Doc()];
    const undo = new Y.UndoManager(live.getText(), { captureTimeout: 0 });
    let typing = new Typing(live);
    live.on('afterTransaction', (transaction) => transaction.origin === peer || typing.note(transaction));
    peer.on('update', (update, origin) => origin === live || Y.applyUpdate(live, update, peer));
    for (const { who, at, erase, text } of [...steps, { who: 'send' }]) {
      const shared = (who === 'peer' ? peer : live).getText();
      if (who === 'undo') undo.undo();
      else if (who === 'send') {
        Y.applyUpdate(peer, typing.encode(), live);
        typing = new Typing(live);
        expect([peer.store.pendingStructs, peer.store.pendingDs]).toEqual([null, null]);
        expect(peer.getText().toString()).toBe(shared.toString());
      } else {
        const offset = Math.min(at, shared.length);
        shared.delete(offset, Math.min(erase, shared.length - offset));
        shared.insert(offset, text);
      }
    }
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 40, size: 'max' }), run), { seed: 1, numRuns: 500 });
});

test('a run of keys is sent as one struct, without the deletions that came before it', () => {
  const doc = new Y.Doc();
  const text = doc.getText();
  text.insert(0, 'old');
  text.delete(1, 1);
  const typing = new Typing(doc);
  doc.on('afterTransaction', (transaction) => typing.note(transaction));
  for (const key of 'hello') text.insert(text.length, key);
  const { structs, ds } = Y.decodeUpdate(typing.encode());
  expect([structs.map(({ length }) => length), ds.clients.size]).toEqual([[5], 0]);
});
