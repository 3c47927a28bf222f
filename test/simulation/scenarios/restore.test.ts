import '../entropy.ts';
import { toHex } from '@crabrix/protocol';
import { describe, expect, test } from 'vitest';
import { causeOf, startScene } from '../scene.ts';

describe('after the relay restarts', () => {
  test.each([undefined, 'token'])(
    'two editors both bring the room back, and the text appears once (create token: %s)',
    async (createToken) => {
      const { world, time, ada, links, join, agreeOn } = await startScene({ createToken, delayMs: [300, 300] });
      const bo = await join('Bo');
      ada.type('once');
      await agreeOn('|once', ada, bo);
      world.restartRelay();
      await time.pass(10_000);
      expect([ada.times('create').length, bo.times('create').length]).toEqual([2, 1]);
      await agreeOn('|once', ada, bo, await join('Late', links.view));
    },
  );

  test('an editor publishes what the room lacks, deletions too, and never shows it missing', async () => {
    const { world, time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    ada.type('old');
    await agreeOn('|old', ada, bo);
    bo.unplug();
    ada.type('', 3);
    await time.finish(ada.commit('new'));
    ada.unplug();
    world.restartRelay();
    bo.plugIn();
    await agreeOn('|old', bo);
    const shown = new Set();
    ada.room.on('change', () => shown.add(ada.text).add(ada.liveText));
    ada.plugIn();
    await agreeOn('new|', ada, bo);
    expect([...shown]).toEqual(['new|']);
  });

  test('two editors who publish the same large edit do not fill the room with it', async () => {
    const { world, time, ada, join, agreeOn } = await startScene({
      limits: { maxRoomBytes: 4000 },
      delayMs: [100, 100],
    });
    const [bo, cy] = [await join('Bo'), await join('Cy')];
    const large = toHex(world.dice.bytes(2000));
    cy.unplug();
    await time.finish(ada.commit(large));
    await agreeOn(`${large}|`, bo);
    for (const player of [ada, bo]) player.unplug();
    world.restartRelay();
    cy.plugIn();
    await agreeOn('|', cy);
    for (const player of [ada, bo]) player.plugIn();
    await agreeOn(`${large}|`, ada, bo, cy);
    expect([ada, bo].some((player) => player.times('snapshot').length > 0)).toBe(true);
  });

  test('a merged commit is checked again when a commit that the room lacked comes back first', async () => {
    const { world, time, ada, join } = await startScene();
    const bo = await join('Bo');
    bo.unplug();
    await time.finish(ada.commit('first '));
    ada.unplug();
    world.restartRelay();
    bo.plugIn();
    await time.pass(20_000);
    const { wire } = bo.machine;
    ada.machine.intercept('sync', (frame) => {
      wire.stall(['down']);
      return [frame];
    });
    ada.plugIn();
    await time.until(() => ada.room.saveState === 'saved');
    const call = bo.commit('second', { merge: true });
    await time.pass(100);
    wire.resume();
    await time.finish(call);
    expect([bo.text, bo.times('append').length]).toEqual(['first second|', 2]);
  });

  test('a viewer waits for an editor, then replaces its state with the room’s', async () => {
    const { world, time, ada, links, join, agreeOn } = await startScene();
    const [bo, viewer] = [await join('Bo'), await join('Vi', links.view)];
    bo.unplug();
    ada.type('gone with Ada');
    await agreeOn('|gone with Ada', viewer);
    let resets = 0;
    viewer.room.on('reset', () => resets++);
    ada.room.leave();
    world.restartRelay();
    await time.pass(30_000);
    expect([causeOf(viewer), viewer.times('create')]).toEqual(['reconnecting ROOM_NOT_FOUND', []]);
    bo.plugIn();
    await agreeOn('|', bo, viewer);
    expect(resets).toBe(1);
  });
});

describe('a long outage', () => {
  test.each([
    [121, 0],
    [3400, 0],
    [600, -3_600_000],
    [600, 3_600_000],
  ])('of %i s, with clocks set by %i ms, loses neither the room nor what was typed in it', async (seconds, stepMs) => {
    const { world, time, ada, links, join, agreeOn } = await startScene();
    const viewer = await join('Vi', links.view);
    world.stopRelay();
    await time.pass(seconds * 1000);
    ada.type('meanwhile');
    for (const { machine } of [ada, viewer]) machine.clock.skewMs = stepMs;
    world.startRelay();
    await agreeOn('|meanwhile', ada, viewer);
  });

  test('ends at the expiry, also for a viewer whom no editor came back for', async () => {
    const { world, time, ada, links, join } = await startScene();
    const viewer = await join('Vi', links.view);
    ada.unplug();
    world.restartRelay();
    await time.pass(links.edit.expiresAt - time.now - 5000);
    expect(causeOf(viewer)).toBe('reconnecting ROOM_NOT_FOUND');
    await time.pass(6000);
    expect([causeOf(ada), causeOf(viewer)]).toEqual(['closed ROOM_EXPIRED', 'closed ROOM_EXPIRED']);
  });
});

test('an editor whose changes do not fit in the restored room keeps them, and still follows the others', async () => {
  const { world, time, ada, join } = await startScene({ limits: { maxLogBytes: 4000 } });
  const bo = await join('Bo');
  const [ours, theirs] = [toHex(world.dice.bytes(2000)), toHex(world.dice.bytes(2000))];
  bo.unplug();
  await time.finish(ada.commit(ours));
  ada.unplug();
  world.restartRelay();
  bo.plugIn();
  bo.type(theirs);
  await time.until(() => bo.room.saveState === 'saved');
  ada.plugIn();
  await time.until(() => ada.room.saveState === 'stuck');
  bo.type('!');
  await time.pass(200);
  expect([ada.text, bo.text]).toEqual([`${ours}|${theirs}!`, `|${theirs}!`]);
  expect(bo.room.presence.others().map(({ name }) => name)).toEqual(['Ada']);
  bo.type('', theirs.length + 1);
  await time.until(() => ada.room.saveState === 'saved' && bo.text === ada.text);
  expect(bo.text).toBe(`${ours}|`);
});

describe('an ended room', () => {
  test('tells an editor who was away that it has ended, and is forgotten at its expiry', async () => {
    const { world, time, ada, links, join } = await startScene();
    const bo = await join('Bo');
    bo.unplug();
    await time.finish(ada.room.rights.end());
    bo.plugIn();
    await time.pass(10_000);
    expect([causeOf(ada), causeOf(bo)]).toEqual(['closed ROOM_EXPIRED', 'closed ROOM_EXPIRED']);
    const { store } = world.relay!;
    expect(await store.header(links.edit.roomId)).toBe('ended');
    await time.pass(links.edit.expiresAt - time.now);
    expect([await store.header(links.edit.roomId), await store.usage()]).toEqual(['unknown', { rooms: 0, bytes: 0 }]);
  });

  test.each(['edit', 'view'] as const)(
    'is ended again on a restarted relay by whoever heard the end, here with a link to %s',
    async (mode) => {
      const { world, time, ada, links, join, failure } = await startScene();
      const [bo, witness] = [await join('Bo'), await join('Wi', links[mode])];
      bo.unplug();
      await time.finish(ada.room.rights.end());
      ada.room.leave();
      await time.pass(600_000);
      world.restartRelay();
      bo.plugIn();
      await time.pass(9000);
      expect([causeOf(bo), causeOf(witness)]).toEqual(['closed ROOM_EXPIRED', 'closed ROOM_EXPIRED']);
      expect((await failure(world.machine('Late').join(links.edit))).code).toBe('ROOM_EXPIRED');
      await time.pass(links.edit.expiresAt - time.now + 100);
      expect([bo, witness].map(({ machine }) => machine.clock.pending.size)).toEqual([0, 0]);
    },
  );

  test('is not brought back by a restore that was already on its way', async () => {
    const { world, time, ada, links, join } = await startScene();
    const bo = await join('Bo');
    ada.unplug();
    let deliver = () => {};
    bo.machine.intercept('create', (frame, _direction, wire) => {
      deliver = () => wire.send(frame);
      return [];
    });
    world.restartRelay();
    await time.pass(1000);
    ada.plugIn();
    await time.finish(ada.room.rights.end());
    deliver();
    await time.pass(100);
    expect([causeOf(bo), bo.times('create').length]).toEqual(['closed ROOM_EXPIRED', 1]);
    expect(await world.relay!.store.header(links.edit.roomId)).toBe('ended');
  });
});
