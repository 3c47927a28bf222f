import '../simulation/entropy.ts';
import { draftProject, Project } from '@crabrix/project';
import { type Bytes, DEFAULT_LIMITS, NO_EPOCH } from '@crabrix/protocol';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { applyChecked, capture, copyFrom, documentFrom, stateOf } from '../../packages/project/src/yjs/documents.ts';
import { Log } from '../../packages/room/src/log/log.ts';
import { Dice } from '../simulation/dice.ts';
import { seedEntropy } from '../simulation/entropy.ts';
import { forgeUpdate } from './forgery.ts';
import { eachSeed, expectSilence } from './mutation.ts';

expectSilence();

const logFrom = (state: Bytes) => new Log(state, { epoch: NO_EPOCH, number: 0 }, DEFAULT_LIMITS);

function firstState() {
  const doc = new Y.Doc();
  const draft = draftProject({ name: 'Demo', files: { 'main.rs': 'abcd', 'util.rs': 'ef' } }, DEFAULT_LIMITS);
  const project = new Project(doc, DEFAULT_LIMITS);
  project.write(draft, {
    operationId: 'first',
    hash: '',
    author: { id: '', name: '' },
    at: 0,
  });
  for (const { id } of project.view().files) Y.applyUpdate(doc, project.seed(id)!.update);
  return stateOf(doc);
}

function honestUpdate(dice: Dice, log: Log) {
  const project = new Project(copyFrom(stateOf(log.doc)), DEFAULT_LIMITS);
  const { id, text } = dice.pick(project.view().files.filter(({ loaded }) => loaded)) ?? {};
  if (!id) return undefined;
  return capture(project.doc, () => {
    if (dice.chance(0.1)) project.doc.getMap('files').delete(id);
    else project.text(id)!.insert(dice.between(0, Math.min(9, text.length)), 'xy');
  });
}

test('among forged updates, a client that loads a snapshot at every step reads what one that follows the log does', async () => {
  const taken = { whole: 0, partly: 0, skipped: 0 };
  await eachSeed(100, (seed) => {
    seedEntropy(seed);
    const dice = new Dice(seed);
    const follower = logFrom(firstState());
    let loader = logFrom(follower.state());
    for (let step = 0; step < 30; step++) {
      const isForged = dice.chance(0.7);
      const update = isForged ? forgeUpdate(dice, follower.doc) : honestUpdate(dice, follower);
      const applied = follower.append(update && { update });
      if (isForged) taken[applied]++;
      else if (update) expect(applied).toBe('whole');
      expect(loader.append(update && { update })).toBe(applied);
      loader = logFrom(loader.state());
      expect(loader.project.view().revision).toBe(follower.project.view().revision);
    }
  });
  expect(Math.min(...Object.values(taken))).toBeGreaterThan(10);
});

test('an item whose neighbours are in two texts is refused, since Yjs reads it differently from a snapshot', () => {
  const doc = new Y.Doc();
  const [kept, purged] = ['kept', 'purged'].map((name) => doc.getMap('files').set(name, new Y.Text(name)));
  const state = stateOf(doc);
  const [origin, rightOrigin] = [kept!._start!.lastId, purged!._start!.id];
  const encoder = new Y.UpdateEncoderV1();
  for (const number of [1, 1, 7, 0]) encoder.writeLen(number);
  new Y.Item(Y.createID(7, 0), null, origin, null, rightOrigin, null, null, new Y.ContentString('!')).write(encoder, 0);
  encoder.writeLen(0);
  const update = encoder.toUint8Array() as Bytes;

  Y.applyUpdate(doc, update);
  doc.getMap('files').delete('purged');
  expect([doc, copyFrom(stateOf(doc))].map((each) => `${each.getMap('files').get('kept')}`)).toEqual(['kept!', 'kept']);
  expect(logFrom(state).append({ update })).toBe('skipped');
});

test('no honest update is ever refused: simultaneous typing, undo, redo and long batches', () =>
  eachSeed(100, (seed) => {
    seedEntropy(seed);
    const dice = new Dice(seed);
    const log = new Y.Doc();
    const entries: Bytes[] = [];
    const authors = [0, 1, 2].map(() => {
      const doc = new Y.Doc();
      const unsent: Uint8Array[] = [];
      doc.on('update', (update, origin) => origin === log || unsent.push(update));
      return { doc, unsent, undo: new Y.UndoManager(doc.getText('text'), { captureTimeout: 0 }), seen: 0 };
    });
    const syncChance = dice.pick([0.005, 0.05, 0.4]);
    const send = ({ unsent }: (typeof authors)[number]) => {
      if (unsent.length === 0) return;
      entries.push(Y.mergeUpdates(unsent.splice(0)) as Bytes);
      expect(applyChecked(log, { update: entries.at(-1)! })).toBe(true);
    };
    for (let step = 0; step < 300; step++) {
      const author = dice.pick(authors);
      const text = author.doc.getText('text');
      const at = dice.pick([0, text.length, dice.between(0, text.length)]);
      dice.pick([
        () => text.insert(at, 'a'),
        () => text.insert(at, 'bcd'),
        () => text.insert(at, 'ef'),
        () => text.delete(at, Math.min(2, text.length - at)),
        () => author.doc.getMap('settings').set('name', step),
        () => author.undo.undo(),
        () => author.undo.redo(),
      ])();
      if (dice.chance(syncChance)) send(author);
      if (dice.chance(syncChance))
        for (; author.seen < entries.length; author.seen++) Y.applyUpdate(author.doc, entries[author.seen]!, log);
    }
    authors.forEach(send);
    // As an editor publishes it all to a restored room.
    const restored = new Y.Doc();
    expect(applyChecked(restored, { update: Y.encodeStateAsUpdate(log) as Bytes })).toBe(true);
    expect(`${documentFrom(stateOf(restored)).getText('text')}`).toBe(`${log.getText('text')}`);
  }));
