import '../simulation/entropy.ts';
import { type Bytes, type ClientFrame, concat, DocumentPackets, newRoom } from '@crabrix/protocol';
import { offsetsOf, selectionIn } from '@crabrix/room';
import fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import * as Y from 'yjs';
import { capture, documentFrom, stateOf } from '../../packages/project/src/yjs/documents.ts';
import { startScene } from '../simulation/scene.ts';
import { useCrypto } from '../simulation/stand-ins.ts';
import { EDGE_NUMBERS, eachSeed, expectSilence, mutate } from './mutation.ts';
import { rawClient, rawSocket } from './raw-client.ts';
import { recordFrames } from './traffic.ts';

expectSilence();
afterEach(() => useCrypto('real'));

test('damaged frames from a stranger, a viewer or an editor cost at most their own socket', async () => {
  useCrypto('cheap');
  const { up } = await recordFrames();
  await eachSeed(60, async (seed) => {
    const { world, time, ada, links, join, agreeOn } = await startScene({ seed });
    const { dice } = world;
    for (let round = 0; round < 15; round++) {
      const mode = dice.pick(['edit', 'view', undefined] as const);
      const raw = mode ? await rawClient(world, links[mode]) : await rawSocket(world);
      for (let count = 0; count < 4; count++) raw.send(dice.chance(0.3) ? dice.pick(up) : mutate(dice, dice.pick(up)));
      ada.type('t');
      await time.pass(50);
      // A relay answers `store` when handling a frame throws.
      expect(raw.heard.filter((frame) => frame.type === 'refusal' && frame.reason === 'store')).toEqual([]);
      if (!mode) expect(raw.heard.filter(({ type }) => type === 'entry')).toEqual([]);
      raw.wire.close();
      await time.pass(50);
    }
    await agreeOn(`|${'t'.repeat(15)}`, ada, await join('Late'));
    expect(ada.machine.wires).toHaveLength(1);
  });
});

describe('a viewer that writes raw frames', () => {
  async function startForgery() {
    const scene = await startScene();
    const { ada, links, world } = scene;
    const raw = await rawClient(world, links.view);
    const copy = documentFrom(stateOf(ada.room.project.doc));
    const update = capture(copy, () => copy.getMap('settings').set('name', 'Forged'))!;
    // It has the content key, and can only sign with a key of its own.
    const { editor } = (await newRoom('http://localhost', 0)).keys;
    const packets = await DocumentPackets.for(links.view.roomId, { ...raw.keys, editor });
    const packet = await packets.sealUpdate({
      author: { id: ada.room.presence.self.id, name: 'Ada' },
      commit: true,
      update,
    });
    const { epoch } = raw.heard.find((frame) => frame.type === 'sync')!;
    return { ...scene, raw, packet, snapshot: await packets.sealSnapshot(stateOf(copy), { epoch, number: 0 }) };
  }

  test.each(['append', 'snapshot', 'signal', 'end'] as const)('gets 403 for its %s frame', async (type) => {
    const { time, ada, join, raw, packet, snapshot } = await startForgery();
    const frames: ClientFrame[] = [
      { type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet },
      { type: 'snapshot', number: 0, packet: snapshot },
      { type: 'signal', to: ada.room.presence.self.id, packet },
      {
        type: 'end',
        header: raw.heard.find((frame) => frame.type === 'welcome')!.header,
        credential: '',
        order: packet,
      },
    ];
    raw.send(frames.find((frame) => frame.type === type)!);
    await time.pass(100);
    expect([raw.heard.at(-1), raw.wire.relayOpen]).toEqual([expect.objectContaining({ status: 403 }), false]);
    expect([ada.times('entry'), ada.times('signal'), (await join('Late')).times('catchUp')]).toEqual([[], [], []]);
  });

  test('changes nothing even when the relay stores what it wrote', async () => {
    const { world, time, ada, links, join, agreeOn, packet, snapshot } = await startForgery();
    const relaysHelp = await rawClient(world, links.edit);
    relaysHelp.send({ type: 'snapshot', number: 0, packet: snapshot });
    relaysHelp.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet });
    await time.pass(100);
    ada.type('honest');
    const late = await join('Late');
    await agreeOn('|honest', ada, late);
    expect([ada.room.view().name, late.room.view().name, ada.times('entry').length]).toEqual(['Demo', 'Demo', 1]);
  });

  test('cannot keep an editor busy making snapshots', async () => {
    const { time, ada, raw } = await startForgery();
    for (let count = 0; count < 100; count++) {
      raw.send({ type: 'catchUp', epoch: '0'.repeat(16), number: 0, unreadable: true });
      await time.pass(30);
    }
    expect(ada.times('compact')).toHaveLength(100);
    expect(ada.times('snapshot').length).toBeLessThanOrEqual(3);
  });
});

test('whatever a peer seals as its presence, it is shown under a plain name and its selection is safe to place', async () => {
  const { world, time, ada, links, agreeOn } = await startScene();
  const { dice } = world;
  const raw = await rawClient(world, links.view);
  const { id } = ada.room.view().files[0]!;
  const text = ada.room.live.open(id)!;
  const { anchor } = selectionIn(text, 0, 1) as any;
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(...EDGE_NUMBERS, -1, 0.5),
    fc.string({ unit: 'binary' }),
  );
  const near = <T>(value: fc.Arbitrary<T>) => fc.oneof({ arbitrary: value, weight: 3 }, { arbitrary: junk, weight: 1 });
  const itemId = near(fc.record({ client: near(fc.constant(anchor.item.client)), clock: near(fc.nat(20)) }));
  const position = near(
    fc.record({ item: itemId, type: itemId, tname: near(fc.string()), assoc: junk }, { requiredKeys: [] }),
  );
  const selection = near(fc.record({ anchor: position, head: position }));
  const state = near(
    fc.record({
      name: near(fc.string({ unit: 'binary', size: 'medium' })),
      kind: junk,
      fileId: junk,
      selection,
      runtime: junk,
    }),
  );
  const before = Y.encodeStateAsUpdate(text.doc!);
  const roots = [...text.doc!.share.keys()];
  let placed = 0;
  await eachSeed(1000, async (seed) => {
    const json = Buffer.from(JSON.stringify(fc.sample(state, { seed, numRuns: 1 })[0])) as Bytes;
    const deep = concat(Buffer.from(`{"name":"x","runtime":${'['.repeat(20_000)}${']'.repeat(20_000)}}`));
    raw.send({
      type: 'presence',
      packet: await raw.presence.seal(seed === 1 ? deep : dice.chance(0.2) ? mutate(dice, json) : json),
    });
    await time.pass(11);
    const [peer] = ada.room.presence.others();
    expect(peer).toMatchObject({ mode: 'view', self: false, kind: expect.stringMatching(/^(person|agent)$/) });
    expect(peer!.name).toMatch(/^[^\p{Cc}\p{Cs}\p{Bidi_Control}]{1,40}$/u);
    const offsets = peer!.selection && offsetsOf(peer!.selection, text);
    if (!offsets) return;
    placed++;
    for (const offset of [offsets.anchor, offsets.head]) expect([0, 1]).toContain(offset);
  });
  expect(placed).toBeGreaterThan(0);
  expect([Y.encodeStateAsUpdate(text.doc!), [...text.doc!.share.keys()]]).toEqual([before, roots]);
  ada.type('fine');
  await agreeOn('|fine', ada);
});
