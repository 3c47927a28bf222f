import '../entropy.ts';
import { clientFrame, creatorKeys, encode, newRoom, type Order, relayFrame, signOrder } from '@crabrix/protocol';
import { describe, expect, test } from 'vitest';
import { causeOf, type Player, startScene } from '../scene.ts';

const idOf = (player: Player) => player.room.presence.self.id;
const names = (player: Player) => player.room.presence.others().map(({ name }) => name);
const reasonOf = ({ room: { connectionState } }: Player) =>
  'cause' in connectionState && connectionState.cause.details?.reason;
const questions = ({ room }: Player) =>
  room.activity.events.flatMap((event) => (event.kind === 'question' ? [`${event.by.name}: ${event.text}`] : []));

describe('a locked room', () => {
  test('tells newcomers why they stay out, lets those present reconnect, and opens again', async () => {
    const { time, ada, links, join, agreeOn, failure, world } = await startScene();
    const [bo, vi, blinking] = [await join('Bo'), await join('Vi', links.view), await join('Blinking')];
    blinking.unplug();
    await time.pass(100);
    await time.finish(ada.room.door.lock(true));
    for (const link of [links.edit, links.view]) {
      const error = await failure(world.machine('Late').join(link));
      expect([error.code, error.message]).toEqual(['ACCESS_DENIED', expect.stringContaining('locked')]);
    }
    for (const player of [bo, vi, blinking]) player.plugIn();
    ada.type('in');
    await agreeOn('|in', bo, vi, blinking);
    expect([bo, vi, blinking].map(({ room }) => room.door.locked)).toEqual([true, true, true]);
    await time.finish(ada.room.door.lock(false));
    expect((await join('Late')).room.door.locked).toBe(false);
  });

  test('puts out someone who slipped in while the order was on its way', async () => {
    const { time, ada, join } = await startScene();
    let deliver = () => {};
    ada.machine.intercept('order', (frame, _direction, wire) => {
      deliver = () => wire.send(frame);
      return [];
    });
    const locking = ada.room.door.lock(true);
    await time.pass(100);
    const late = await join('Late');
    deliver();
    await time.finish(locking);
    await time.pass(100);
    expect([reasonOf(late), names(ada)]).toEqual(['locked', []]);
  });

  test('is locked again after a restart by anyone who was in it, even if a removed editor restored it', async () => {
    const { world, time, ada, links, join, failure } = await startScene();
    const [bo, eve] = [await join('Bo'), await join('Eve')];
    eve.unplug();
    await time.pass(100);
    await time.finish(ada.room.door.remove(idOf(eve)));
    await time.pass(100);
    ada.room.leave();
    bo.unplug();
    bo.type('secret');
    world.restartRelay();
    eve.plugIn();
    await time.until(() => causeOf(eve) === 'connected');
    bo.plugIn();
    await time.until(() => bo.room.saveState === 'saved');
    expect([reasonOf(eve), eve.text]).toEqual(['removed', '|']);
    expect((await failure(world.machine('Late').join(links.edit))).details.reason).toBe('locked');
  });
});

test('a removed participant is told so, sees nothing later, and cannot return under any seat', async () => {
  const { world, time, ada, links, join, agreeOn, failure } = await startScene();
  const [bo, eve] = [await join('Bo'), await join('Eve')];
  await time.finish(ada.room.door.remove(idOf(eve)));
  ada.type('later');
  await agreeOn('|later', bo);
  expect([causeOf(eve), reasonOf(eve), eve.text, names(bo)]).toEqual(['closed ACCESS_DENIED', 'removed', '|', ['Ada']]);
  const again = async (arrival = {}) => (await failure(world.machine('Eve').join(links.edit, arrival))).details.reason;
  expect([await again({ seatSecret: eve.room.seatSecret }), await again()]).toEqual(['removed', 'locked']);
  for (const id of [idOf(ada), 'nobody'])
    expect((await failure(ada.room.door.remove(id))).code).toBe('INVALID_ARGUMENT');
});

describe('an order', () => {
  test('from anyone but the creator is refused by the relay and ignored by clients', async () => {
    const { time, ada, links, join, failure } = await startScene();
    const [bo, eve] = [await join('Bo'), await join('Eve')];
    expect((await failure(eve.room.door.lock(true))).code).toBe('ACCESS_DENIED');
    expect((await failure(eve.room.door.remove(idOf(bo)))).code).toBe('ACCESS_DENIED');
    const impostor = await creatorKeys((await newRoom('http://localhost', time.now + 60_000)).creatorKey);
    const door: Order = { type: 'door', serial: 1, locked: true, admitted: [], removed: [] };
    const packet = await signOrder(door, links.edit.roomId, impostor);
    eve.machine.wire.send(encode(clientFrame, { type: 'order', packet }));
    bo.machine.wire.lanes.down.push(encode(relayFrame, { type: 'order', packet }));
    await time.pass(100);
    expect([reasonOf(eve), names(ada), bo.room.door.locked]).toEqual(['denied', ['Bo'], false]);
  });

  test('that is replayed does not undo a later one', async () => {
    const { time, ada, links, join, world, failure } = await startScene();
    const bo = await join('Bo');
    let unlock!: Uint8Array<ArrayBuffer>;
    ada.machine.intercept('order', (frame) => {
      unlock = frame;
      return [frame];
    });
    await time.finish(ada.room.door.lock(false));
    await time.finish(ada.room.door.lock(true));
    bo.machine.wire.send(unlock);
    await time.pass(100);
    expect((await failure(world.machine('Late').join(links.edit))).details.reason).toBe('locked');
  });

  test("that lets the creator in does so for the creator's seat alone", async () => {
    const { world, time, ada, links, failure } = await startScene({ limits: { maxEditors: 1 } });
    let pass!: Uint8Array<ArrayBuffer>;
    ada.machine.intercept('order', (frame) => {
      pass = frame;
      return [frame];
    });
    ada.machine.wire.cut();
    await time.pass(1000);
    const eve = world.machine('Eve');
    eve.intercept('join', (frame) => [pass, frame]);
    expect((await failure(eve.join(links.edit))).code).toBe('PARTICIPANT_LIMIT_REACHED');
  });
});

describe("a viewer's question", () => {
  test('reaches everyone present, and neither the document nor a latecomer', async () => {
    const { time, ada, links, join } = await startScene();
    const [vi, other] = [await join('Vi', links.view), await join('Other', links.view)];
    const { revision } = ada.room.view();
    await time.finish(vi.room.questions.ask(' Why mut? '));
    const late = await join('Late');
    expect([ada, vi, other, late].map(questions)).toEqual([['Vi: Why mut?'], ['Vi: Why mut?'], ['Vi: Why mut?'], []]);
    expect([ada.room.view().revision, ada.times('entry'), ada.room.project.messages()]).toEqual([revision, [], []]);
  });

  test('is bounded in length, for one viewer, and for a room whose viewers keep changing seats', async () => {
    const { time, ada, links, join, failure } = await startScene();
    const vi = await join('Vi', links.view);
    const codes = ['', 'x'.repeat(501)].map(async (text) => (await vi.room.questions.ask(text).catch((e) => e)).code);
    expect(await time.finish(Promise.all(codes))).toEqual(['INVALID_ARGUMENT', 'LIMIT_EXCEEDED']);
    expect((await failure(ada.room.questions.ask('An editor?'))).code).toBe('INVALID_ARGUMENT');
    for (let count = 0; count < 5; count++) await time.finish(vi.room.questions.ask('\u0001'.repeat(500)));
    expect((await failure(vi.room.questions.ask('And?'))).code).toBe('RATE_LIMITED');
    const start = time.now;
    for (let seat = 0; seat < 20; seat++) {
      const { room } = await join('Troll', links.view);
      for (let count = 0; count < 5; count++) await time.finish(room.questions.ask('Hey').catch(() => {}));
      room.leave();
    }
    expect(questions(ada).length).toBeLessThanOrEqual(31 + (time.now - start) / 1000);
    await time.pass(12_000);
    await time.finish(vi.room.questions.ask('And now?'));
    expect(questions(ada).at(-1)).toBe('Vi: And now?');
  });
});
