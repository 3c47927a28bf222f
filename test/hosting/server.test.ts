import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NO_EPOCH } from '@crabrix/protocol';
import { createRelay, MemoryStore, type RelayLogEntry, type RelayOptions } from '@crabrix/relay';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { freePort, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, failure, joined, newClient, startRelay, startRoom, typist } from '../support/rooms.ts';
import { rawRoom } from './raw.ts';
import { get, HOSTING_DOC, raw, selfSigned, tcp } from './servers.ts';

const PUBLIC = 'https://example.com/tools/crabrix';

async function withPage(options: RelayOptions = {}) {
  const folder = scratchFolder();
  const playground = join(folder, 'page');
  mkdirSync(join(playground, 'assets'), { recursive: true });
  writeFileSync(join(folder, 'secret.txt'), 'secret');
  writeFileSync(join(playground, 'index.html'), 'the page');
  writeFileSync(join(playground, 'assets', 'app.js'), 'plain');
  writeFileSync(join(playground, 'assets', 'app.js.br'), 'packed');
  const { port } = await startRelay({ playground, ...options });
  const local = `http://127.0.0.1:${port}`;
  const ask = (path: string, headers = {}) => get(local, { path, headers });
  const socket = (headers = {}) => raw(local, { headers }).outcome('greeting');
  return { port, local, playground, ask, socket };
}

describe('names and origins', () => {
  test('a name that was rebound to loopback gets neither the page nor a socket', async () => {
    const { ask, socket, port } = await withPage();
    for (const name of ['rebound.example', 'localhost.rebound.example', '127.0.0.1.rebound.example', 'a@localhost']) {
      const Host = `${name}:${port}`;
      expect(await ask('/', { Host })).toMatchObject({ status: 403, body: expect.stringContaining('--public-url') });
      expect(await socket({ Host, Origin: `http://${Host}` })).toBe('403 origin');
    }
  });

  test("only the relay's own page may open a socket: another port on localhost is another origin", async () => {
    const { socket, port, local } = await withPage();
    expect(await socket({ Origin: local })).toBe('greeting');
    expect(await socket({ Host: `localhost:${port}`, Origin: `http://localhost:${port}` })).toBe('greeting');
    for (const Origin of ['http://127.0.0.1:1', `https://127.0.0.1:${port}`, 'https://example.com', 'null']) {
      expect(await socket({ Origin })).toBe('403 origin');
    }
  });

  test("the public URL's origin is accepted whether or not a proxy passes its host on", async () => {
    const { socket } = await withPage({ publicUrl: PUBLIC });
    expect(await socket({ Origin: 'https://example.com' })).toBe('greeting');
    expect(await socket({ Host: 'example.com', Origin: 'https://example.com' })).toBe('greeting');
    expect(await socket({ Host: 'example.com', Origin: 'http://example.com' })).toBe('403 origin');
    expect(await socket({ Host: 'example.com', Origin: 'https://example.com:8443' })).toBe('403 origin');
  });

  test('on every address with no public URL, the page loads under any name, and the log says what is missing', async () => {
    const log: RelayLogEntry[] = [];
    const { ask, socket } = await withPage({ host: '0.0.0.0', log: (entry) => log.push(entry) });
    for (const Host of ['laptop.lan:2722', '192.168.1.5:2722'])
      expect((await ask('/r', { Host })).body).toBe('the page');
    expect(await socket({ Host: 'laptop.lan:2722', Origin: 'http://laptop.lan:2722' })).toBe('403 origin');
    expect(await socket({ Host: '192.168.1.5:2722' })).toBe('greeting');
    expect(log).toContainEqual(expect.objectContaining({ level: 'warn', event: 'no-tls' }));
  });

  test('a client of another protocol version gets 426', async () => {
    const { port } = await startRelay();
    for (const query of ['', '?protocol=11']) {
      expect(await raw(`ws://127.0.0.1:${port}/socket${query}`).outcome('greeting')).toBe('426 protocol');
    }
  });
});

describe('pages', () => {
  test('under a sub-path everything answers with the prefix and without', async () => {
    const { ask, local } = await withPage({ publicUrl: `${PUBLIC}/` });
    for (const prefix of ['/tools/crabrix', '', '/']) {
      expect((await ask(`${prefix}/r?from=chat`)).body).toBe('the page');
      expect((await ask(`${prefix}/assets/app.js`)).body).toBe('plain');
      expect(JSON.parse((await ask(`${prefix}/meta/health`)).body).service).toBe('crabrix');
      expect(await raw(local + prefix).next('greeting')).toMatchObject({ publicUrl: PUBLIC });
    }
    for (const path of ['/tools/crabrix', '/tools/crabrix/', '/tools/crabrix/r/', '/']) {
      const response = await fetch(local + path);
      expect([new URL('.', response.url).pathname, await response.text()]).toEqual(['/tools/crabrix/', 'the page']);
    }
    expect((await ask('/tools/crabrixr')).status).toBe(404);
  });

  test('the page is isolated and never cached stale; assets are compressed and cached for good', async () => {
    const { ask } = await withPage();
    expect((await ask('/')).headers).toMatchObject({
      'content-security-policy': expect.stringMatching(/^default-src 'none';.*connect-src 'self'/),
      'cross-origin-embedder-policy': 'require-corp',
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-cache',
    });
    expect(await ask('/assets/app.js', { 'Accept-Encoding': 'gzip, br' })).toMatchObject({
      body: 'packed',
      headers: { 'content-encoding': 'br', 'cache-control': expect.stringContaining('immutable') },
    });
  });

  test('a client that offers an upgrade to HTTP/2 is answered in HTTP/1.1', async () => {
    const { ask } = await withPage();
    expect((await ask('/', { Connection: 'Upgrade', Upgrade: 'h2c' })).body).toBe('the page');
  });

  test('odd requests reach no other file and do not stop the relay', async () => {
    const { ask, local, port, playground } = await withPage();
    for (const path of [
      '/../secret.txt',
      '/%2e%2e/secret.txt',
      '/..%2fsecret.txt',
      '/%00',
      '/%',
      `/${'a'.repeat(5000)}`,
    ]) {
      expect((await ask(path)).status).toBe(404);
    }
    expect((await ask('/', { Range: 'bytes=5-1' })).body).toBe('the page');
    expect([(await get(local, { method: 'POST' })).status, (await ask('/socket')).status]).toEqual([405, 426]);
    expect(await raw(`ws://127.0.0.1:${port}/elsewhere`).outcome('greeting')).toBe('closed');
    const tunnelling = tcp(port);
    tunnelling.socket.write(`CONNECT localhost:${port} HTTP/1.1\r\nHost: localhost\r\n\r\nmore`);
    expect(await tunnelling.closed).toMatch(/^HTTP\/1.1 40[05]/);
    const pipelining = tcp(port);
    pipelining.socket.write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(1000));
    expect(await pipelining.closed).toBe('');
    rmSync(join(playground, 'index.html'));
    expect((await ask('/')).status).toBe(404);
  });
});

describeWith('openssl', 'TLS', () => {
  test('the names in the certificate are served, and a renewed one is taken without closing sockets', async () => {
    const [first, second] = [selfSigned('DNS:relay.example,IP:127.0.0.1'), selfSigned()];
    const relay = await startRelay({ tls: first });
    const named = (Host: string) =>
      raw(relay.url, {
        ca: first.cert,
        checkServerIdentity: () => undefined as any,
        headers: { Host, Origin: `https://${Host}` },
      });
    const client = named('relay.example');
    expect(await client.create(rawRoom(), 1_000_000)).toBe('sync');
    expect(await named('other.example').outcome('greeting')).toBe('403 origin');

    expect(() => relay.renewTls({ cert: second.cert, key: first.key })).toThrow('cannot be used');
    relay.renewTls(second);
    expect((await get(`${relay.url}/meta/health`, { ca: second.cert })).status).toBe(200);
    expect(await client.append()).toBe('ack');
  });

  test('a connection that never shakes hands is closed, and an older one with a seat is not', async () => {
    const tls = selfSigned();
    const { url, port } = await startRelay({ tls, limits: { maxJoinSeconds: 1 } });
    // On a busy machine the relay is right to turn away a client that takes over that second.
    const client = await vi.waitUntil(async () => {
      const each = raw(url, { ca: tls.cert });
      return (await each.create(rawRoom())) === 'sync' && each;
    }, 60_000);
    expect(await tcp(port).closed).toBe('');
    expect(await client.append()).toBe('ack');
  });
});

test("a fault in the relay's own code is a 500, and the log says where but not what was sent", async () => {
  const log: any[] = [];
  const { url } = await startRelay({ log: (entry) => log.push(entry) });
  const client = raw(url);
  await client.create(rawRoom());
  const faulty = vi.spyOn(MemoryStore.prototype, 'append').mockImplementation(async function faultyAppend() {
    throw new TypeError('Canary\n    at Canary');
  });
  onTestFinished(() => faulty.mockRestore());
  expect(await client.append()).toBe('500 internal');
  const at = expect.stringContaining('faultyAppend');
  expect(log).toContainEqual(expect.objectContaining({ event: 'failed', part: 'session', code: 'TypeError', at }));
  expect(JSON.stringify(log)).not.toContain('Canary');
});

test("only the token's holders create rooms, and a permit restores its own room and no other", async () => {
  const options = { port: await freePort(), createToken: 'open sesame', limits: { maxRoomsPerAddress: 1 } };
  const relay = await startRelay(options);
  const create = (createToken?: string) =>
    newClient({ relay: relay.url, createToken }).create({ name: 'A', files: FILES });
  for (const token of [undefined, 'wrong']) expect((await failure(create(token))).code).toBe('ACCESS_DENIED');
  const creator = newClient({ relay: relay.url, createToken: 'open sesame' });
  const { link } = await creator.create({ name: 'A', files: FILES });
  creator.close();
  const { room, type } = await typist(link);

  const [second, editor] = [rawRoom(), raw(relay.url)];
  const permits: string[] = [];
  editor.onFrame = (frame) => void (frame.type === 'welcome' ? permits.push(frame.permit) : editor.frames.push(frame));
  expect(await editor.create(second, 100, 'open sesame')).toBe('sync');
  expect(await raw(relay.url).create(rawRoom(), 100, permits[0])).toBe('403 create-token');

  await relay.close();
  await startRelay(options);
  expect(await raw(relay.url).create(second, 100, permits[0])).toBe('sync');
  type('util.rs', 0, '// back\n');
  await expect.poll(() => room.saveState).toBe('saved');
  expect((await (await joined(link)).read('util.rs')).text).toContain('// back');
});

test('metrics are served on their own port only, and the documented ones are all there', async () => {
  const { relay } = await startRoom({}, { metrics: { port: 0 } });
  await raw(relay.url).join(rawRoom());
  const { body } = await get(relay.metricsUrl!);
  expect(body).toMatch(/^crabrix_rooms 1$/m);
  expect(body).toMatch(/^crabrix_refusals_total\{reason="unknown"\} 1$/m);
  expect(new Set(body.match(/^crabrix_\w+/gm))).toEqual(new Set(HOSTING_DOC.match(/(?<=`)crabrix_\w+/g)));
  expect((await get(relay.metricsUrl!, { headers: { Host: 'rebound.example' } })).status).toBe(403);
  expect((await get(`${relay.url}/metrics`)).status).toBe(404);
  expect((await startRelay()).metricsUrl).toBeUndefined();
});

test('the log holds nothing that a client sent, and a repeated refusal is one line', async () => {
  const log: RelayLogEntry[] = [];
  const options = { createToken: 'CanaryToken', trustProxy: true, log: (entry: RelayLogEntry) => log.push(entry) };
  const relay = await startRelay(options);
  const ada = newClient({ name: 'CanaryName', relay: relay.url, createToken: 'CanaryToken' });
  const { link } = await ada.create({ name: 'CanaryRoom', files: { 'main.rs': 'CanarySource' } });
  await get(`${relay.url}/r%23${link.split('#')[1]}`);
  await raw(relay.url, { from: 'CanaryAddress', headers: { Origin: 'https://canary.example' } }).closed;
  for (let round = 0; round < 5; round++)
    await raw(relay.url, { from: '192.0.2.1' }).create(rawRoom(), 1, 'CanaryGuess');
  await relay.close();
  expect(log.map(({ time, level, ...rest }) => rest)).toEqual([
    { event: 'listening', url: relay.url, port: relay.port, version: expect.any(String), pid: process.pid },
    { event: 'refused', reason: 'origin', address: '127.0.0.1', count: 1 },
    { event: 'refused', reason: 'create-token', address: '192.0.2.1', count: 1 },
    { event: 'refused', reason: 'shutdown', address: '127.0.0.1', count: 1 },
    { event: 'stopped' },
  ]);
});

test('closing tells clients to come back, waits for no one who is stuck, and can be repeated', async () => {
  const relay = await startRelay({ metrics: { port: 0 }, limits: { maxJoinSeconds: 600 } });
  const [client, deaf, mute] = [raw(relay.url), raw(relay.url), tcp(relay.port)];
  await Promise.all([client.create(rawRoom()), deaf.create(rawRoom(), 1_800_000)]);
  deaf.socket.pause();
  // With more on its way than the kernel takes, it closes its own half.
  for (let count = 0; count < 3; count++) deaf.send({ type: 'catchUp', epoch: NO_EPOCH, number: 0, unreadable: false });
  await new Promise((resolve) => deaf.tcp.end(resolve as () => void));
  await client.append();
  await Promise.all([relay.close(), relay.close(), mute.closed]);
  await relay.close();
  expect(await client.outcome()).toBe('503 shutdown');
  expect((await startRelay({ port: relay.port })).url).toBe(relay.url);
});

test.each<[any, string]>([
  [{ port: 70_000 }, 'A port is a number'],
  [{ port: '80' }, 'A port is a number'],
  [{ host: '' }, 'host is empty'],
  [{ publicUrl: 'example.com' }, 'not a plain http(s) URL'],
  [{ publicUrl: 'http://example.com' }, 'Plain http'],
  [{ publicUrl: 'https://example.com/r' }, 'uses the path /r itself'],
  [{ trustProxy: ['everyone'] }, 'proxies to trust'],
  [{ createToken: '' }, 'token is empty'],
  [{ tls: { cert: 'x', key: 'y' } }, 'certificate and key'],
  [{ store: 'postgres://user:hunter2@localhost' }, 'not a redis://'],
  [{ limits: { maxEditors: 0 } }, 'maxEditors must be a whole number of at least 1'],
  [{ limits: { maxLogBytes: 2 ** 32 } }, 'maxLogBytes must be a whole number from'],
  [{ limits: { maxSockets: Number.NaN } }, 'maxSockets must be'],
  [{ limits: { maxEditor: 4 } }, 'no limit named maxEditor'],
  [{ limits: { minLifetimeMinutes: 10, maxLifetimeMinutes: 5 } }, 'shortest lifetime'],
])('the options %j are refused with a next step', async (options, message) => {
  const error = await failure(createRelay(options));
  expect(error).toMatchObject({
    name: 'CrabrixError',
    message: expect.stringContaining(message),
    action: expect.any(String),
  });
});

test('a start that fails leaves no port open', async () => {
  const [{ port }, metrics] = [await startRelay(), { port: await freePort() }];
  expect((await failure(createRelay({ port, metrics }))).message).toContain('the port is in use');
  expect((await startRelay(metrics)).port).toBe(metrics.port);
});
