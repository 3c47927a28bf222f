import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { NO_EPOCH, PIECE_BYTES } from '@crabrix/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FILES, joined, newClient, startRelay } from '../support/rooms.ts';
import { frameHeader, noise, type RawClient, type RawRoom, rawRoom } from './raw.ts';
import { get, metric, raw, relayProcess, tcp } from './servers.ts';

const MIB = 2 ** 20;
const SMALL_LOG = { maxLogBytes: 1_900_000 };
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

async function watched(options: any = {}) {
  const relay = await startRelay({
    metrics: { port: 0 },
    trustProxy: true,
    ...options,
    limits: { ...SMALL_LOG, ...options.limits },
  });
  const read = (name: string) => metric(relay.metricsUrl!, `crabrix_${name}`);
  return { ...relay, read, refusals: (reason: string) => read(`refusals_total{reason="${reason}"}`) };
}

/** Asks for the whole room over and over, which fills the kernel's buffers and then the relay's. */
function stopReading(client: RawClient, requests: number) {
  client.socket.pause();
  times(requests, () => client.send({ type: 'catchUp', epoch: NO_EPOCH, number: 0, unreadable: false }));
}

test('sockets are limited per address, an IPv6 /64 counts as one, and a place that is freed can be taken', async () => {
  const { url } = await watched({ limits: { maxSocketsPerAddress: 1 } });
  const outcome = (from: string) => raw(url, { from }).outcome('greeting');
  const first = raw(url, { from: '192.0.2.1' });
  await first.next('greeting');
  expect([await outcome('192.0.2.1'), await outcome('::ffff:192.0.2.1')]).toEqual(['429 sockets', '429 sockets']);
  expect([await outcome('2001:db8:0:1::1'), await outcome('2001:DB8:0:1:f::2')]).toEqual(['greeting', '429 sockets']);
  expect([await outcome('2001:db8:0:2::1'), await outcome('192.0.2.2')]).toEqual(['greeting', 'greeting']);
  first.socket.close();
  await expect.poll(() => outcome('192.0.2.1')).toBe('greeting');
});

test.each([
  [false, '192.0.2.2', '429 budget'],
  [['10.0.0.0/8'], '192.0.2.2', '429 budget'],
  [true, '192.0.2.2', 'sync'],
  [true, '192.0.2.2, 192.0.2.1', '429 budget'],
  [['loopback', '10.0.0.0/8'], '192.0.2.1, 10.1.1.1', '429 budget'],
  [['loopback', '10.0.0.0/8'], '192.0.2.1, 192.0.2.2, 10.1.1.1', 'sync'],
])('with trustProxy %j, a second room forwarded for %s gets %s', async (trustProxy, from, outcome) => {
  const { url } = await startRelay({ trustProxy, limits: { maxRoomsPerAddress: 1 } });
  expect(await raw(url, { from: '192.0.2.1' }).create(rawRoom())).toBe('sync');
  expect(await raw(url, { from }).create(rawRoom())).toBe(outcome);
});

test('a full room from one address fits the default limits', async () => {
  const { url } = await startRelay();
  const room = rawRoom();
  await raw(url).create(room);
  const joins = [...times(29, () => raw(url).join(room)), ...times(200, () => raw(url).join(room, room.view))];
  expect(new Set(await Promise.all(joins))).toEqual(new Set(['sync']));
  expect([await raw(url).join(room), await raw(url).join(room, room.view)]).toEqual(['409 seats', '409 seats']);
});

test('on a full relay an idle socket makes way, and a seated one never does', async () => {
  const { url } = await startRelay({ limits: { maxSockets: 2 } });
  const [room, seated, idle] = [rawRoom(), raw(url), raw(url)];
  await Promise.all([seated.create(room), idle.next('greeting')]);
  expect(await raw(url).join(room)).toBe('sync');
  expect(await idle.outcome()).toBe('503 capacity');
  expect(await raw(url).join(room)).toBe('503 capacity');
  expect(await seated.append()).toBe('ack');
});

test('an oversize frame gets 413 on its header alone, and a broken one 400', async () => {
  const { url } = await startRelay({ limits: SMALL_LOG });
  for (const [bytes, outcome] of [
    [frameHeader(2_000_000), '413 too-large'],
    [frameHeader(2 ** 60), '413 too-large'],
    [Buffer.from([0xf2, 0x80]), '400 malformed'],
  ] as const) {
    const client = raw(url);
    await client.next('greeting');
    await client.write(bytes);
    expect(await client.outcome()).toBe(outcome);
    await client.closed;
  }
  const fragmented = raw(url);
  await fragmented.next('greeting');
  times(2, () => fragmented.socket.send(noise(MIB), { fin: false }));
  expect(await fragmented.outcome()).toBe('413 too-large');
});

test('pieces count as the frame that they make, and an unfinished one is held against the memory limit', async () => {
  const relay = await watched();
  const send = async (count: number, bytes = PIECE_BYTES) => {
    const client = raw(relay.url);
    await client.next('greeting');
    times(count, () => client.send({ type: 'piece', last: false, data: noise(bytes) }));
    return client;
  };
  expect([await (await send(60)).outcome(), await (await send(1, 1)).outcome()]).toEqual([
    '413 too-large',
    '400 malformed',
  ]);
  const stalled = await send(32);
  await expect.poll(() => relay.read('buffered_bytes')).toBeGreaterThanOrEqual(MIB);
  stalled.socket.terminate();
  await expect.poll(() => relay.read('buffered_bytes')).toBe(0);
});

test('a low memory limit also bounds the largest frame', async () => {
  const client = raw((await startRelay({ limits: { maxMemoryBytes: 20 * MIB } })).url);
  await client.next('greeting');
  await client.write(frameHeader(3 * MIB));
  expect(await client.outcome()).toBe('413 too-large');
});

test('a socket that only shows the end of a room makes way at its address', async () => {
  const { url } = await startRelay({ limits: { maxSocketsPerAddress: 1 } });
  const [room, witness] = [rawRoom(), raw(url)];
  await witness.next('greeting');
  witness.send(room.end());
  await expect.poll(() => raw(url).create(room)).toBe('410 ended');
  expect(await witness.outcome()).toBe('503 capacity');
});

test('a socket with no seat can do nothing but join, and nobody joins without a token from the link', async () => {
  const { url } = await startRelay();
  const [room, stranger] = [rawRoom(), raw(url)];
  await raw(url).create(room);
  await stranger.next('greeting');
  expect(await stranger.append()).toBe('403 denied');
  expect(await raw(url).join(room, rawRoom().edit)).toBe('403 denied');
  expect(await raw(url).join(room, room.owner)).toBe('403 denied');
  expect(await raw(url).create({ ...room, edit: room.view })).toBe('403 denied');
  expect(await raw(url).create(rawRoom(2 * 24 * 3600_000))).toBe('403 lifetime');
  const [viewer, editor] = [raw(url), raw(url)];
  await Promise.all([viewer.join(room, room.view), editor.join(room)]);
  expect(await viewer.append()).toBe('403 read-only');
  editor.send(room.end(room.edit));
  expect(await editor.outcome()).toBe('403 denied');
});

test('frames, and WebSocket pings, sent faster than the limit get 429', async () => {
  const { url } = await startRelay({ limits: { maxMessagesPerSecond: 10 } });
  const [talker, pinger] = [raw(url), raw(url)];
  await Promise.all([talker.create(rawRoom()), pinger.create(rawRoom())]);
  times(1000, () => [talker.send({ type: 'ping' }), pinger.socket.ping()]);
  expect([await talker.outcome(), await pinger.outcome()]).toEqual(['429 rate', '429 rate']);
});

test('an update sent just before leaving still reaches the room', async () => {
  const { url } = await startRelay();
  const [room, leaver, stayer] = [rawRoom(), raw(url), raw(url)];
  await leaver.create(room);
  await stayer.join(room);
  leaver.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet: noise(10) });
  leaver.send({ type: 'leave' });
  leaver.socket.close();
  await expect.poll(() => stayer.frames).toMatchObject([{ type: 'entry' }, { type: 'left', deliberate: true }]);
});

test('silence gets 408, before a request, within one, and before a join', async () => {
  const { url, port } = await startRelay({ limits: { maxJoinSeconds: 1 } });
  const [mute, halting] = [tcp(port), tcp(port)];
  halting.socket.write('GET / HTTP/1.1\r\n');
  // On a busy machine, the upgrade itself may take over that second.
  await expect.poll(() => raw(url).outcome()).toBe('408 first-frame');
  for (const { closed } of [mute, halting]) expect(await closed).toMatch(/^HTTP\/1.1 408/);
});

test('idle connections give way to new ones', async () => {
  const relay = await watched({ trustProxy: false, limits: { maxSocketsPerAddress: 40, maxJoinSeconds: 600 } });
  const seated = raw(relay.url);
  await seated.create(rawRoom());
  times(200, () => tcp(relay.port));
  await expect.poll(() => relay.refusals('crowded-out')).toBe(160);
  expect(await relay.read('http_connections')).toBe(40);
  expect((await get(`${relay.url}/meta/health`)).status).toBe(200);
  expect([await raw(relay.url).create(rawRoom()), await seated.append()]).toEqual(['sync', 'ack']);
});

test('a download outlasts any number of idle connections from its own address', async () => {
  let finish = () => {};
  const toolchain = (_request: unknown, response: ServerResponse) => {
    response.write('begun, ');
    finish = () => response.end('finished');
  };
  const relay = await watched({ trustProxy: false, toolchain, limits: { maxSocketsPerAddress: 40 } });
  const download = await fetch(`${relay.url}/toolchain/bundle`);
  times(100, () => tcp(relay.port));
  await expect.poll(() => relay.refusals('crowded-out')).toBe(61);
  finish();
  expect(await download.text()).toBe('begun, finished');
});

test('a peer that ignores a close is dropped', async () => {
  const relay = await watched();
  const deaf = raw(relay.url);
  await deaf.next('greeting');
  deaf.socket.pause();
  deaf.socket.send('not a frame');
  await expect.poll(() => relay.refusals('malformed')).toBe(1);
  await expect.poll(() => relay.read('sockets')).toBe(0);
});

test('a seat whose socket answers no ping is freed', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { url } = await startRelay();
  const [room, alive, dead] = [rawRoom(), raw(url), raw(url, { autoPong: false })];
  await alive.create(room);
  await dead.join(room);
  vi.advanceTimersByTime(25_000);
  await once(alive.socket, 'ping');
  await alive.append();
  vi.advanceTimersByTime(25_000);
  expect(await alive.next('left')).toMatchObject({ deliberate: false });
  expect(await alive.append()).toBe('ack');
});

test('a reader that stops reading loses its socket, and the room goes on', async () => {
  const relay = await watched();
  const [room, writer, reader] = [rawRoom(), raw(relay.url), raw(relay.url)];
  await writer.create(room, MIB);
  await reader.join(room, room.view);
  stopReading(reader, 40);
  expect(await writer.outcome('left')).toBe('left');
  expect([await relay.refusals('slow-reader'), await relay.read('buffered_bytes')]).toEqual([1, 0]);
  expect(await writer.append()).toBe('ack');
});

test('stalled uploads are evicted with 503, oldest first, so that a real one gets through', async () => {
  const relay = await watched({ limits: { maxMemoryBytes: 16 * MIB } });
  const stalled: RawClient[] = [];
  for (let index = 0; index < 8; index++) {
    const client = raw(relay.url);
    await client.next('greeting');
    await client.write(Buffer.concat([frameHeader(1_500_000), noise(MIB)]));
    stalled.push(client);
  }
  expect(await stalled[0]!.outcome()).toBe('503 capacity');
  expect(await raw(relay.url).create(rawRoom(), 1_800_000)).toBe('sync');
  expect(await relay.read('buffered_bytes')).toBeLessThanOrEqual(4 * MIB);
});

test('under a memory cap, a flood is refused by status while a normal room keeps working', async () => {
  const limits = [
    '--max-memory-bytes',
    '32MiB',
    '--max-room-bytes',
    '1900000',
    '--max-sockets',
    '200',
    '--max-join-seconds',
    '600',
  ];
  const relay = await relayProcess(['--trust-proxy', '--metrics-port', '0', ...limits]);
  const read = (name: string) => metric(relay.metricsUrl, name);
  const ada = newClient({ relay: relay.url });
  const { link } = await ada.create({ name: 'Calm', files: FILES });
  const bo = await joined(link);
  const disruptions: unknown[] = [];
  for (const client of [ada, bo]) client.on('connection', (event) => disruptions.push(event));
  const idleBytes = await read('process_resident_memory_bytes');

  let visitors = 0;
  const visitor = () => raw(relay.url, { from: `10.0.${++visitors >> 8}.${visitors & 255}` });
  const seen = new Set<string>();
  const big: RawRoom = rawRoom();
  await visitor().create(big, 1_800_000);
  const floods = {
    async rooms() {
      const client = visitor();
      let outcome = await client.create(rawRoom(), 200_000);
      while (outcome === 'sync' || outcome === 'ack') outcome = await client.append(200_000);
      client.socket.terminate();
      return outcome;
    },
    async oversize() {
      const client = visitor();
      if ((await client.outcome('greeting')) === 'greeting') client.socket.send(noise(3 * MIB));
      return client.outcome();
    },
    async unfinished() {
      const client = visitor();
      await client.next('greeting');
      await client.write(Buffer.concat([frameHeader(1_900_000), noise(1_800_000)]));
    },
    async deaf() {
      const client = visitor();
      if ((await client.join(big, big.view)) === 'sync') stopReading(client, 5);
    },
    async silent() {
      times(2, () => tcp(relay.port));
      await Promise.all(times(8, () => visitor().next('greeting')));
    },
  };
  let flooding = true;
  const flood = Promise.all(
    Object.entries(floods).map(async ([kind, strike]) => {
      for (let round = 0; round < (kind === 'unfinished' ? 200 : 40); round++) seen.add((await strike()) ?? '');
    }),
  ).finally(() => {
    flooding = false;
  });

  const peak = { held: 0, resident: 0 };
  let edits = 0;
  for (; flooding || edits < 300; edits++) {
    const changes = [{ path: 'util.rs', text: `// ${edits}\n` }];
    await ada.apply({ expectedRevision: (await ada.status()).revision, changes });
    if (edits % 10 > 0) continue;
    peak.held = Math.max(peak.held, (await read('crabrix_room_bytes')) + (await read('crabrix_buffered_bytes')));
    peak.resident = Math.max(peak.resident, await read('process_resident_memory_bytes'));
  }
  await flood;

  await expect.poll(async () => (await bo.read('util.rs')).text).toBe(`// ${edits - 1}\n`);
  expect((await (await joined(link)).read('util.rs')).text).toBe(`// ${edits - 1}\n`);
  expect(disruptions).toEqual([]);
  expect([...seen]).toEqual(expect.arrayContaining(['503 capacity', '409 full', '413 too-large']));
  // Each socket is refused once at most, and none for a fault of the relay's.
  expect(await read('crabrix_refusals_total{reason="capacity"}')).toBeLessThan(visitors);
  expect(relay.log()).not.toMatch(/"store"|"failed"/);
  expect(await read('crabrix_sockets')).toBeLessThanOrEqual(200);
  expect(peak.held).toBeLessThanOrEqual(32 * MIB);
  // The unfinished frames alone come to 340 MiB. Beyond the cap there is only garbage that has not been collected yet.
  expect(peak.resident - idleBytes).toBeLessThan(200 * MIB);
  expect(relay.log().split('\n').length).toBeLessThan(50);
}, 180_000);
