import { expect, test } from 'vitest';
import * as Y from 'yjs';
import type { Growth } from '../text/text.ts';
import { OwnUndo } from './undo.ts';

/** Two people on one text, each of whose edits is a step of its own and reaches the other at once. */
function pair(mayGrow = (_growth: Growth) => true) {
  const docs = [new Y.Doc(), new Y.Doc()];
  return docs.map((doc, index) => {
    doc.on('update', (update) => Y.applyUpdate(docs[1 - index]!, update));
    const text = doc.getText();
    const steps = new OwnUndo(text, mayGrow);
    steps.addTrackedOrigin('typed');
    const edit = (at: number, deleted: number, typed = '') => {
      steps.stopCapturing();
      doc.transact(() => {
        text.delete(at, deleted);
        text.insert(at, typed);
      }, 'typed');
    };
    const undo = () => {
      steps.undo();
      return text.toString();
    };
    return { edit, undo };
  }) as [Person, Person];
}

interface Person {
  edit(at: number, deleted: number, typed?: string): void;
  undo(): string;
}

test("one's own steps are undone in order after a peer has deleted and restored them, twice", () => {
  const [al, bo] = pair();
  al.edit(0, 0, 'one\n');
  al.edit(4, 0, 'two\n');
  for (let times = 0; times < 2; times++) {
    bo.edit(2, 5);
    expect(bo.undo()).toBe('one\ntwo\n');
  }
  expect([al.undo(), al.undo()]).toEqual(['one\n', '']);
});

test("what a peer types in the place of one's own text stays theirs, even if it reads the same", () => {
  const [al, bo] = pair();
  al.edit(0, 0, 'one');
  bo.edit(0, 3);
  bo.edit(0, 0, 'one');
  expect(al.undo()).toBe('one');
});

test('the limit is asked in bytes, also for the step behind one that has nothing left to undo', () => {
  const asked: number[] = [];
  const [al, bo] = pair(({ bytes }) => asked.push(bytes) > 0 && bytes <= 0);
  bo.edit(0, 0, '日本');
  al.edit(0, 2);
  al.edit(0, 0, 'x');
  bo.edit(0, 1);
  expect([al.undo(), asked]).toEqual(['', [0, 6]]);
});
