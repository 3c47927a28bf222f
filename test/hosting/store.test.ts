import { type Clock, NO_EPOCH, randomBytes, systemClock, toHex } from '@crabrix/protocol';
import { DEFAULT_RELAY_LIMITS, MemoryStore, type RelayLimits } from '@crabrix/relay';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Monitor } from '../../relay/src/monitor.ts';
import { RedisStore } from '../../relay/src/stores/redis/store.ts';
import type { RoomStore } from '../../relay/src/stores/store.ts';
import type { Claim } from '../../relay/src/stores/transaction.ts';
import { jumpingClock } from '../support/clock.ts';
import { describeWith } from '../support/programs.ts';
import { noise } from './raw.ts';
import { startValkey } from './servers.ts';

const EPOCH = 'e'.repeat(16);
const KIB = 1024;
const LIFETIME_MS = 600_000;
const hex = (bytes: number) => toHex(randomBytes(bytes));
const text = (value: string) => new TextEncoder().encode(value);
/** Bytes as text, so that buffers and arrays compare alike. */
const plain = (value: any): any => {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (Array.isArray(value)) return value.map(plain);
  return typeof value === 'object' ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, plain(v)])) : value;
};

const newRoom = (changes = {}) => ({
  roomId: hex(16),
  header: text('header'),
  expiresAt: Date.now() + LIFETIME_MS,
  epoch: EPOCH,
  snapshot: text('start'),
  payer: '192.0.2.1' as string | undefined,
  ...changes,
});
const claimOn = (roomId: string, changes = {}): Claim => ({
  roomId,
  seat: hex(8),
  mode: 'edit',
  connection: hex(12),
  ...changes,
});

const entry = (packet: string, condition: any = 'always', since = 0, keys = {}) => ({
  condition,
  since,
  reads: [],
  writes: condition === 'always' ? [] : [0],
  packet: text(packet),
  ...keys,
});
const blob = (packet: string) => ({ id: hex(16), packet: text(packet) });
const idsOf = (blobs: { id: string }[]) => blobs.map(({ id }) => id);

async function seated(store: RoomStore, changes = {}) {
  const room = newRoom(changes);
  expect(await store.create(room)).toBeUndefined();
  const claim = claimOn(room.roomId);
  await store.claim(claim);
  const events: any[] = [];
  const unwatch = await store.watch(room.roomId, (event) => events.push(plain(event)));
  const append = (packet: string, condition: any = 'always', since = 0, keys = {}) =>
    store.append(claim, entry(packet, condition, since, keys));
  return { room, roomId: room.roomId, claim, events, unwatch, append };
}

/** `open` gives two handles on one store, as two relays would have. */
function everyStore(open: (limits: RelayLimits, clock: Clock) => Promise<[RoomStore, RoomStore]>) {
  const stores = (limits: Partial<RelayLimits> = {}, clock = systemClock) =>
    open({ ...DEFAULT_RELAY_LIMITS, ...limits }, clock);

  test('creating a room that exists changes nothing', async () => {
    const [a, b] = await stores();
    const { room, roomId, append } = await seated(a);
    await append('one');
    await b.create({ ...room, epoch: 'f'.repeat(16), snapshot: text('other') });
    expect(plain(await b.read(roomId, NO_EPOCH, 0))).toEqual({
      epoch: EPOCH,
      base: 0,
      snapshot: 'start',
      packets: ['one'],
    });
    expect(plain([await b.header(roomId), await b.header(hex(16))])).toEqual(['header', 'unknown']);
    expect(await b.usage()).toEqual({ rooms: 1, bytes: KIB + 8 });
  });

  test('of racing exact commits one lands, and typing stops an exact commit but not a merged one', async () => {
    const [a, b] = await stores();
    const { claim, append } = await seated(a);
    const results = await Promise.all([a, b, a, b].map((store) => store.append(claim, entry('x', 'exact'))));
    expect(results.filter(({ refused }) => !refused)).toEqual([{ updates: 1, updateBytes: 1, snapshotBytes: 5 }]);
    await append('typing');
    expect(await append('x', 'exact', 1)).toEqual({ refused: 'conflict', head: 2 });
    expect(await append('x', 'merge', 0)).toEqual({ refused: 'conflict', head: 2 });
    expect(await append('x', 'merge', 1)).toMatchObject({ updates: 3 });
  });

  test('a merge conflicts only over a key that it reads, also once a snapshot has replaced the entry', async () => {
    const [a, b] = await stores();
    const { claim, append } = await seated(a);
    const merge = async (since: number, reads: number[], writes = reads) =>
      (await b.append(claim, entry('x', 'merge', since, { reads, writes }))).refused ?? 'landed';
    expect([await merge(0, [1]), await merge(0, [2], [2, 65_535])]).toEqual(['landed', 'landed']);
    await append('x', 'always', 0, { writes: [3] });
    await a.compact(claim, 3, text('start'));
    for (const key of [1, 2, 3, 65_535]) expect(await merge(0, [9, key])).toBe('conflict');
    expect([await merge(1, [1, 9], []), await merge(1, [2])]).toEqual(['landed', 'conflict']);
    expect(await b.usage()).toEqual({ rooms: 1, bytes: KIB + 6 + 4 * 64 });
    await append('x', 'always', 0, { writes: [0] });
    expect(await merge(4, [9])).toBe('conflict');
  });

  test('a blob keeps its first packet until it is dropped, and comes back in the order asked for', async () => {
    const [a, b] = await stores();
    const { roomId, claim } = await seated(a);
    const [one, two, absent] = [blob('one'), blob('\0\n'), blob('absent')];
    await Promise.all([a, b, a].map((store) => store.putBlobs(claim, [one, two, { ...one, packet: text('other') }])));
    expect(await b.putBlobs(claim, [{ ...two, packet: text('other') }])).toBeUndefined();
    expect(plain(await b.getBlobs(roomId, idsOf([two, absent, one])))).toEqual(['\0\n', '', 'one']);
    expect(await b.usage()).toEqual({ rooms: 1, bytes: KIB + 5 + 5 + 2 * 256 });
    await Promise.all([a, b].map((store) => store.dropBlobs(claim, idsOf([one, one, absent]))));
    expect(await b.lackedBlobs(roomId, idsOf([absent, two, one]))).toEqual(idsOf([absent, one]));
    expect(await b.usage()).toEqual({ rooms: 1, bytes: KIB + 5 + 2 + 256 });

    const stale = { ...claim, connection: hex(12) };
    expect(await a.putBlobs(stale, [absent])).toBe('displaced');
    await a.dropBlobs(stale, [two.id]);
    expect(await b.lackedBlobs(roomId, idsOf([absent, two]))).toEqual([absent.id]);
    await a.end(roomId, text('end'));
    expect([await b.getBlobs(roomId, [two.id]), await b.usage()]).toEqual(['ended', { rooms: 0, bytes: KIB }]);
  });

  test('a newcomer gets the smallest blobs that fit in 64 KiB less twice the log, and none of a large room', async () => {
    const [a, b] = await stores();
    const { roomId, claim, append } = await seated(a);
    const [large, small, medium] = [blob('x'.repeat(40 * KIB)), blob('\0\n'), blob('y'.repeat(20 * KIB))];
    await a.putBlobs(claim, [large, small, medium]);
    expect(plain(await b.smallBlobs(roomId))).toEqual(plain([small, medium, large]));
    await append('z'.repeat(3 * KIB));
    expect(idsOf(await b.smallBlobs(roomId))).toEqual(idsOf([small, medium]));
    await a.putBlobs(claim, [blob('x'.repeat(4 * KIB))]);
    expect([await b.smallBlobs(roomId), await b.smallBlobs(hex(16))]).toEqual([[], []]);
  });

  test('a request for many large blobs is answered with the first few, and thousands of small ones go at once', async () => {
    const [store] = await stores();
    const { roomId, claim } = await seated(store);
    const large = [1, 2, 3].map(() => blob('x'.repeat(100 * KIB)));
    const small = Array.from({ length: 4096 }, () => blob('x'));
    expect([await store.putBlobs(claim, large), await store.putBlobs(claim, small)]).toEqual([undefined, undefined]);
    expect(await store.getBlobs(roomId, idsOf([...large, small[0]!]))).toHaveLength(2);
    expect(await store.lackedBlobs(roomId, idsOf(small))).toEqual([]);
  });

  test.each([{ maxRoomBytes: 64 * KIB }, { maxBytesPerAddress: 64 * KIB }, { maxMemoryBytes: 200 * KIB }])(
    'blobs past %j are refused all together, and the log still takes an update',
    async (limits) => {
      const [store] = await stores(limits);
      const { roomId, claim, append } = await seated(store);
      const blobs = [1, 2, 3].map(() => blob('x'.repeat(50 * KIB)));
      expect(await store.putBlobs(claim, blobs)).toBe('full');
      expect(await store.lackedBlobs(roomId, idsOf(blobs))).toHaveLength(3);
      expect(await store.putBlobs(claim, blobs.slice(2))).toBeUndefined();
      expect(await append('purge')).toMatchObject({ updates: 1 });
    },
  );

  test('watchers hear every event in order, with its bytes intact, until they stop', async () => {
    const [a, b] = await stores();
    const { roomId, events, unwatch } = await seated(a);
    const other = claimOn(roomId, { mode: 'view' });
    const { seat, connection } = other;
    await b.claim(other);
    await b.setPresence(other, text('a b\n\0c'));
    await b.append(other, entry('\n'));
    await b.direct(roomId, seat, text('frame'));
    await b.release(other, true);
    await expect
      .poll(() => events)
      .toEqual([
        { kind: 'peer', peer: { seat, mode: 'view', presence: '' } },
        { kind: 'peer', peer: { seat, mode: 'view', presence: 'a b\n\0c' } },
        { kind: 'entry', number: 1, packet: '\n', connection },
        { kind: 'direct', to: seat, frame: 'frame' },
        { kind: 'left', seat, deliberate: true },
      ]);
    const later: unknown[] = [];
    await a.watch(roomId, (event) => later.push(event));
    unwatch();
    await b.direct(roomId, seat, text('again'));
    await expect.poll(() => later).toHaveLength(1);
    expect(events).toHaveLength(5);
  });

  test('a reader gets only what it lacks, and a snapshot keeps the entries after it', async () => {
    const [a, b] = await stores();
    const { roomId, claim, append } = await seated(a);
    for (const packet of ['1', '22', '333']) await append(packet);
    await a.compact(claim, 2, text('two'));
    await a.compact(claim, 1, text('older'));
    await a.compact(claim, 4, text('ahead'));
    const whole = { epoch: EPOCH, base: 2, snapshot: 'two', packets: ['333'] };
    for (const [epoch, number] of [
      [EPOCH, 1],
      [EPOCH, 4],
      [NO_EPOCH, 3],
    ] as const) {
      expect(plain(await b.read(roomId, epoch, number))).toEqual(whole);
    }
    expect(plain(await b.read(roomId, EPOCH, 2))).toEqual({ ...whole, snapshot: '' });
    expect(plain(await b.read(roomId, EPOCH, 3))).toEqual({ ...whole, base: 3, snapshot: '', packets: [] });
    expect(await b.editors(roomId)).toEqual({ seats: [claim.seat], snapshotBy: claim.seat });
    expect(await b.usage()).toEqual({ rooms: 1, bytes: KIB + 6 });
  });

  test('a full room refuses updates and still takes a snapshot', async () => {
    const [store] = await stores({ maxUpdates: 2, maxRoomBytes: 20 });
    const { claim, append } = await seated(store);
    expect(await append('x'.repeat(16))).toEqual({ refused: 'full', head: 0 });
    await append('1');
    await append('2');
    await store.compact(claim, 2, noise(21));
    expect(await append('3')).toEqual({ refused: 'full', head: 2 });
    await store.compact(claim, 2, noise(19));
    expect(await append('3')).toEqual({ updates: 1, updateBytes: 1, snapshotBytes: 19 });
  });

  test('editors and viewers are counted apart, and taking over a seat fences its old connection', async () => {
    const [a, b] = await stores({ maxEditors: 1, maxViewers: 1 });
    const { roomId, claim, events, append } = await seated(a);
    await a.setPresence(claim, text('Ada'));
    const viewer = claimOn(roomId, { mode: 'view' });
    expect(plain(await b.claim(viewer))).toEqual([{ seat: claim.seat, mode: 'edit', presence: 'Ada' }]);
    expect([await b.claim(claimOn(roomId)), await b.claim(claimOn(roomId, { mode: 'view' }))]).toEqual([
      'seats',
      'seats',
    ]);

    const again = claimOn(roomId, { seat: claim.seat });
    expect(await b.claim(again)).toHaveLength(1);
    await expect.poll(() => events.at(-1)).toMatchObject({ peer: { presence: 'Ada' }, displaced: claim.connection });
    expect(await append('late')).toMatchObject({ refused: 'displaced' });
    await a.compact(claim, 0, text('late'));
    await a.release(claim, false);
    expect(await b.editors(roomId)).toEqual({ seats: [claim.seat] });
    await b.release(again, false);
    expect(await a.claim(claimOn(roomId))).toHaveLength(1);
  });

  test('the creator gets a seat in a full room, and the latest door stands', async () => {
    const [a, b] = await stores({ maxEditors: 1 });
    const { roomId, events } = await seated(a);
    await b.setDoor(roomId, 1_800_000_000_002, text('later'));
    await b.setDoor(roomId, 1_800_000_000_001, text('earlier'));
    await b.setDoor(roomId, 1_800_000_000_002, text('again'));
    await a.flush();
    expect([events, plain(await a.order(roomId))]).toEqual([[{ kind: 'order', packet: 'later' }], 'later']);
    expect(await b.claim(claimOn(roomId))).toBe('seats');
    const seats = await Promise.all(Array.from({ length: 9 }, () => b.claim(claimOn(roomId), true)));
    expect(seats.filter((peers) => peers === 'seats')).toHaveLength(1);
  });

  test('a room that the store never had can be buried, at the cost of a record', async () => {
    const [a, b] = await stores({ maxBytesPerAddress: 2 * KIB });
    const [room, other] = [newRoom(), newRoom()];
    expect([await a.bury(room, text('end')), await a.bury(room, text('twice'))]).toEqual([undefined, undefined]);
    await b.create(room);
    expect(plain([await b.header(room.roomId), await b.order(room.roomId)])).toEqual(['ended', 'end']);
    expect([await a.bury(other, text('end')), await a.bury(newRoom(), text('end'))]).toEqual([undefined, 'budget']);
    expect(await b.usage()).toEqual({ rooms: 0, bytes: 2 * KIB });
  });

  test('broadcasts that race are each weighed against the one before', async () => {
    const [a, b] = await stores();
    const { claim, events } = await seated(a);
    const allow = (last: number) => (last < 3 ? last + 1 : undefined);
    const sent = await Promise.all([a, b, a, b, a].map((store) => store.broadcast(claim, text('?'), allow)));
    await a.flush();
    expect([sent.filter(Boolean).length, events]).toEqual([3, Array(3).fill({ kind: 'broadcast', frame: '?' })]);
  });

  test("an address's rooms and bytes are limited, and come back when a room ends", async () => {
    const [a, b] = await stores({ maxRoomsPerAddress: 2, maxBytesPerAddress: 5 * KIB });
    const { roomId, append } = await seated(a);
    expect(await b.create(newRoom({ snapshot: noise(3 * KIB) }))).toBe('budget');
    await seated(b);
    expect(await append('x'.repeat(3 * KIB))).toMatchObject({ refused: 'full' });
    expect(await a.create(newRoom())).toBe('budget');
    await seated(a, { payer: '192.0.2.2' });
    await seated(a, { payer: undefined, snapshot: noise(9 * KIB) });
    await b.end(roomId, text('end'));
    await seated(a);
  });

  test('a store that others have filled refuses new rooms, and a small room still grows', async () => {
    const [store] = await stores({ maxMemoryBytes: 1024 * KIB });
    const small = await seated(store);
    const greedy = await seated(store, { payer: undefined });
    while (!(await greedy.append('x'.repeat(8 * KIB))).refused);
    expect(await store.create(newRoom({ payer: undefined }))).toBe('capacity');
    expect(await small.append('x'.repeat(60 * KIB))).toMatchObject({ updates: 1 });
    expect(await small.append('x'.repeat(10 * KIB))).toMatchObject({ refused: 'full' });
    expect((await store.usage()).bytes).toBeLessThan(768 * KIB);
  });

  test('an ended room cannot be brought back, and an expired one leaves nothing', async () => {
    const { clock, jump } = jumpingClock();
    const [a, b] = await stores({ maxRoomsPerAddress: 2 }, clock);
    const [ended, expiring] = [await seated(a), await seated(a)];
    await b.end(ended.roomId, text('end'));
    await b.create(ended.room);
    expect([await a.header(ended.roomId), await a.claim(claimOn(ended.roomId))]).toEqual(['ended', 'ended']);
    expect(await ended.append('x')).toMatchObject({ refused: 'ended' });
    jump(LIFETIME_MS);
    await expect.poll(() => expiring.events).toEqual([{ kind: 'closed', reason: 'expired' }]);
    await expect.poll(() => a.usage()).toEqual({ rooms: 0, bytes: 0 });
    expect(ended.events).toEqual([{ kind: 'order', packet: 'end' }]);
    expect(await a.header(expiring.roomId)).toBe('unknown');
    for (const store of [a, b]) await seated(store, { expiresAt: clock.now() + LIFETIME_MS });
  });
}

describe('the memory store', () =>
  everyStore(async (limits, clock) => {
    const store = new MemoryStore(limits, clock);
    onTestFinished(() => store.close());
    return [store, store];
  }));

describeWith('valkey-server', 'the Redis store', (program) => {
  const QUICK = { beatMs: 50, answerMs: 5000, leaseMs: 60_000 };
  async function open(url: string, limits = DEFAULT_RELAY_LIMITS, timing?: typeof QUICK, clock = systemClock) {
    const store = await RedisStore.open(url, limits, clock, new Monitor(undefined), timing);
    onTestFinished(() => store.close());
    return store;
  }
  const LOST = { kind: 'closed', reason: 'store' };

  everyStore(async (limits, clock) => {
    const { url } = await startValkey(program);
    return [await open(url, limits, undefined, clock), await open(url, limits, undefined, clock)];
  });

  test.each(['pubsub', 'normal'])(
    'watchers are told when the %s connection is cut, and its seats are freed',
    async (kind) => {
      const valkey = await startValkey(program);
      const store = await open(valkey.url);
      const { roomId, events, append } = await seated(store);
      await append('kept');
      await valkey.command(`CLIENT KILL TYPE ${kind}`);
      await expect.poll(() => events.at(-1)).toEqual(LOST);
      await expect.poll(() => store.editors(roomId)).toEqual({ seats: [] });
      expect(plain(await store.read(roomId, EPOCH, 0, 'edit'))).toMatchObject({ epoch: EPOCH, packets: ['kept'] });
    },
  );

  test('a store that goes silent without closing is noticed', async () => {
    const valkey = await startValkey(program);
    const store = await open(valkey.url, undefined, QUICK);
    const { roomId, events } = await seated(store);
    valkey.child.kill('SIGSTOP');
    await expect.poll(() => events).toEqual([LOST]);
    await expect(store.header(roomId)).rejects.toThrow();
    valkey.child.kill('SIGCONT');
    await expect.poll(async () => plain(await store.header(roomId))).toBe('header');
  });

  test('the seats of a relay that stops renewing its lease are freed and announced', async () => {
    const { url, command } = await startValkey(program);
    const [alive, stalled] = [await open(url), await open(url, undefined, { ...QUICK, beatMs: 600_000 })];
    const { roomId, events, claim } = await seated(alive);
    const ghost = claimOn(roomId);
    await stalled.claim(ghost);
    // Leases run on the server's clock, so this one is moved back by its length.
    await command(`ZINCRBY crabrix:0:relays ${-QUICK.leaseMs} ${(stalled as any).link.name}`);
    await expect.poll(() => events.at(-1)).toEqual({ kind: 'left', seat: ghost.seat, deliberate: false });
    expect((await alive.editors(roomId)).seats).toEqual([claim.seat]);
    expect(await stalled.append(ghost, entry('x'))).toMatchObject({ refused: 'displaced' });
    await expect(stalled.claim(ghost)).rejects.toThrow('LAPSED');
  });

  const SAVED = blob('blob');

  async function expectFrozen(store: RoomStore, room: ReturnType<typeof newRoom>) {
    const { roomId } = room;
    const claim = claimOn(roomId);
    await expect.poll(() => store.claim(claim)).toBeInstanceOf(Array);
    expect(await store.append(claim, entry('x'))).toMatchObject({ refused: 'unknown' });
    expect(await store.putBlobs(claim, [blob('x')])).toBe('unknown');
    expect(await store.read(roomId, EPOCH, 2, 'edit')).toBe('unknown');
    const kept = { epoch: EPOCH, base: 0, snapshot: 'start', packets: ['saved'] };
    expect(plain([await store.read(roomId, NO_EPOCH, 0, 'edit'), await store.read(roomId, EPOCH, 2, 'view')])).toEqual([
      kept,
      kept,
    ]);

    const events: unknown[] = [];
    await store.watch(roomId, (event) => events.push(event));
    const epoch = 'f'.repeat(16);
    await store.create({ ...room, epoch, snapshot: text('restored') });
    await expect.poll(() => events).toEqual([LOST]);
    expect(plain(await store.read(roomId, EPOCH, 2, 'edit'))).toEqual({ ...kept, epoch, snapshot: 'restored' });
    expect(plain(await store.getBlobs(roomId, [SAVED.id]))).toEqual(['blob']);
    expect(await store.usage()).toEqual({ rooms: 1, bytes: KIB + 13 + 4 + 256 });
    await store.claim(claim);
    expect(await store.append(claim, entry('x', 'merge', 0, { reads: [7] }))).toMatchObject({ refused: 'conflict' });
  }

  test('after a restart from an older dump a room is readable, and takes updates only under a new epoch', async () => {
    const valkey = await startValkey(program);
    const store = await open(valkey.url);
    const { room, claim, append } = await seated(store);
    await store.putBlobs(claim, [SAVED]);
    await append('saved');
    await valkey.command('SAVE');
    await append('lost');
    await valkey.kill();
    await valkey.start();
    await expectFrozen(store, room);
  });

  test('the same holds on a replica that is promoted while it lags', async () => {
    const primary = await startValkey(program, '--repl-diskless-sync-delay', '0');
    const replica = await startValkey(program, '--replicaof', '127.0.0.1', `${primary.port}`);
    await expect.poll(() => replica.command('INFO replication')).toContain('master_link_status:up');
    await expect(open(replica.url)).rejects.toThrow('READONLY');
    const store = await open(primary.url);
    const { room, claim, append } = await seated(store);
    await store.putBlobs(claim, [SAVED]);
    await append('saved');
    await expect.poll(() => replica.command(`HGET crabrix:0:room:${room.roomId} #1`)).toContain('saved');
    await replica.command('REPLICAOF NO ONE');
    await append('lost');
    await expectFrozen(await open(replica.url), room);
  });

  test('a server that is out of memory refuses whole writes, and the relay stays linked', async () => {
    const valkey = await startValkey(program);
    const { clock, jump } = jumpingClock();
    const store = await open(valkey.url, undefined, QUICK, clock);
    const { roomId, append, events } = await seated(store);
    await valkey.command('CONFIG SET maxmemory 1');
    await expect(append('x')).rejects.toThrow('OOM');
    await expect(store.create(newRoom())).rejects.toThrow('OOM');
    expect(await store.read(roomId, EPOCH, 0)).toMatchObject({ packets: [] });
    jump(LIFETIME_MS);
    await expect.poll(() => events).toEqual([{ kind: 'closed', reason: 'expired' }]);
    expect(await valkey.command('KEYS *')).not.toMatch(/room|usage|ledger|expiries/);
  });

  test('a wrong password is a clear error that does not repeat it', async () => {
    const { port } = await startValkey(program, '--requirepass', 'right');
    const error = await open(`redis://:hunter2@127.0.0.1:${port}`).catch((caught) => caught);
    expect(error.message).toBe(`The store at 127.0.0.1:${port} cannot be used (WRONGPASS).`);
    expect(await (await open(`redis://:right@127.0.0.1:${port}/2`)).usage()).toEqual({ rooms: 0, bytes: 0 });
  });
});
