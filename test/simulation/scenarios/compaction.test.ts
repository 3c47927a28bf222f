import '../entropy.ts';
import { encode, NO_EPOCH, relayFrame, toHex } from '@crabrix/protocol';
import { describe, expect, test } from 'vitest';
import { type Player, startScene } from '../scene.ts';

const [COMPACT, WHEN_IDLE] = [true, false].map((urgent) => encode(relayFrame, { type: 'compact', urgent }));

function ignoreRequests(player: Player) {
  for (let count = 0; count < 100; count++) player.machine.intercept('compact', () => []);
}

test('two clients that compact at once while a third types leave one history', async () => {
  const { time, ada, links, join, agreeOn } = await startScene({ delayMs: [0, 60] });
  const [bo, cy] = [await join('Bo'), await join('Cy')];
  let text = '|';
  for (let key = 0; key < 60; key++) {
    cy.type(`${key},`);
    text += `${key},`;
    if (key % 5 === 0) for (const { machine } of [ada, bo]) machine.wire.lanes.down.push(COMPACT!);
    await time.pass(25);
  }
  await agreeOn(text, ada, bo, cy);
  await agreeOn(text, await join('Late', links.view));
  for (const player of [ada, bo]) expect(player.times('snapshot').length).toBeGreaterThan(5);
});

test('a room is compacted before it is full, by another editor if the one asked stays silent', async () => {
  const { time, ada, join } = await startScene({ limits: { maxUpdates: 16 } });
  const bo = await join('Bo');
  ignoreRequests(ada);
  for (let count = 0; count < 50; count++) await time.finish(ada.commit('x'));
  expect([ada.times('refusal'), ada.times('snapshot')]).toEqual([[], []]);
  expect(bo.times('snapshot').length).toBeGreaterThan(2);
});

test.each([
  ['for a lull', 10, [500, 800]],
  ['for a second at most', 60, [1000, 1100]],
])('a snapshot that is not urgent waits %s', async (_, keys, [earliest, latest]) => {
  const { time, ada } = await startScene();
  ada.type('x');
  await time.pass(50);
  const askedAt = time.now;
  ada.machine.wire.lanes.down.push(WHEN_IDLE!);
  for (let key = 0; key < keys; key++) {
    ada.type('x');
    await time.pass(50);
  }
  await time.pass(2000);
  const delays = ada.times('snapshot').map((at) => at - askedAt);
  expect(
    delays.map((delay) => delay >= earliest! && delay <= latest!),
    String(delays),
  ).toEqual([true]);
});

test('a snapshot that waits for a lull is sent before its editor leaves', async () => {
  const { time, ada } = await startScene();
  await time.finish(ada.commit('x'));
  ada.machine.wire.lanes.down.push(WHEN_IDLE!);
  await time.pass(50);
  expect(ada.times('snapshot')).toEqual([]);
  ada.room.leave();
  await time.pass(50);
  expect([ada.times('snapshot').length, ada.times('leave').length]).toEqual([1, 1]);
});

describe('a full room', () => {
  test('is compacted by whoever it refuses, whose commits and typing then land unaided', async () => {
    const { time, ada, join, agreeOn } = await startScene({ limits: { maxUpdates: 3 } });
    ignoreRequests(ada);
    for (let count = 0; count < 10; count++) {
      await time.finish(ada.commit('c'));
      ada.type('t');
    }
    await agreeOn('cccccccccc|tttttttttt', ada);
    await agreeOn('cccccccccc|tttttttttt', await join('Late'));
    expect(ada.times('refusal')).toHaveLength(6);
  });

  test('that has outgrown its cap answers ROOM_BUDGET_EXCEEDED, stays readable and keeps the typing', async () => {
    const { world, time, ada, join, agreeOn, failure } = await startScene({ limits: { maxRoomBytes: 4000 } });
    const noise = () => toHex(world.dice.bytes(2000));
    const first = noise();
    await time.finish(ada.commit(first));
    const error = await failure(ada.commit(noise()));
    expect([error.code, error.action]).toEqual(['ROOM_BUDGET_EXCEEDED', expect.stringContaining('new room')]);
    await agreeOn(`${first}|`, ada, await join('Late'));

    const typed = noise();
    ada.type(typed);
    await time.pass(60_000);
    expect([ada.room.saveState, ada.text, ada.liveText]).toEqual(['stuck', `${first}|`, `${first}|${typed}`]);
    expect(ada.times('append').length).toBeLessThan(20);
  });

  test('does not hold up typing that fills it already, whose acknowledgement was lost', async () => {
    const { world, ada, agreeOn } = await startScene({ limits: { maxRoomBytes: 4000 } });
    const typed = toHex(world.dice.bytes(2000));
    ada.machine.intercept('ack', (_frame, _direction, wire) => {
      wire.cut();
      ada.type('!');
      return [];
    });
    ada.type(typed);
    await agreeOn(`|${typed}!`, ada);
  });
});

test.each([
  [0, 25_000, 500_000],
  [88_000, 170_000, 1_000_000],
])(
  'with %i bytes more in the snapshot, 2,000 lone keystrokes keep a join under %i bytes and cost under %i',
  async (snapshotBytes, joinBytes, typingBytes) => {
    const { world, time, ada } = await startScene();
    const noise = world.dice.bytes(snapshotBytes * 1.21);
    ada.type(Array.from(noise, (byte) => String.fromCharCode(33 + (byte % 94))).join(''));
    await time.pass(1000);
    const logBytes = async () => {
      const log: any = await world.relay!.store.read(ada.room.link.roomId, NO_EPOCH, 0);
      return [log.snapshot, ...log.packets].reduce((sum, { length }) => sum + length, 0);
    };
    expect(await logBytes()).toBeGreaterThan(snapshotBytes);
    let [traffic, largest] = [0, 0];
    ada.machine.tap = (frame) => {
      // With the most that a small WebSocket message adds.
      traffic += frame.length + 8;
      return [frame];
    };
    for (let key = 0; key < 2000; key++) {
      ada.type('x');
      await time.pass(100);
      if (key % 5 === 0) largest = Math.max(largest, await logBytes());
    }
    expect(largest).toBeLessThan(joinBytes);
    expect(traffic).toBeLessThan(typingBytes);
  },
);
