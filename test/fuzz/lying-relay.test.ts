import '../simulation/entropy.ts';
import {
  BLOB_PIECE_BYTES,
  type Bytes,
  CrabrixError,
  concat,
  DEFAULT_LIMITS,
  decode,
  encode,
  equalBytes,
  platform,
  type RelayFrame,
  relayFrame,
} from '@crabrix/protocol';
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Dice } from '../simulation/dice.ts';
import { marksIn } from '../simulation/ledger.ts';
import { Player, startScene } from '../simulation/scene.ts';
import { useCrypto } from '../simulation/stand-ins.ts';
import type { Tap } from '../simulation/wire.ts';
import { EDGE_NUMBERS, eachSeed, expectSilence, mutate } from './mutation.ts';
import { rawClient } from './raw-client.ts';
import { recordFrames } from './traffic.ts';

expectSilence();
afterEach(() => useCrypto('real'));

const MIB = 1024 * 1024;
const rewritten = (data: Bytes, change: (frame: any) => object) => {
  const frame = decode(relayFrame, data)!;
  return encode(relayFrame, { ...frame, ...change(frame) } as RelayFrame);
};

type Lie = (dice: Dice, frame: Bytes, earlier: Bytes[]) => Bytes[];

/** Two editors and a viewer work through a relay that tells one kind of lie, and then stops telling it. */
async function workThrough(seed: number, lieFor: () => Lie) {
  const scene = await startScene({ seed, delayMs: [0, 20], limits: { maxUpdates: 16 } });
  const { world, time, ada, links, join } = scene;
  const { dice } = world;
  const players = [ada, await join('Bo'), await join('Vi', links.view)];
  const written: string[] = [];
  const calls: Promise<unknown>[] = [];
  for (const player of players) {
    const earlier: Bytes[] = [];
    const lie = lieFor();
    player.machine.tap = (frame, direction) => {
      if (direction === 'up') return [frame];
      earlier.push(frame);
      return dice.chance(0.15) ? lie(dice, frame, earlier) : [frame];
    };
  }
  for (let step = 0; step < 20; step++) {
    const player = dice.pick(players.slice(0, 2));
    const mark = String.fromCharCode(0x4e00 + step);
    written.push(mark);
    if (dice.chance(0.5)) player.type(mark);
    else calls.push(player.commit(mark, { merge: true }).catch((error) => expect(error).toBeInstanceOf(CrabrixError)));
    await time.pass(dice.pick([5, 50, 500]));
  }
  for (const { machine } of players) machine.tap = (frame) => [frame];
  await time.finish(Promise.all(calls), 600_000);
  await time.pass(30_000);
  for (const { liveText, text } of players) {
    for (const shown of [liveText!, text!])
      expect([...shown].filter((mark) => mark !== '|' && !written.includes(mark))).toEqual([]);
  }
  return { ...scene, players };
}

async function expectConvergence(seed: number, lieFor: () => Lie) {
  const { players, links, join, agreeOn } = await workThrough(seed, lieFor);
  const late = await join('Late', links.view);
  await agreeOn(late.text!, ...players);
  expect(new Set(marksIn(late.text!)).size).toBe(marksIn(late.text!).length);
}

function expectNothingLeft({ world, players }: Awaited<ReturnType<typeof workThrough>>) {
  for (const { room } of players) room.leave();
  return world.time.pass(0).then(() => {
    expect(players.map(({ machine }) => machine.clock.pending.size)).toEqual([0, 0, 0]);
  });
}

describe('everyone converges, with each edit once, when the relay', () => {
  test('drops frames', () => {
    useCrypto('cheap');
    return eachSeed(40, (seed) => expectConvergence(seed, () => () => []));
  });

  test('reorders frames', () => {
    useCrypto('cheap');
    return eachSeed(40, (seed) =>
      expectConvergence(seed, () => {
        const held: Bytes[] = [];
        return (_dice, frame) => (held.push(frame) > 1 ? held.splice(0).reverse() : []);
      }),
    );
  });

  test('replays entries', () => {
    useCrypto('cheap');
    const isEntry = (data: Bytes) => decode(relayFrame, data)?.type === 'entry';
    return eachSeed(40, (seed) =>
      expectConvergence(seed, () => (dice, frame, earlier) => [
        frame,
        ...earlier.filter((data) => isEntry(data) && dice.chance(0.3)),
      ]),
    );
  });
});

describe('no client hangs, throws or shows text that no editor wrote, when the relay', () => {
  test('replays any frame, renumbered or not', () => {
    useCrypto('cheap');
    return eachSeed(40, async (seed) => {
      const lie: Lie = (dice, frame, earlier) => {
        const { number } = decode(relayFrame, frame) as any;
        const old = dice.pick(earlier);
        return dice.chance(0.5)
          ? [old, frame]
          : [rewritten(old, (replayed) => ({ number: number ?? replayed.number }))];
      };
      await expectNothingLeft(await workThrough(seed, () => lie));
    });
  });

  test('damages frames', () => {
    useCrypto('cheap');
    return eachSeed(60, async (seed) =>
      expectNothingLeft(await workThrough(seed, () => (dice, frame) => [mutate(dice, frame)])),
    );
  });

  test('swaps in frames and packets from another room', async () => {
    const { down } = await recordFrames();
    const packets = down.map((data) => decode(relayFrame, data) as any).flatMap((frame) => frame.packet ?? []);
    const lie: Lie = (dice, frame) => {
      const packet = dice.pick<Bytes>(packets);
      return [
        dice.chance(0.3) ? dice.pick(down) : rewritten(frame, () => ({ packet, snapshot: packet, presence: packet })),
      ];
    };
    await eachSeed(15, async (seed) => expectNothingLeft(await workThrough(seed, () => lie)));
  });
});

describe('content', () => {
  /** Too large to be fetched on entering. The two files have one length, and the first has two blobs of one length. */
  async function startWithContent(seed: number) {
    const scene = await startScene({ seed });
    const { world, time, ada, links } = scene;
    const truth = { 'a.bin': world.dice.bytes(2 * BLOB_PIECE_BYTES), 'b.bin': world.dice.bytes(2 * BLOB_PIECE_BYTES) };
    await time.finish(ada.room.operate(Object.entries(truth).map(([path, data]) => ({ kind: 'create', path, data }))));
    const viewer = await time.finish(world.machine('Vi').join(links.view));
    const files = () => viewer.view().files.filter(({ path }) => path in truth);
    const areTrue = () => files().map((file) => file.loaded && equalBytes(file.data(), truth[file.path]));
    return { ...scene, viewer, files, areTrue };
  }

  test.each<[string, (dice: Dice, packets: Bytes[], seen: Bytes[]) => Bytes[]]>([
    ['withholds it', (_dice, packets) => packets.map(() => new Uint8Array())],
    ['damages it', (dice, packets) => packets.map((packet) => concat(packet, dice.bytes(1)))],
    [
      "swaps a file's blobs with each other, or with another file's",
      (dice, packets, seen) =>
        packets.map((packet) => dice.pick(seen.filter((other) => !equalBytes(other, packet))) ?? new Uint8Array()),
    ],
    ['answers with nothing', () => []],
  ])('is never wrong, and is asked for again, when the relay %s', (_what, lie) => {
    useCrypto('cheap');
    return eachSeed(2, async (seed) => {
      const { world, time, viewer, files, areTrue, failure } = await startWithContent(seed);
      const { store } = world.relay!;
      const [getBlobs, seen] = [store.getBlobs.bind(store), [] as Bytes[]];
      const spy = vi.spyOn(store, 'getBlobs').mockImplementation(async (...given) => {
        const packets = (await getBlobs(...given)) as Bytes[];
        seen.push(...packets);
        return lie(world.dice, packets, seen);
      });
      expect(await failure(viewer.load(files()))).toBeInstanceOf(CrabrixError);
      expect(files().map(({ loaded }) => loaded)).toEqual([false, false]);
      spy.mockRestore();
      await time.finish(viewer.load(files()));
      expect(areTrue()).toEqual([true, true]);
    });
  });

  test('is never wrong when the relay drops, repeats or reorders the pieces of a frame', () => {
    useCrypto('cheap');
    return eachSeed(10, async (seed) => {
      const { world, time, viewer, files, areTrue } = await startWithContent(seed);
      const [{ dice }, held] = [world, [] as Bytes[]];
      let lies = 3;
      world.machines.at(-1)!.tap = (frame, direction) => {
        if (direction === 'up' || lies === 0 || !dice.chance(0.3))
          return [frame, ...(direction === 'up' ? [] : held.splice(0))];
        lies--;
        return dice.pick([() => [], () => [frame, frame], () => held.splice(0, held.length, frame)])();
      };
      await time.finish(viewer.load(files()), 600_000);
      expect(areTrue()).toEqual([true, true]);
    });
  });
});

test('a relay cannot make up a question, a lock or a signed end', async () => {
  const { down } = await recordFrames();
  const { time, ada } = await startScene();
  const forged = down.filter((data) => ['order', 'question'].includes(decode(relayFrame, data)!.type));
  const ended = encode(relayFrame, { type: 'refusal', status: 410, reason: 'ended', head: 0 });
  for (const frame of [...forged, ended]) ada.machine.wire.lanes.down.push(frame);
  await time.pass(10_000);
  // It can close the door on a client, which then has no end to show to any other relay.
  expect([forged.length > 2, ada.room.door.locked, ada.room.activity.events, ada.machine.wires.length]).toEqual([
    true,
    false,
    [],
    1,
  ]);
});

test('a relay cannot pass off another room under a link’s ID', async () => {
  const { down } = await recordFrames();
  const { world, links, failure } = await startScene();
  const machine = world.machine('Bo');
  machine.intercept('welcome', () => [down.find((data) => decode(relayFrame, data)?.type === 'welcome')!]);
  expect((await failure(machine.join(links.edit))).code).toBe('ACCESS_DENIED');
});

test('with silly limits and times in the greeting, every call returns, and fails only with a CrabrixError', () => {
  useCrypto('cheap');
  return eachSeed(150, async (seed) => {
    const { world, time, links } = await startScene({ seed });
    const { dice } = world;
    const silly = (value: number) => (dice.chance(0.2) ? dice.pick(EDGE_NUMBERS) : value);
    const limits = Object.fromEntries(Object.entries(DEFAULT_LIMITS).map(([name, value]) => [name, silly(value)]));
    const tap: Tap = (frame) => [rewritten(frame, ({ now }) => ({ limits, now: silly(now) }))];
    const attempt = (call: () => unknown) =>
      time.finish(
        Promise.resolve()
          .then(call)
          .catch((error) => expect(error).toBeInstanceOf(CrabrixError)),
      );
    const bo = new Player(world, world.machine('Bo'));
    bo.machine.intercept('greeting', tap);
    await attempt(async () => {
      bo.room = dice.chance(0.5) ? await bo.machine.join(links.edit) : (await bo.machine.create()).room;
    });
    if (bo.room) {
      await attempt(() => bo.type('typed'));
      await attempt(() => bo.commit('committed'));
      await attempt(() => bo.room.presence.set({ fileId: 'x' }));
      await time.pass(30_000);
      bo.room.leave();
    }
    await time.pass(0);
    expect([bo.machine.clock.pending.size, bo.frames.length < 200]).toEqual([0, true]);
  });
});

describe('a compression bomb', () => {
  /** Makes sealing compress to `megabytes` of zeros, and notes the size of all that inflates. */
  async function plantBomb(megabytes: number) {
    const { deflate, inflate } = platform;
    const bomb = await deflate(new Uint8Array(megabytes * MIB));
    const inflated: number[] = [];
    vi.spyOn(platform, 'inflate').mockImplementation(async (...given) => {
      const data = await inflate(...given);
      inflated.push(data.length);
      return data;
    });
    const during = async (seal: () => Promise<unknown>) => {
      const spy = vi.spyOn(platform, 'deflate').mockResolvedValue(bomb);
      await seal();
      spy.mockRestore();
    };
    return { bomb, inflated, during };
  }

  test('from the relay, which has no key, is never inflated', async () => {
    const { world, time, ada, links, join, agreeOn } = await startScene();
    const relay = await rawClient(world, links.edit);
    const packet = concat(new Uint8Array(28), Uint8Array.of(1), (await plantBomb(16)).bomb, new Uint8Array(80));
    relay.send({ type: 'snapshot', number: 0, packet });
    relay.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet });
    await time.pass(100);
    await agreeOn('|', ada, await join('Late'));
    expect(platform.inflate).not.toHaveBeenCalled();
  });

  test('from someone with the link stops at the cap, and the room carries on', async () => {
    const { world, time, ada, links, join, agreeOn } = await startScene({ limits: { maxPresenceBytes: MIB } });
    const raw = await rawClient(world, links.edit);
    const { inflated, during } = await plantBomb(161);
    const large = new Uint8Array(1000);
    await during(async () => {
      raw.send({ type: 'presence', packet: await raw.presence.seal(large) });
      await raw.sendSnapshot(large);
      await raw.sendUpdate(large);
    });
    await time.pass(100);
    ada.type('fine');
    await agreeOn('|fine', ada, await join('Late'));
    expect([vi.mocked(platform.inflate).mock.calls.length >= 3, inflated]).toEqual([true, []]);
  });
});
