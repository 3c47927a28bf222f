import { expect, test } from 'vitest';
import { type History, record } from './history.ts';
import { merge } from './merge.ts';
import { doubtAbout } from './reading.ts';

const START = 'fn main() {\n    one();\n}\n\nfn one() {}\n';

/** The file after someone has typed at its end, with a version on disk for every key. */
function typed(keys: string) {
  let [text, history]: [string, History] = [START, []];
  for (const key of keys) {
    history = record(history, text, text + key, 'room', 0);
    text += key;
  }
  return { text, history };
}

test('an editor that loaded a file thousands of keys ago is still known to be stale', () => {
  const { text, history } = typed(Array.from({ length: 150 }, (_, n) => `fn typed_${n}() {}\n`).join(''));
  expect(history.length).toBeLessThanOrEqual(600);
  expect(doubtAbout(`// mine\n${START}`, text, history)).toEqual({ kind: 'stale', earlier: START });
});

test.each([
  ['an edit elsewhere', (text) => text.replace('one();', 'two();'), undefined],
  ['formatting', (text) => text.replace('u32=1', 'u32 = 1'), undefined],
  ['a correction of their line', (text) => text.replace('=1', '=2'), 'rewrite'],
  ['another line in the place of theirs', () => `${START}fn two() {}\n`, 'stale'],
  ['the text from before', () => START, 'revert'],
])('after typing, %s is read as its author most likely meant it', (_name, save, kind) => {
  const { text, history } = typed('const LIMIT: u32=1;\n');
  expect(doubtAbout(save(text), text, history)?.kind).toBe(kind);
});

test.each([
  ['a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['a\n', 'a\nmine\n', 'a\ntheirs\n', 'a\ntheirs\nmine\n'],
  ['a\n', 'a\nmine', 'a\ntheirs', 'a\ntheirs\nmine'],
  ['a\nb\n', 'x\nA\nb\n', 'x\na\nb\n', 'x\nA\nb\n'],
  ['f( a );\n', 'f(a);\n', 'f( b );\n', 'f( b );\n'],
])('from %j, %j and %j merge as %j', (base, ours, theirs, text) => {
  expect(merge(base, ours, theirs)).toEqual({ text, conflicts: 0 });
});
