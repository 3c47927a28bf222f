import '../simulation/entropy.ts';
import { describe, expect, test, vi } from 'vitest';
import { Room } from '../../packages/room/src/room.ts';
import { causeOf, startScene } from '../simulation/scene.ts';
import { linksOf } from '../simulation/world.ts';
import { fileOf, startTree, TREE } from './scene.ts';
import { pathOf } from './tree.ts';

const purgeOf = (id: string) => [
  { kind: 'delete' as const, file: { id } },
  { kind: 'purge' as const, id },
];

describe('content that does not get through on entering', () => {
  test('ends a new room, whose link nobody has', async () => {
    const { world, time, failure } = await startScene({ limits: { maxRoomBytes: 600_000 } });
    const project = { name: 'Large', files: { 'big.bin': { data: world.dice.bytes(1_000_000) } } };
    const error = await failure(world.machine('Bo').create({ project }));
    const { rooms, bytes } = await time.finish(world.relay!.store.usage());
    expect([error.code, rooms, bytes < 50_000]).toEqual(['ROOM_BUDGET_EXCEEDED', 1, true]);
  });

  test('leaves a room that its creator was only joining', async () => {
    const { world, time, ada, failure } = await startScene();
    const { room, creatorKey } = await time.finish(ada.machine.create());
    const again = world.machine('Ada again');
    const exchange = vi.spyOn(Room.prototype, 'exchangeContent').mockRejectedValueOnce(new Error('Lost.'));
    const error = await failure(again.join(linksOf(room).edit, { creatorKey } as object));
    exchange.mockRestore();
    await time.pass(1000);
    expect([error.message, room.connectionState.name]).toEqual(['Lost.', 'connected']);
  });
});

describe('a new file whose acknowledgement is lost', () => {
  test('is in the restored room, content and all, by the time that its author may leave', async () => {
    const { world, time, ada, join, links } = await startTree({ 'main.rs': '|' }, { delayMs: [50, 50] });
    await join('Bo');
    const data = world.dice.bytes(1_000_000);
    ada.machine.intercept('append', () => {
      time.after(1, () => world.restartRelay());
      return [];
    });
    ada.machine.bytesPerMs = 125;
    await time.finish(ada.room.operate([{ kind: 'create', path: 'big.bin', data }]).then(() => ada.room.leave()));
    const viewer = await join('Vi', links.view);
    await time.finish(viewer.room.loadedView());
    expect(Buffer.from(fileOf(viewer, 'big.bin').data()).equals(data)).toBe(true);
  });

  test('leaves nothing behind if it turns out not to have landed', async () => {
    const { world, time, ada, join, usage, failure } = await startTree({ 'main.rs': '|' });
    const bo = await join('Bo');
    const before = await usage();
    ada.machine.intercept('append', () => {
      void bo.room.operate([{ kind: 'create', path: 'big.bin', text: '' }]);
      time.after(100, () => ada.machine.wire.cut());
      return [];
    });
    const error = await failure(
      ada.room.operate([{ kind: 'create', path: 'big.bin', data: world.dice.bytes(500_000) }]),
    );
    await time.pass(1000);
    expect([error.code, (await usage()) - before < 50_000]).toEqual(['PATH_CONFLICT', true]);
  });
});

describe('a purge', () => {
  test('holds while the file is still being uploaded to a restored room', async () => {
    const { world, time, ada, join, usage } = await startTree({ 'main.rs': '|' });
    await time.finish(ada.room.operate([{ kind: 'create', path: 'big.bin', data: world.dice.bytes(4_000_000) }]));
    const bo = await join('Bo', undefined, { prefetch: false });
    ada.machine.bytesPerMs = 125;
    world.restartRelay();
    await time.pass(6000);
    await time.finish(bo.room.operate(purgeOf(fileOf(bo, 'big.bin').id)));
    await time.pass(60_000);
    expect(await usage()).toBeLessThan(50_000);
  });

  /** Bo has restored the room without Ada's purge. She is still away, and does not know that the blob was dropped. */
  async function restoreWithoutPurge() {
    const scene = await startTree();
    const { world, time, ada, join } = scene;
    const bo = await join('Bo');
    await time.pass(5000);
    bo.unplug();
    ada.machine.intercept('lacking', () => {
      ada.unplug();
      return [];
    });
    await time.finish(ada.room.operate(purgeOf(fileOf(ada, pathOf(7)).id)));
    await time.pass(100);
    world.restartRelay();
    bo.plugIn();
    await time.pass(20_000);
    return scene;
  }

  test('that reaches a restored room late still drops the content', async () => {
    const { time, ada, usage } = await restoreWithoutPurge();
    const before = await usage();
    ada.plugIn();
    await time.pass(20_000);
    expect(await usage()).toBeLessThan(before);
  });

  test('that a restored room never hears of does not take the content with it', async () => {
    const { time, ada, join, links } = await restoreWithoutPurge();
    ada.machine.intercept('append', () => {
      time.after(50, () => ada.room.leave());
      return [];
    });
    ada.plugIn();
    await time.pass(20_000);
    const viewer = await join('Vi', links.view);
    await time.finish(viewer.room.loadedView());
    expect([causeOf(ada), fileOf(viewer, pathOf(7)).text]).toEqual(['closed NOT_CONNECTED', TREE[pathOf(7)]]);
  });

  test('that crosses the first keys in the file leaves everyone with one project', async () => {
    const { time, ada, join, links } = await startTree(TREE, { delayMs: [50, 50] });
    const bo = await join('Bo');
    await time.pass(5000);
    const [doomed, kept] = [fileOf(bo, pathOf(7)).id, fileOf(bo, pathOf(8)).id];
    const purged = ada.room.operate(purgeOf(doomed));
    await time.pass(20);
    for (const id of [doomed, kept, doomed, kept]) bo.room.live.type(id, 3, 1, '!');
    await time.finish(purged);
    await time.pass(1000);
    bo.room.live.type(kept, 0, 0, '?');
    await time.pass(1000);
    const late = await join('Late', links.view);
    const views = [ada.room, bo.room, bo.room.live.project, late.room].map((holder) => holder.view());
    const text = TREE[pathOf(8)]!;
    expect([new Set(views.map(({ revision }) => revision)).size, bo.room.saveState]).toEqual([1, 'saved']);
    expect(fileOf(late, pathOf(8)).text).toBe(`?${text.slice(0, 3)}!${text.slice(4)}`);
  });
});

test('first edits of one file on either side of a restart are both kept, with its line ends', async () => {
  const data = new TextEncoder().encode('\uFEFFone 🦀\r\ntwo\nthree\r\n');
  const { world, time, ada, join, links } = await startTree({ ...TREE, 'mixed.rs': { data } });
  const bo = await join('Bo');
  await time.pass(5000);
  const { id } = fileOf(bo, 'mixed.rs');
  bo.unplug();
  await time.finish(ada.room.operate([{ kind: 'write', file: { id }, text: 'two\nthree\n' }]));
  ada.unplug();
  world.restartRelay();
  bo.plugIn();
  await time.pass(20_000);
  bo.room.live.type(id, 10, 0, '!');
  await time.pass(1000);
  ada.plugIn();
  await time.pass(20_000);
  const late = await join('Late', links.view);
  await time.finish(late.room.loadedView());
  const saved = [ada, bo, late].map((player) => Buffer.from(fileOf(player, 'mixed.rs').data()).toString());
  expect(saved.map((text) => text.replace(/^\uFEFFtwo!\r?\n/, ''))).toEqual(Array(3).fill('three\r\n'));
});
