import '../entropy.ts';
import { encode, PIECE_BYTES, relayFrame, toHex } from '@crabrix/protocol';
import { describe, expect, test } from 'vitest';
import { causeOf, Player, startScene } from '../scene.ts';

const MEGABIT = 125;

/** Types megabytes that do not compress below half, so that they are in the log and not in a blob. */
async function startLargeScene() {
  const scene = await startScene({ limits: { maxFileBytes: 2 ** 25 } });
  const slow = (name: string) => {
    const player = new Player(scene.world, scene.world.machine(name));
    player.machine.bytesPerMs = MEGABIT;
    return player;
  };
  return { ...scene, slow, large: toHex(scene.world.dice.bytes(6_000_000)) };
}

const longestGap = (times: number[]) => Math.max(...times.slice(1).map((at, index) => at - times[index]!));

describe('at 1 Mbit/s, on one socket and with the relay hearing from it all along,', () => {
  test('a room that takes a minute to arrive is joined', async () => {
    const { time, ada, links, slow, large } = await startLargeScene();
    ada.type(large);
    await time.pass(1000);
    const [bo, start] = [slow('Bo'), time.now];
    bo.room = await time.finish(bo.machine.join(links.view));
    expect(time.now - start).toBeGreaterThan(45_000);
    expect([bo.text === ada.text, bo.machine.wires.length]).toEqual([true, 1]);
    const heard = bo.frames.filter(({ direction }) => direction === 'up').map(({ at }) => at);
    expect(longestGap([...heard, time.now])).toBeLessThan(15_000);
  });

  test('a large paste, its snapshot and a commit behind both are saved, and the room is restored from them', async () => {
    const { world, time, ada, links, slow, large } = await startLargeScene();
    ada.room.leave();
    const bo = slow('Bo');
    bo.room = await time.finish(bo.machine.join(links.edit));
    bo.type(large);
    await time.until(() => bo.room.saveState === 'saved', 200_000);
    await time.finish(bo.commit('after'));
    expect([bo.machine.wires.length, bo.times('compact').length]).toEqual([1, 1]);
    world.restartRelay();
    await time.pass(120_000);
    // One socket to hear that the room is gone, and one to bring it back.
    expect([causeOf(bo), bo.machine.wires.length]).toEqual(['connected', 3]);
  });
});

test('a transfer that stops half-way is noticed within seconds', async () => {
  const { time, ada, links, slow, large, failure } = await startLargeScene();
  ada.type(large.slice(0, 1_000_000));
  await time.pass(1000);
  const [bo, start] = [slow('Bo'), time.now];
  time.after(2000, () => bo.machine.wire.stall());
  expect((await failure(bo.machine.join(links.view))).code).toBe('NETWORK_UNREACHABLE');
  expect(time.now - start).toBeLessThan(15_000);
});

test.each([
  ['reports of progress', { type: 'progress' }],
  ['empty pieces', { type: 'piece', last: false, data: new Uint8Array() }],
  ['nearly full pieces', { type: 'piece', last: false, data: new Uint8Array(PIECE_BYTES - 1) }],
] as const)('a relay cannot keep a joiner waiting with %s', async (_what, frame) => {
  const { world, time, links, failure } = await startScene();
  const [machine, start] = [world.machine('Bo'), time.now];
  machine.intercept('sync', (_frame, _direction, wire) => {
    for (let second = 1; second < 300; second++) {
      time.after(second * 1000, () => wire.lanes.down.push(encode(relayFrame, frame)));
    }
    return [];
  });
  expect((await failure(machine.join(links.view))).code).toBe('RELAY_UNAVAILABLE');
  expect(time.now - start).toBeLessThan(31_000);
});

test('a read on a stalled link says that it may be stale, until the relay answers', async () => {
  const { time, ada, join } = await startScene();
  const bo = await join('Bo');
  await time.finish(bo.room.refresh());
  expect(bo.room.mayBeStale).toBe(false);
  bo.machine.wire.stall();
  await time.finish(ada.commit('new'));
  await time.finish(bo.room.refresh());
  expect([bo.text, causeOf(bo), bo.room.mayBeStale]).toEqual(['|', 'connected', true]);
  bo.machine.wire.resume();
  await time.pass(50);
  expect([bo.text, bo.room.mayBeStale]).toEqual(['new|', false]);
});
