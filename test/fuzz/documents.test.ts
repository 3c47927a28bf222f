import '../simulation/entropy.ts';
import type { Bytes } from '@crabrix/protocol';
import { afterEach, describe, expect, test } from 'vitest';
import * as Y from 'yjs';
import { capture, documentFrom, stateOf } from '../../packages/project/src/yjs/documents.ts';
import type { Dice } from '../simulation/dice.ts';
import { type Player, startScene } from '../simulation/scene.ts';
import { useCrypto } from '../simulation/stand-ins.ts';
import { endlessSnapshot, forgeUpdate } from './forgery.ts';
import { eachSeed, expectSilence, mutate } from './mutation.ts';
import { rawClient } from './raw-client.ts';

expectSilence();
afterEach(() => useCrypto('real'));

/** A room with two editors who have typed, a viewer, and an editor's keys in other hands. */
async function startRoom(seed = 1) {
  const scene = await startScene({ seed, delayMs: [0, 20], limits: { maxEditors: 5 } });
  const { ada, links, join } = scene;
  const [bo, viewer] = [await join('Bo'), await join('Vi', links.view)];
  ada.type('ab😀');
  await scene.time.finish(bo.commit('cd'));
  await scene.agreeOn('cd|ab😀', ada, bo, viewer);
  return { ...scene, bo, viewer, raw: await rawClient(scene.world, links.edit) };
}

type Scene = Awaited<ReturnType<typeof startRoom>>;

function typeAnywhere({ room }: Player, dice: Dice) {
  const files = room.live.project.view().files.filter(({ loaded, binary }) => loaded && !binary);
  if (files.length === 0) return;
  const { id, text } = dice.pick(files);
  room.live.type(id, dice.between(0, text.length), 0, dice.pick(['t', 'uv']));
}

/** Everyone can still edit, and reads the same as a newcomer does, from the log and from a snapshot. */
async function expectUsableAndEqual({ time, ada, bo, viewer, links, join, raw }: Scene) {
  await time.pass(500);
  for (const [index, { room }] of [ada, bo].entries()) {
    await time.finish(room.operate([{ kind: 'create', path: `new${index}.rs`, text: 'made ' }]));
    room.live.type(room.view().files.find(({ path }) => path === `new${index}.rs`)!.id, 5, 0, 'typed');
  }
  await time.pass(200);
  const fromLog = await join('Late', links.view);
  await raw.sendSnapshot(stateOf(ada.room.project.doc));
  await time.pass(50);
  const fromSnapshot = await join('Later', links.view);
  const view = ada.room.view();
  expect(view.files.filter((file) => file.loaded && !file.binary && file.text === 'made typed')).toHaveLength(2);
  for (const { room } of [ada, bo, viewer, fromLog, fromSnapshot]) {
    expect([room.saveState, room.view(), room.live.project.view()]).toEqual(['saved', view, view]);
    expect(room.project.messages()).toEqual(ada.room.project.messages());
  }
}

describe('well-signed updates leave everyone usable and equal', () => {
  async function bombard(seed: number, make: (dice: Dice, doc: Y.Doc) => Bytes) {
    useCrypto('cheap');
    const scene = await startRoom(seed);
    const { world, time, ada, bo, raw } = scene;
    const { dice } = world;
    for (let round = 0; round < 12; round++) {
      await raw.sendUpdate(make(dice, ada.room.project.doc));
      if (dice.chance(0.6)) typeAnywhere(dice.pick([ada, bo]), dice);
      if (dice.chance(0.2)) await time.finish(bo.room.say('hello'));
      await time.pass(dice.pick([0, 10, 60]));
    }
    await expectUsableAndEqual(scene);
  }

  test('when their bytes are damaged', () =>
    eachSeed(40, (seed) =>
      bombard(seed, (dice, doc) => {
        const copy = documentFrom(stateOf(doc));
        const record = dice.pick([...copy.getMap<any>('files').values()]);
        const edit = () => {
          const text = record instanceof Y.Map && record.get('text');
          if (text instanceof Y.Text) text.insert(dice.between(0, text.length), 'new');
          if (text instanceof Y.Text) text.delete(dice.between(0, text.length - 1), 1);
          copy.getMap('settings').set('name', 'Renamed');
        };
        return mutate(dice, capture(copy, () => copy.transact(edit))!);
      }),
    ));

  test('when they name impossible places, odd content or someone else’s client ID', () =>
    eachSeed(80, (seed) => bombard(seed, forgeUpdate)));

  test('when Yjs cannot decode one, which each client reports once', async () => {
    const scene = await startRoom();
    const reports = [scene.ada, scene.bo, scene.viewer].map(({ room }) => {
      const numbers: number[] = [];
      room.on('unusable', (number) => numbers.push(number));
      return numbers;
    });
    await scene.raw.sendUpdate(Uint8Array.of(255, 255, 255));
    await expectUsableAndEqual(scene);
    expect(reports).toEqual([[3], [3], [3]]);
  });
});

describe('a well-signed snapshot', () => {
  test.each([
    ['that Yjs cannot decode', Uint8Array.of(0, 255, 255)],
    ['of a few bytes that claims four billion structs', endlessSnapshot(2 ** 32 - 1)],
  ])('%s is replaced, so that a newcomer can join', async (_what, state) => {
    const scene = await startRoom();
    await scene.raw.sendSnapshot(state);
    await scene.time.pass(50);
    const late = await scene.join('Late');
    expect([late.text, late.times('catchUp').length > 0]).toEqual(['cd|ab😀', true]);
    await expectUsableAndEqual(scene);
  });

  test('of a few bytes would have Yjs itself make as many structs as it claims', () => {
    expect(Y.decodeUpdateV2(endlessSnapshot(1000)).structs).toHaveLength(1000);
  });

  test('with damaged bytes never keeps a newcomer out, nor disturbs those who are in', () =>
    eachSeed(50, async (seed) => {
      useCrypto('cheap');
      const scene = await startRoom(seed);
      const { world, time, ada, raw, links, join } = scene;
      const damaged = mutate(world.dice, stateOf(ada.room.project.doc));
      await raw.sendSnapshot(damaged);
      await time.pass(50);
      const late = await join('Late', links.view);
      // Damage that leaves a sound document is an editor's word like any other, and only then may the text differ.
      if (late.times('catchUp').length > 0) expect(late.room.view()).toEqual(ada.room.view());
      expect(late.room.live.project.view()).toEqual(late.room.view());
      late.room.leave();
      await raw.sendSnapshot(stateOf(ada.room.project.doc));
      await expectUsableAndEqual(scene);
    }));
});
