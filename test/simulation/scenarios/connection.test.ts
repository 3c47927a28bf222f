import '../entropy.ts';
import { encode, relayFrame } from '@crabrix/protocol';
import { describe, expect, test } from 'vitest';
import { causeOf, Player, startScene } from '../scene.ts';
import type { Time } from '../time.ts';

const gaps = (times: number[]) => times.slice(1).map((at, index) => at - times[index]!);

describe('a dropped update', () => {
  test('is noticed at the next one and filled in, and no text with a hole is ever shown as saved', async () => {
    const { time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    const shown = new Set<unknown>();
    const states: string[] = [];
    bo.room.on('change', () => shown.add(bo.liveText));
    bo.room.on('save', () => states.push(bo.room.saveState));
    bo.machine.intercept('entry', () => []);
    await time.finish(ada.commit('one '));
    ada.type('two');
    await agreeOn('one |two', ada, bo);
    expect([...shown]).toEqual(['one |', 'one |two']);
    expect(states).toEqual(['offline', 'saved']);
  });

  test('is noticed within seconds when it was the last', async () => {
    const { time, ada, join } = await startScene();
    const bo = await join('Bo');
    bo.machine.intercept('entry', () => []);
    ada.type('last');
    expect(await time.until(() => bo.text === '|last', 7000)).toBe(true);
  });
});

test('a network that goes silent shows as reconnecting within seconds, and the typing arrives later', async () => {
  const { time, ada, join, agreeOn } = await startScene();
  const bo = await join('Bo');
  bo.machine.unplugged = true;
  bo.machine.wire.stall();
  bo.type('kept');
  await time.until(() => bo.room.connectionState.name !== 'connected', 8000);
  expect([causeOf(bo), bo.room.saveState, bo.liveText]).toEqual([
    'reconnecting NETWORK_UNREACHABLE',
    'offline',
    '|kept',
  ]);
  bo.type(' too');
  await time.pass(60_000);
  expect(ada.text).toBe('|');
  bo.machine.unplugged = false;
  await agreeOn('|kept too', ada, bo);
});

describe('a hidden tab, whose timers fire once a minute,', () => {
  test('keeps its socket, seat and name for ten minutes', async () => {
    const { time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    const seen = ada.room.presence.others();
    const events: unknown[] = [];
    ada.room.presence.on('leave', (event) => events.push(event));
    bo.room.on('connectionState', (event) => events.push(event));
    bo.machine.clock.throttleMs = 60_000;
    await time.pass(600_000);
    expect([events, bo.machine.wires.length, ada.room.presence.others()]).toEqual([[], 1, seen]);
    expect(seen.map(({ name }) => name)).toEqual(['Bo']);
    bo.type('back');
    await agreeOn('|back', ada, bo);
  });

  test.each([10, 50, 70, 110])('restores the room when the relay restarts %i s into a quiet spell', async (seconds) => {
    const { world, time, ada } = await startScene();
    ada.machine.clock.throttleMs = 60_000;
    await time.pass(600_000 + seconds * 1000);
    world.restartRelay();
    await time.pass(180_000);
    expect(causeOf(ada)).toBe('connected');
  });
});

describe('a relay that accepts the socket and refuses the room', () => {
  test('gives a joiner one error and no second socket', async () => {
    const { world, time, ada, links, failure } = await startScene({ limits: { maxEditors: 1 } });
    const refused = async (link: typeof links.edit) => {
      const machine = world.machine('Bo');
      const { code } = await failure(machine.join(link));
      await time.pass(60_000);
      expect([machine.wires.length, machine.clock.pending.size]).toEqual([1, 0]);
      return code;
    };
    expect(await refused({ ...links.edit, secret: new Uint8Array(32) } as never)).toBe('ACCESS_DENIED');
    expect(await refused({ ...links.edit, roomId: '0'.repeat(32) })).toBe('ROOM_NOT_FOUND');
    expect(await refused(links.edit)).toBe('PARTICIPANT_LIMIT_REACHED');
    await time.finish(ada.room.rights.end());
    expect(await refused(links.edit)).toBe('ROOM_EXPIRED');
  });

  test.each([
    [403, 'denied', 'ACCESS_DENIED'],
    [410, 'ended', 'ROOM_EXPIRED'],
    [426, 'protocol', 'CLIENT_UPDATE_REQUIRED'],
  ])('ends reconnecting with %i', async (status, reason, code) => {
    const { time, ada } = await startScene();
    ada.machine.intercept('welcome', () => [encode(relayFrame, { type: 'refusal', status, reason, head: 0 })]);
    ada.machine.wire.cut();
    await time.pass(60_000);
    expect([causeOf(ada), ada.machine.wires.length, ada.machine.clock.pending.size]).toEqual([`closed ${code}`, 2, 0]);
  });
});

test('a participant who stops reading slows nobody, costs the relay a bounded backlog and misses nothing', async () => {
  const limits = { maxRoomBytes: 20_000, maxSignalBytes: 1024 };
  const { time, ada, links, join, agreeOn } = await startScene({ limits });
  const slow = await join('Slow', links.view);
  const { wire } = slow.machine;
  wire.stall(['down']);
  const took = new Set<number>();
  for (let count = 0; count < 300; count++) {
    const start = time.now;
    await time.finish(ada.commit('x'));
    took.add(time.now - start);
  }
  expect([...took]).toEqual([10]);
  expect(wire.relayOpen).toBe(false);
  expect(wire.lanes.down.backlog).toBeLessThan(limits.maxRoomBytes + 5000);
  await agreeOn(`${'x'.repeat(300)}|`, slow);
});

describe('seats', () => {
  test('five reloads in a room of four seats leave one seat and no ghost', async () => {
    const { ada, links, join } = await startScene();
    await join('Cy');
    await join('Di');
    let bo = await join('Bo');
    const { id } = bo.room.presence.self;
    for (let reload = 0; reload < 5; reload++) {
      // The page is gone, and the relay has not heard of it.
      bo.machine.wire.stall();
      bo.room.leave();
      bo = await join('Bo', links.edit, { seatSecret: bo.room.seatSecret });
    }
    expect(ada.room.presence.others().map(({ name }) => name)).toEqual(['Cy', 'Di', 'Bo']);
    expect(bo.room.presence.self.id).toBe(id);
    expect(ada.room.activity.events.filter(({ kind }) => kind === 'leave')).toEqual([]);
  });

  test('a duplicated tab and its original settle into a seat each', async () => {
    const { time, ada, links, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    const twin = await join('Twin', links.edit, { seatSecret: bo.room.seatSecret });
    bo.type('typed');
    await agreeOn('|typed', ada, bo, twin);
    await time.pass(60_000);
    expect([bo.machine.wires.length, twin.machine.wires.length]).toEqual([2, 1]);
    expect(
      ada.room.presence
        .others()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['Bo', 'Twin']);
  });
});

describe('backoff', () => {
  async function attemptsDuring(ms: number, { time }: { time: Time }, player: Player) {
    const times: number[] = [];
    const stop = player.room.on('connectionState', () => times.push(time.now));
    await time.pass(ms);
    stop();
    return times;
  }

  test('grows to four seconds, differs from one wait to the next, and starts again after a sync', async () => {
    const scene = await startScene({ delayMs: [0, 0] });
    const { world, time, ada } = scene;
    world.stopRelay();
    const waits = gaps(await attemptsDuring(60_000, scene, ada));
    for (const [index, wait] of waits.entries()) {
      const ceiling = Math.min(4000, 100 * 2 ** index);
      expect(wait).toBeGreaterThan(ceiling / 2 - 1);
      expect(wait).toBeLessThan(ceiling + 1);
    }
    expect(new Set(waits).size).toBe(waits.length);
    expect(waits.length).toBeGreaterThan(15);
    world.startRelay();
    await time.until(() => ada.room.saveState === 'saved');
    ada.machine.wire.cut();
    await time.pass(101);
    expect([causeOf(ada), ada.machine.wires.at(-2)!.clientOpen]).toEqual(['connected', false]);
  });

  test('is not reset by a relay that gives a seat and then drops the socket', async () => {
    const scene = await startScene();
    const { machine } = scene.ada;
    for (let count = 0; count < 1000; count++) {
      machine.intercept('sync', (_frame, _direction, wire) => {
        wire.cut();
        return [];
      });
    }
    machine.wire.cut();
    const { length } = await attemptsDuring(60_000, scene, scene.ada);
    expect(length).toBeGreaterThan(15);
    expect(length).toBeLessThan(36);
  });
});

test('a room ends at its expiry on the relay’s clock, however wrong a client’s own is', async () => {
  const { world, time, links } = await startScene();
  const players = [-86_400_000, 86_400_000].map((skewMs) => {
    const player = new Player(world, world.machine('Bo'));
    player.machine.clock.skewMs = skewMs;
    return player;
  });
  for (const player of players) player.room = await time.finish(player.machine.join(links.edit));
  players[0]!.unplug();
  await time.pass(links.edit.expiresAt - time.now - 1000);
  expect(players.map(({ room }) => room.connectionState.name)).toEqual(['reconnecting', 'connected']);
  await time.pass(1100);
  expect(players.map(causeOf)).toEqual(['closed ROOM_EXPIRED', 'closed ROOM_EXPIRED']);
  expect(players.map(({ text }) => text)).toEqual(['|', '|']);
});
