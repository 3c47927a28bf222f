import '../simulation/entropy.ts';
import { draftChanges } from '@crabrix/project';
import { describe, expect, test } from 'vitest';
import { type Player, startScene } from '../simulation/scene.ts';
import { frameOf } from '../simulation/world.ts';
import { fileOf, startTree, TREE } from './scene.ts';
import { pathOf } from './tree.ts';

const loadedIn = ({ room }: Player) => room.view().files.filter(({ loaded }) => loaded).length;

describe('joining', () => {
  test('fetches the tree, and content only when it is asked for', async () => {
    const { time, join, links } = await startTree();
    const viewer = await join('Vi', links.view);
    await time.pass(60_000);
    expect([viewer.room.view().files.length, loadedIn(viewer)]).toEqual([201, 0]);
    await time.finish(viewer.room.load([fileOf(viewer, pathOf(7))]));
    expect([fileOf(viewer, pathOf(7)).text, loadedIn(viewer)]).toEqual([TREE[pathOf(7)], 1]);
  });

  test('as an editor fetches the rest in the background, so that it can be saved after the end', async () => {
    const { ada, time, join, links } = await startTree();
    const [bo, brief] = [await join('Bo'), await join('Brief', links.edit, { prefetch: false })];
    await time.pass(5000);
    await time.finish(ada.room.rights.end());
    await time.pass(100);
    const { files } = await time.finish(bo.room.loadedView());
    expect(Object.fromEntries(files.map(({ path, text }) => [path, text]))).toEqual(TREE);
    await expect(time.finish(brief.room.loadedView())).rejects.toMatchObject({
      code: 'CONTENT_MISSING',
      message: expect.stringMatching(/ended the room.*had not fetched "Cargo.toml"/),
    });
  });

  test('and opening a file sends nothing until a key is pressed in it', async () => {
    const { ada, time, join } = await startTree();
    const bo = await join('Bo');
    const { id } = fileOf(bo, pathOf(7));
    await time.finish(bo.room.load([fileOf(bo, pathOf(7))]));
    expect(bo.room.live.open(id)!.toString()).toBe(TREE[pathOf(7)]);
    await time.pass(500);
    expect([bo.times('append'), bo.room.live.project.view().revision]).toEqual([[], ada.room.view().revision]);
    bo.room.live.type(id, 0, 0, '!');
    await time.pass(500);
    expect(fileOf(ada, pathOf(7)).text).toBe(`!${TREE[pathOf(7)]}`);
  });
});

describe('a transfer', () => {
  const noise = (length: number) => Uint8Array.from({ length }, (_, at) => Math.imul(at, at + 77) >>> 11);

  test('goes in pieces, shows its progress, and goes on after a lost socket', async () => {
    const data = noise(1_000_000);
    const { time, join, links } = await startTree({ 'big.bin': { data } });
    const viewer = await join('Vi', links.view);
    const done: number[] = [];
    const onProgress = (progress) => done.push(progress.done) === 3 && viewer.machine.wire.cut();
    await time.finish(viewer.room.load([fileOf(viewer, 'big.bin')], { onProgress }));
    expect(Buffer.from(fileOf(viewer, 'big.bin').data()).equals(data)).toBe(true);
    expect([new Set(done).size >= 4, done.at(-1), viewer.times('welcome').length]).toEqual([true, data.length, 2]);
  });

  test('does not hold typing back', async () => {
    const { ada, time, join } = await startTree({ 'main.rs': '|' }, { delayMs: [50, 50] });
    const bo = await join('Bo');
    let isUploaded = false;
    const upload = ada.room.operate([{ kind: 'create', path: 'big.bin', data: noise(4_000_000) }]);
    void upload.then(() => (isUploaded = true));
    await time.pass(60);
    ada.type('typed');
    await time.until(() => bo.text === '|typed');
    expect([bo.text, isUploaded]).toEqual(['|typed', false]);
    await time.finish(upload);
  });

  test('that does not fit is refused with the flag, and leaves nothing behind', async () => {
    const { ada, time, usage, world } = await startTree({ 'main.rs': '|' }, { limits: { maxRoomBytes: 600_000 } });
    const before = await usage();
    const create = ada.room.operate([{ kind: 'create', path: 'big.bin', data: world.dice.bytes(1_000_000) }]);
    await expect(time.finish(create)).rejects.toMatchObject({
      code: 'ROOM_BUDGET_EXCEEDED',
      action: expect.stringContaining('--max-room-bytes'),
    });
    await time.pass(100);
    expect([await usage(), ada.room.view().files.length]).toEqual([before, 1]);
  });

  test('from a relay that swaps or damages blobs gives no text at all', async () => {
    const { time, join, links, world } = await startTree({ ...TREE, 'a.rs': 'aaaa', 'b.rs': 'bbbb' });
    const { store } = world.relay!;
    const get = store.getBlobs.bind(store);
    store.getBlobs = async (...given) => ((await get(...given)) as any).toReversed();
    const viewer = await join('Vi', links.view);
    const files = ['a.rs', 'b.rs'].map((path) => fileOf(viewer, path));
    await expect(time.finish(viewer.room.load(files))).rejects.toMatchObject({
      code: 'CONTENT_MISSING',
      details: { paths: ['a.rs', 'b.rs'] },
    });
  });
});

test('a purge drops the blob, and so does replacing one that was itself a replacement', async () => {
  const { ada, time, usage, world } = await startTree({ 'main.rs': '' });
  const start = await usage();
  const file = { path: 'a.bin' };
  const grownBy = async (...operations: any[]) => {
    await time.finish(ada.room.operate(operations));
    await time.pass(100);
    return Math.round(((await usage()) - start) / 50_000);
  };
  const write = () => ({ kind: 'write', file, data: world.dice.bytes(50_000) });
  expect(await grownBy({ ...write(), kind: 'create', ...file })).toBe(1);
  expect([await grownBy(write()), await grownBy(write())]).toEqual([2, 2]);
  const { id } = fileOf(ada, 'a.bin');
  expect([await grownBy({ kind: 'delete', file }), await grownBy({ kind: 'purge', id })]).toEqual([2, 0]);
});

test('content that a restored room lacks is named, never empty, and comes back with whoever holds it', async () => {
  const { ada, time, world, join, links } = await startTree();
  const bo = await join('Bo', links.edit, { prefetch: false });
  ada.unplug();
  world.restartRelay();
  await time.pass(10_000);
  const viewer = await join('Vi', links.view);
  await expect(time.finish(viewer.room.load([fileOf(viewer, pathOf(7))]))).rejects.toMatchObject({
    code: 'CONTENT_MISSING',
    message: `The relay lacks the content of "${pathOf(7)}".`,
  });
  const changes = [{ path: pathOf(7), text: '' }];
  const edit = bo.room.commit({ merge: true, draft: (view) => draftChanges(view, { changes }, bo.room) });
  await expect(time.finish(edit)).rejects.toMatchObject({ code: 'CONTENT_MISSING' });
  ada.plugIn();
  const { files } = await time.finish(viewer.room.loadedView());
  expect(Object.fromEntries(files.map(({ path, text }) => [path, text]))).toEqual(TREE);
});

test('thirty editors at 150 ms, each on a file of their own, land every merged commit', async () => {
  const { ada, time, join, links } = await startTree(TREE, { delayMs: [65, 85] });
  const editors = [ada];
  while (editors.length < 30) editors.push(await join(`E${editors.length}`, links.edit, { prefetch: false }));
  const work = async ({ room }: Player, n: number) => {
    for (let round = 0; round < 10; round++) {
      const edits = [{ oldText: `only_in_${n}_`, newText: `only_in_${n}_${round}` }];
      const changes = [
        { path: pathOf(n), edits },
        { path: `new/${n}-${round}.rs`, text: '' },
      ];
      await room.commit({ merge: true, draft: (view) => draftChanges(view, { changes }, room) });
    }
  };
  await time.finish(Promise.all(editors.map(work)));
  await time.pass(500);
  expect(editors.map((_, n) => fileOf(ada, pathOf(n)).text.includes(`${n}_9876543210here`))).not.toContain(false);
  expect(new Set(editors.map(({ room }) => room.view().revision)).size).toBe(1);
  // Keys that collide by chance cost a few a second attempt.
  expect(editors.flatMap((editor) => editor.times('refusal')).length).toBeLessThan(15);
});

test('lost sockets do not end a commit as a conflict', async () => {
  const { ada, time } = await startScene();
  let cuts = 0;
  ada.machine.tap = (frame, direction, wire) => {
    if (frameOf(frame, direction)?.type !== 'append' || ++cuts > 4) return [frame];
    wire.stall(['up', 'down']);
    return [];
  };
  await time.finish(ada.commit('late'));
  expect([ada.text, cuts]).toEqual(['late|', 5]);
});

test('an operation ID is still known after a thousand messages', async () => {
  const { ada, time, join } = await startScene();
  const once = { operationId: 'mine', hash: 'hash' };
  await time.finish(ada.commit('once', { once }));
  for (let n = 0; n < 1000; n++) await time.finish(ada.room.say(`${n}`));
  const bo = await join('Bo');
  expect([(await time.finish(bo.commit('once', { once }))).draft, bo.text]).toEqual([undefined, 'once|']);
});

test('hundreds of large replacements leave a room of 100 KB small and usable', async () => {
  const line = (n: number) => `let alpha = step(${n});\n`.padStart(28);
  const text = Array.from({ length: 3600 }, (_, n) => line(n)).join('');
  const { ada, time, join, usage } = await startTree({ 'main.rs': text });
  for (let call = 0; call < 200; call++) {
    const [oldText, newText] = call % 2 ? ['omega', 'alpha'] : ['alpha', 'omega'];
    const changes = [{ path: 'main.rs', edits: [{ oldText, newText, replaceAll: true }] }];
    await time.finish(ada.room.commit({ merge: true, draft: (view) => draftChanges(view, { changes }, ada.room) }));
  }
  const bo = await join('Bo');
  const structs = [...bo.room.project.doc.store.clients.values()].flat().length;
  expect([bo.text === text, structs < 25_000, (await usage()) < 500_000]).toEqual([true, true, true]);
  const { id } = fileOf(bo, 'main.rs');
  await time.finish(
    bo.room.operate([
      { kind: 'delete', file: { id } },
      { kind: 'purge', id },
    ]),
  );
  expect(bo.room.view().recovery).toEqual([]);
}, 180_000);
