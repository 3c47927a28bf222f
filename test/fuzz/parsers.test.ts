import '../simulation/entropy.ts';
import { isDeepStrictEqual } from 'node:util';
import {
  type Bytes,
  CrabrixError,
  clientFrame,
  creatorKeys,
  DocumentPackets,
  decode,
  encode,
  formatLink,
  NO_EPOCH,
  newRoom,
  type Order,
  openOrder,
  parseLink,
  relayFrame,
  Sealer,
  signOrder,
} from '@crabrix/protocol';
import { expect, test } from 'vitest';
import { Dice } from '../simulation/dice.ts';
import { eachSeed, expectSilence, mutate } from './mutation.ts';
import { recordFrames } from './traffic.ts';

expectSilence();

const same = (a: Uint8Array, b: Uint8Array) => Buffer.compare(a, b) === 0;

test.each([
  ['up', clientFrame, ['put', 'get', 'lacks', 'drop', 'piece', 'order', 'ask', 'end']],
  ['down', relayFrame, ['stored', 'blobs', 'lacking', 'progress', 'order', 'question', 'asked', 'preload']],
] as const)(
  'a damaged frame going %s is refused, or reads as a frame that can be written again',
  async (direction, layout: any, covered) => {
    const frames = (await recordFrames())[direction];
    const types = frames.map((frame) => decode<any>(layout, frame).type);
    expect(types).toEqual(expect.arrayContaining([...covered]));
    let accepted = 0;
    await eachSeed(5000, (seed) => {
      const dice = new Dice(seed);
      const frame = decode(layout, mutate(dice, dice.pick(frames)));
      if (!frame || (frame as any).type === 'greeting') return;
      accepted++;
      expect(isDeepStrictEqual(decode(layout, encode(layout, frame)), frame)).toBe(true);
    });
    expect(accepted).toBeGreaterThan(100);
  },
);

test('a frame that lists millions of empty packets is refused', () => {
  const sync = (count: number) =>
    encode(relayFrame, {
      type: 'sync',
      epoch: NO_EPOCH,
      base: 0,
      snapshot: new Uint8Array(),
      packets: Array(count).fill(new Uint8Array()),
    });
  expect(decode(relayFrame, sync(1000))).toBeDefined();
  expect(decode(relayFrame, sync(2 ** 20 + 1))).toBeUndefined();
});

test('a damaged link is refused without being repeated, or still holds the same room and secret', async () => {
  const { link } = await newRoom('https://relay.example/tools', Date.UTC(2030, 0));
  const text = formatLink(link);
  const token = text.split('#')[1]!;
  const pieces = ['#', '%23', '/r', 'http://', 'https://', '\n> ', '@', '?', '[', '\u202e', '\ud800', '/r#2v', token];
  const outcomes = new Set();
  await eachSeed(5000, (seed) => {
    const dice = new Dice(seed);
    const at = dice.between(0, text.length);
    const damaged = dice.chance(0.5)
      ? Buffer.from(mutate(dice, Buffer.from(text))).toString()
      : text.slice(0, at) + dice.pick(pieces).repeat(dice.pick([1, 1, 2, 400])) + text.slice(at);
    let parsed;
    try {
      parsed = parseLink(damaged);
    } catch (error: any) {
      expect([error instanceof CrabrixError, error.code]).toEqual([true, 'INVALID_LINK']);
      expect(JSON.stringify(error).toLowerCase()).not.toContain(token.slice(-30, -10).toLowerCase());
    }
    if (parsed) expect(formatLink({ ...parsed, relay: link.relay })).toBe(text);
    outcomes.add(!parsed);
  });
  expect(outcomes.size).toBe(2);
});

test('no damaged packet opens, of any kind', async () => {
  const { link, keys, header, creatorKey } = await newRoom('https://relay.example', Date.UTC(2030, 0));
  const packets = await DocumentPackets.for(link.roomId, keys);
  await packets.trust(keys.editor!.signer.publicKey);
  const at = { epoch: NO_EPOCH, number: 7 };
  const author = { id: NO_EPOCH, name: 'Ada' };
  const kinds: [Bytes, (packet: Bytes) => Promise<unknown>][] = [];
  for (const body of [new Uint8Array(10), new Uint8Array(2000)]) {
    const update = await packets.sealUpdate({ author, commit: false, update: body });
    packets.chain(update);
    const vouching = await packets.sealUpdate({ author, commit: false, update: body });
    kinds.push([update, async (packet) => (await packets.openUpdates([packet, vouching]))[0]]);
    kinds.push([await packets.sealSnapshot(body, at), (packet) => packets.openSnapshot(packet, at)]);
    for (const kind of ['presence', 'signal', 'blob', 'question'] as const) {
      const sealer = await Sealer.for(kind, link.roomId, keys.contentKey);
      kinds.push([await sealer.seal(body), (packet) => sealer.open(packet)]);
    }
  }
  const orders: Order[] = [
    { type: 'end' },
    { type: 'door', serial: 9, locked: true, admitted: [NO_EPOCH], removed: [] },
  ];
  for (const order of orders) {
    kinds.push([
      await signOrder(order, link.roomId, await creatorKeys(creatorKey)),
      (packet) => openOrder(packet, header),
    ]);
  }
  for (const [packet, open] of kinds) expect(await open(packet)).toBeDefined();
  await eachSeed(1500, async (seed) => {
    const dice = new Dice(seed);
    const [packet, open] = dice.pick(kinds);
    const damaged = mutate(dice, packet);
    if (!same(damaged, packet)) expect(await open(damaged)).toBeUndefined();
  });
});
