import { moveLineDown, moveLineUp } from '@codemirror/commands';
import { ChangeSet, EditorState, type StateCommand } from '@codemirror/state';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ySyncAnnotation } from 'y-codemirror.next';
import { moveLinesKeymap } from './move-lines.ts';
import { movedTo } from './moved.ts';
import { lastTyped, strayKeys } from './strays.ts';

function after(command: unknown, state: EditorState) {
  let done = state.update();
  (command as StateCommand)({ state, dispatch: (transaction) => (done = transaction) });
  return done;
}

test("moving lines gives what CodeMirror's command does, and deletes nothing of the line that is passed", () => {
  const lines = fc.array(fc.constantFrom('', 'a', 'bc', 'def'), { minLength: 1, maxLength: 6 });
  const moves = fc.property(lines, fc.nat(), fc.nat(), fc.boolean(), (texts, one, other, down) => {
    const doc = texts.join('\n');
    const state = EditorState.create({
      doc,
      selection: { anchor: one % (doc.length + 1), head: other % (doc.length + 1) },
    });
    const [ours, theirs] = [
      after(moveLinesKeymap[Number(down)]!.run, state),
      after(down ? moveLineDown : moveLineUp, state),
    ];
    expect([ours.newDoc.toString(), ours.newSelection.toJSON()]).toEqual([
      theirs.newDoc.toString(),
      theirs.newSelection.toJSON(),
    ]);
    const { from, to } = state.selection.main;
    ours.changes.iterChanges((start, end) => {
      if (end === start) return;
      expect(start).toBeGreaterThanOrEqual(state.doc.lineAt(from).from - 1);
      expect(end).toBeLessThanOrEqual(state.doc.lineAt(to).to + 1);
    });
  });
  fc.assert(moves, { seed: 1, numRuns: 1000 });
});

test('every place in a moved line is found again in it, and no other place is taken for moved', () => {
  const lines = fc.shuffledSubarray(['a', '  bc', 'def', 'g h'], { minLength: 2 });
  const moves = fc.property(lines, fc.nat(), fc.boolean(), (texts, at, down) => {
    const doc = texts.join('\n');
    const state = EditorState.create({ doc, selection: { anchor: at % (doc.length + 1) } });
    const { changes, newDoc } = after(moveLinesKeymap[Number(down)]!.run, state);
    const { from, to, text } = state.doc.lineAt(state.selection.main.head);
    for (let offset = 0; offset <= doc.length; offset++) {
      const isMoved = !changes.empty && offset >= from && offset <= to;
      const expected = isMoved ? newDoc.toString().indexOf(text) + offset - from : undefined;
      expect(movedTo(state.doc, changes, offset)).toBe(expected);
    }
  });
  fc.assert(moves, { seed: 1, numRuns: 300 });
});

test.each([
  ['typed at its start', '\n!/// a', '!/'],
  ['typed at its end', '\n/// a;', '/'],
  ['indented', '\n    /// a', '    /'],
  ['erased', '\n/// ', '/'],
  ['followed by a new line', '\n/// a\nb', '/'],
])('a place goes along with a line that is moved and %s in one update', (_how, insert, before) => {
  const { doc } = EditorState.create({ doc: '/// a\n// b\n// c' });
  const changes = ChangeSet.of(
    [
      { from: 0, to: 6 },
      { from: doc.length, insert },
    ],
    doc.length,
  );
  const moved = changes.apply(doc).sliceString(0, movedTo(doc, changes, 1));
  expect(moved).toBe(`// b\n// c\n${before}`);
});

test.each(['// c', '// a, and a good deal more'])('a deleted line is not taken to have moved to “%s”', (other) => {
  const { doc } = EditorState.create({ doc: '// a\n// b\n' });
  const changes = ChangeSet.of(
    [
      { from: 0, to: 5 },
      { from: doc.length, insert: `${other}\n` },
    ],
    doc.length,
  );
  expect(movedTo(doc, changes, 2)).toBeUndefined();
});

test('keys that a peer had not seen go along with the line that the peer moves, and with no other line', () => {
  const lines = fc.shuffledSubarray(['a', '  bc', 'def', 'g h'], { minLength: 2 });
  const keys = fc.constantFrom('', 'X', 'XY', '\nX');
  const races = fc.property(lines, fc.nat(), fc.nat(), fc.boolean(), keys, (texts, mine, theirs, down, unseen) => {
    const type = (state: EditorState, text: string) => state.update(state.replaceSelection(text));
    const doc = texts.join('\n');
    const selection = { anchor: mine % (doc.length + 1) };
    const seen = type(EditorState.create({ doc, selection, extensions: lastTyped }), '!').state;
    const peer = seen.update({ selection: { anchor: theirs % (seen.doc.length + 1) } }).state;
    const move = after(moveLinesKeymap[Number(down)]!.run, peer);
    const { state, changes: typing } = type(seen, unseen);
    const changes = move.changes.map(typing);
    const strays = strayKeys(state, changes);
    const lineOf = ({ doc, selection }: EditorState) => doc.lineAt(selection.main.head).number;
    expect(!!strays).toBe(unseen !== '' && !changes.empty && lineOf(seen) === lineOf(peer));
    if (!strays) return;
    const end = state.update({ changes, annotations: ySyncAnnotation.of({} as never) }).state.update(strays).state;
    expect(type(end, '|').newDoc.toString()).toBe(move.newDoc.toString().replace('!', `!${unseen}|`));
  });
  fc.assert(races, { seed: 1, numRuns: 1000 });
});

test('typing that a peer had seen is never moved a second time', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 8 });
  const moves = fc.property(texts, texts, fc.nat(), fc.nat(), fc.nat(), fc.boolean(), (doc, typed, ...rest) => {
    const [at, one, other, down] = rest;
    const start = EditorState.create({ doc, selection: { anchor: at % (doc.length + 1) }, extensions: lastTyped });
    const { state } = start.update(start.replaceSelection(typed));
    const selection = { anchor: one % (state.doc.length + 1), head: other % (state.doc.length + 1) };
    const { changes } = after(moveLinesKeymap[Number(down)]!.run, state.update({ selection }).state);
    expect(strayKeys(state, changes)).toBeUndefined();
  });
  fc.assert(moves, { seed: 1, numRuns: 3000 });
});
