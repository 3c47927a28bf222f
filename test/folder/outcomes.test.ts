import '../simulation/entropy.ts';
import type { Room } from '@crabrix/room';
import { expect, test } from 'vitest';
import { baseOf } from '../../packages/folder/src/live/joining.ts';
import { Synchronizer } from '../../packages/folder/src/live/synchronizer.ts';
import { Replica } from '../../packages/project/src/document/replica.fixture.ts';
import { startScene } from '../simulation/scene.ts';
import { Machine } from './simulation/machine.ts';

/** Ada's folder, in step with a real room whose network and clock are simulated. */
async function startFolder() {
  const scene = await startScene();
  const { room } = scene.ada;
  const now = () => scene.time.now;
  const calm = { mishap: () => false, meanwhile() {}, written() {} };
  const folder = new Machine('Ada', { room: Replica.of({ 'main.rs': '' }), now, ...calm });
  const file = room.view().files.find(({ path }) => path === 'main.rs')!;
  folder.change('main.rs', file.text);
  folder.setBase('main.rs', baseOf({ data: file.data(), executable: false }, file.id));
  const parts = { disk: folder, memory: folder, judge: () => () => undefined, acceptAll: false, now, tell() {} };
  const synchronizer = new Synchronizer({ ...parts, remote: room });
  const save = (text: string) => {
    folder.change('main.rs', text);
    return synchronizer.pass();
  };
  const restart = (remote: Room) => new Synchronizer({ ...parts, remote });
  return { ...scene, folder, synchronizer, save, restart };
}

test.for(['append', 'ack'] as const)('a save arrives once when its %s was lost in a long outage', async (type) => {
  const { time, ada, save, failure, agreeOn } = await startFolder();
  ada.machine.intercept(type, () => {
    ada.unplug();
    return [];
  });
  expect((await failure(save('let x = 1;\n|'))).code).toBe('OUTCOME_UNKNOWN');
  await failure(save('let x = 2;\n|'));
  ada.plugIn();
  await time.finish(save('let x = 3;\n|'));
  await agreeOn('let x = 3;\n|', ada);
});

test.for(['append', 'ack'] as const)('a save arrives once when its process ends and its %s is lost', async (type) => {
  const { time, ada, folder, join, save, restart, failure, agreeOn } = await startFolder();
  ada.machine.intercept(type, () => {
    ada.unplug();
    return [];
  });
  await failure(save('let x = 1;\n|'));
  folder.change('main.rs', 'let x = 2;\n|');
  const again = await join('Ada again');
  await time.finish(restart(again.room).pass());
  await agreeOn('let x = 2;\n|', again);
});

test('saves go on when a restarted relay cannot tell whether one landed', async () => {
  const { world, time, ada, join, save, failure, agreeOn } = await startFolder();
  const bo = await join('Bo');
  ada.machine.intercept('ack', () => []);
  const first = save('one\n|');
  await time.until(() => bo.text === 'one\n|');
  bo.unplug();
  world.restartRelay();
  ada.type('typed');
  expect((await failure(first)).code).toBe('OUTCOME_UNKNOWN');
  await time.finish(save('one\n|'));
  await agreeOn('one\n|typed', ada);
});

test('a save that someone undoes at once is undone in the folder too', async () => {
  const { time, ada, folder, synchronizer, save } = await startFolder();
  await time.finish(save('|more'));
  ada.type('', 'more'.length);
  await time.until(() => ada.text === '|');
  await time.finish(synchronizer.pass());
  expect(folder.files.get('main.rs')).toBe('|');
});
