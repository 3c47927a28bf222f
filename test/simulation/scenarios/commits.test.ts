import '../entropy.ts';
import { describe, expect, test } from 'vitest';
import { startScene } from '../scene.ts';
import type { Tap } from '../wire.ts';

const cutBefore: Tap = (_frame, _direction, wire) => {
  wire.cut();
  return [];
};
const cutAfter: Tap = (frame, _direction, wire) => {
  wire.cut();
  return [frame];
};

describe.each([false, true])('a commit (merge: %s) lands exactly once, and its caller is told,', (merge) => {
  test.each([
    ['before the relay has it', 'append', cutBefore],
    ['as the relay takes it', 'append', cutAfter],
    ['while its acknowledgement travels', 'ack', cutBefore],
    ['right after its acknowledgement', 'ack', cutAfter],
  ] as const)('when the socket is cut %s', async (_when, type, tap) => {
    const { time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    ada.machine.intercept(type, tap);
    const { after } = await time.finish(ada.commit('once', { merge }));
    await time.pass(60_000);
    await agreeOn('once|', ada, bo);
    expect([after.revision, ada.machine.wires.length]).toEqual([bo.room.view().revision, 2]);
  });

  test('when its first copy reaches the relay after its author has reconnected', async () => {
    const { time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    const { wire } = ada.machine;
    wire.stall(['up']);
    ada.machine.intercept('sync', (frame) => {
      wire.resume();
      return [frame];
    });
    await time.finish(ada.commit('once', { merge }));
    await time.pass(60_000);
    await agreeOn('once|', ada, bo);
    expect(ada.times('append')).toHaveLength(2);
  });

  test('when the relay restarts, and only another editor had heard of it', async () => {
    const { world, time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    ada.machine.intercept('ack', () => []);
    const call = ada.commit('once', { merge });
    await time.until(() => bo.text === 'once|');
    bo.unplug();
    world.restartRelay();
    await time.finish(call);
    bo.plugIn();
    await agreeOn('once|', ada, bo);
  });
});

test('after a lost acknowledgement, the revision returned is still the one at the commit’s own number', async () => {
  const { time, ada, join } = await startScene();
  const bo = await join('Bo');
  ada.machine.intercept('entry', cutBefore);
  bo.type('racing');
  await time.pass(1);
  const call = ada.commit('merged', { merge: true });
  await time.until(() => bo.text === 'merged|racing');
  const { revision } = bo.room.view();
  bo.type(' and later');
  const { before, after } = await time.finish(call);
  expect([before.files[0]!.text, after.revision]).toEqual(['|racing', revision]);
});

describe('OUTCOME_UNKNOWN', () => {
  test.each([
    ['append', '|'],
    ['ack', 'maybe|'],
  ] as const)('is never sent again, when the %s was lost and the network stayed away', async (type, text) => {
    const { time, ada, join, agreeOn, failure } = await startScene();
    const bo = await join('Bo');
    ada.machine.intercept(type, () => {
      ada.unplug();
      return [];
    });
    expect((await failure(ada.commit('maybe'))).code).toBe('OUTCOME_UNKNOWN');
    ada.frames.length = 0;
    ada.plugIn();
    await time.pass(60_000);
    await agreeOn(text, ada, bo);
    expect(ada.times('append')).toEqual([]);
    await time.finish(ada.commit('!'));
    await agreeOn(text.replace('|', '!|'), ada, bo);
  });

  test.each(['append', 'ack'] as const)(
    'is settled by repeating the operation ID, when the %s was lost',
    async (type) => {
      const { time, ada, agreeOn, failure } = await startScene();
      const once = { operationId: 'op', hash: 'hash' };
      ada.machine.intercept(type, () => {
        ada.unplug();
        return [];
      });
      await failure(ada.commit('once', { once }));
      ada.plugIn();
      expect((await failure(ada.commit('other', { once: { ...once, hash: 'other' } }))).code).toBe(
        'OPERATION_ID_CONFLICT',
      );
      await time.finish(ada.commit('once', { once }));
      await agreeOn('once|', ada);
    },
  );

  test('stays unknown on a repeat, while an editor who is away may bring the first copy back', async () => {
    const { world, time, ada, join, agreeOn, failure } = await startScene();
    const bo = await join('Bo');
    const once = { operationId: 'op', hash: 'hash' };
    ada.machine.intercept('ack', () => []);
    const call = ada.commit('once', { once, merge: true });
    await time.until(() => bo.text === 'once|');
    bo.unplug();
    world.restartRelay();
    ada.type('typed');
    expect((await failure(call)).code).toBe('OUTCOME_UNKNOWN');
    expect((await failure(ada.commit('once', { once, merge: true }))).code).toBe('OUTCOME_UNKNOWN');
    bo.plugIn();
    await agreeOn('once|typed', ada, bo);
    expect((await time.finish(ada.commit('once', { once, merge: true }))).draft).toBeUndefined();
  });
});

test('a commit that could not be sent is refused as such, and never lands', async () => {
  const { time, ada, agreeOn, failure } = await startScene();
  ada.unplug();
  await time.pass(10);
  expect(await failure(ada.commit('never'))).toMatchObject({ code: 'NETWORK_UNREACHABLE', retryable: true });
  ada.plugIn();
  await time.pass(60_000);
  await agreeOn('|', ada);
});

describe('pacing', () => {
  test('the first keystroke after a pause is sent at once', async () => {
    const { time, ada } = await startScene({ delayMs: [0, 0] });
    const typedAt: number[] = [];
    for (const key of 'abc') {
      typedAt.push(time.now);
      ada.type(key);
      await time.pass(100);
    }
    expect(ada.times('append')).toEqual(typedAt);
  });

  test('a burst of 300 keys in 300 ms costs about ten packets', async () => {
    const { time, ada, join, agreeOn } = await startScene();
    const bo = await join('Bo');
    for (let key = 0; key < 300; key++) {
      ada.type('k');
      await time.pass(1);
    }
    await agreeOn(`|${'k'.repeat(300)}`, ada, bo);
    expect(ada.times('append').length).toBeLessThanOrEqual(11);
  });

  test('a commit goes behind the typing, and does not wait for the throttle', async () => {
    const { time, ada } = await startScene({ delayMs: [0, 0] });
    ada.type('a');
    await time.pass(1);
    ada.type('b');
    const start = time.now;
    const { after } = await time.finish(ada.commit('c'));
    expect([after.files[0]!.text, time.now - start]).toEqual(['c|ab', 0]);
  });
});

test('a commit that a store has lost is not built anew by an author who was far behind', async () => {
  let dump: { header: any; log: any } | undefined;
  // A store that is back from a dump: its room can be read, and takes nothing until an editor restores it.
  const wrapStore = (store) => {
    const frozen = {
      header: async () => dump!.header,
      claim: async () => [],
      read: async () => dump!.log,
      append: async () => ({ refused: 'unknown', head: 0 }),
      create: (room) => {
        dump = undefined;
        return store.create(room);
      },
    };
    return new Proxy(store, { get: (_store, name) => (dump && frozen[name]) || store[name].bind(store) });
  };
  const { world, time, ada, join, agreeOn } = await startScene({ limits: { maxUpdates: 4 }, wrapStore });
  const bo = await join('Bo');
  ada.machine.wire.stall(['down']);
  for (const key of 'abcd') {
    bo.type(key);
    await time.pass(100);
  }
  const { store } = world.relay!;
  const { roomId } = ada.room.link;
  const taken = { header: await store.header(roomId), log: await store.read(roomId, '', 0) };
  const call = ada.commit('once', { merge: true }).catch((error) => error.code);
  await time.until(() => bo.text === 'once|abcd');

  bo.unplug();
  world.restartRelay();
  dump = taken;
  expect(await time.finish(call)).toBe('OUTCOME_UNKNOWN');
  bo.plugIn();
  await agreeOn('once|abcd', ada, bo);
});

test('a client does not keep a copy of a large file for each commit to it', async () => {
  const { time, ada } = await startScene();
  await time.finish(ada.commit('x'.repeat(600_000)));
  for (let count = 0; count < 10; count++) await time.finish(ada.commit('y'));
  const changes = ada.room.activity.events.flatMap((event) => (event.kind === 'edit' ? event.changes : []));
  expect([changes.length, changes.filter(({ before, after }) => before ?? after).length]).toEqual([11, 2]);
});
