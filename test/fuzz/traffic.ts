import { type Bytes, encode, relayFrame } from '@crabrix/protocol';
import { startScene } from '../simulation/scene.ts';
import type { Direction } from '../simulation/wire.ts';

/** The frames of a room's whole life, to be damaged or replayed elsewhere. */
export async function recordFrames() {
  const { world, time, ada, links, join } = await startScene({ seed: 999_999, limits: { maxUpdates: 4 } });
  const frames: Record<Direction, Bytes[]> = { up: [], down: [] };
  ada.machine.tap = (frame, direction) => {
    frames[direction].push(frame);
    return [frame];
  };
  const bo = await join('Bo');
  for (const player of [ada, bo, ada, bo]) {
    player.type('other room');
    await time.finish(player.commit('other room'));
  }
  await time.finish(ada.room.signals.send(bo.room.presence.self.id, new Uint8Array(9)));
  await time.finish(bo.room.signals.send(ada.room.presence.self.id, new Uint8Array(9)));
  const data = world.dice.bytes(40_000);
  await time.finish(ada.room.operate([{ kind: 'create', path: 'large.bin', data }]));
  const { after } = await time.finish(
    ada.room.operate([{ kind: 'create', path: 'small.bin', data: data.slice(0, 5000) }]),
  );
  await time.finish(bo.room.operate([{ kind: 'create', path: 'theirs.bin', data: data.slice(0, 5000) }]));
  await time.pass(100);
  await time.finish(ada.room.loadedView());
  const { id } = after.files.find(({ path }) => path === 'small.bin')!;
  await time.finish(
    ada.room.operate([
      { kind: 'delete', file: { id } },
      { kind: 'purge', id },
    ]),
  );
  const viewer = await join('Vi', links.view);
  viewer.machine.tap = ada.machine.tap;
  await time.finish(viewer.room.questions.ask('other room'));
  frames.down.push(encode(relayFrame, { type: 'preload', blobs: [{ id: '2'.repeat(32), packet: data.slice(0, 99) }] }));
  await time.finish(ada.room.door.lock(true));
  await time.pass(5000);
  bo.room.leave();
  await time.pass(100);
  // A snapshot that does not open draws a catchUp.
  const epoch = '1'.repeat(16);
  ada.machine.intercept('sync', () => [
    encode(relayFrame, { type: 'sync', epoch, base: 0, snapshot: new Uint8Array(99), packets: [] }),
  ]);
  world.restartRelay();
  await time.pass(2000);
  await time.finish(ada.room.rights.end());
  return frames;
}
