import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import * as http from 'node:http';
import * as net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tls from 'node:tls';
import { pathToFileURL } from 'node:url';
import { createRelay } from '@crabrix/relay';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { crabrix, run } from '../support/commands.ts';
import { freePort, ROOT } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';

const PASSWORD = 'hunter2';
const NO_PROXIES = Object.fromEntries(
  Object.keys(process.env).flatMap((name) => (/proxy/i.test(name) ? [[name, undefined]] : [])),
);

describeWith('openssl', 'the way to a relay', (openssl) => {
  const endings = [];
  let folder: string;
  let identity: { key: Buffer; cert: Buffer };
  let relay: { secure: string; plain: string };

  async function listen(server) {
    server.on('connection', (socket) => endings.push(() => socket.on('error', () => {}).destroy()));
    endings.push(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }

  function splice(client, port) {
    const upstream = net.connect(port, '127.0.0.1');
    client
      .on('error', () => upstream.destroy())
      .pipe(upstream.on('error', () => client.destroy()))
      .pipe(client);
  }

  /** An https address that leads to a plain port. */
  async function secured(port: () => number) {
    return `https://relay.test:${await listen(tls.createServer(identity, (client) => splice(client, port())))}`;
  }

  async function stranger(server) {
    const port = await listen(server);
    return secured(() => port);
  }

  function webSocketServer(greet) {
    const server = http.createServer();
    new WebSocketServer({ server }).on('connection', greet);
    return server;
  }

  /** It takes every host for 127.0.0.1. */
  async function startProxy(credentials?: string) {
    const asked = [];
    const server = http.createServer().on('connect', ({ url, headers }, client) => {
      asked.push(url);
      if (headers['proxy-authorization'] !== (credentials && `Basic ${btoa(credentials)}`)) {
        return client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      }
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      splice(client, Number(url.split(':')[1]));
    });
    return { asked, host: `127.0.0.1:${await listen(server)}` };
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test';
    execFileSync(openssl, [...request.split(' '), '-addext', 'subjectAltName=DNS:relay.test'], {
      cwd: folder,
      stdio: 'pipe',
    });
    identity = { key: readFileSync(join(folder, 'key')), cert: readFileSync(join(folder, 'cert')) };
    const port = await freePort();
    relay = { secure: await secured(() => port), plain: `http://127.0.0.1:${port}` };
    endings.push((await createRelay({ port, publicUrl: relay.secure })).close);
  });

  afterAll(async () => {
    for (const end of endings) await end();
    rmSync(folder, { recursive: true });
  });

  // With nothing on the PATH the doctor finds no compiler to try, which keeps these tests quick.
  const settings = (env) => ({
    env: {
      ...NO_PROXIES,
      PATH: '',
      CRABRIX_HOME: join(folder, 'home'),
      NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'stub-dns.cjs'))}`,
      NODE_EXTRA_CA_CERTS: join(folder, 'cert'),
      ...env,
    },
  });

  /** Gives the states of proxy, dns, tls and relay, and the step that failed. */
  async function doctor(address: string, env = {}) {
    const { status, stdout, stderr } = await crabrix(['doctor', '--json', '--relay', address], settings(env));
    expect(stdout + stderr).not.toContain(PASSWORD);
    const { ok, checks } = JSON.parse(stdout);
    const failed = checks.find(({ state }) => state === 'failed');
    expect([ok, status]).toEqual(failed ? [false, 2] : [true, 0]);
    expect(failed?.action ?? '').not.toContain('doctor');
    const states = ['proxy', 'dns', 'tls', 'relay'].map((name) => checks.find((check) => check.name === name).state);
    return [states.join(' '), failed?.step];
  }

  /** Gives the name of the room that the library made, or its error's code. */
  async function createThroughLibrary(address: string, env = {}) {
    const program = `
      const { Crabrix } = await import('${pathToFileURL(join(ROOT, 'dist/index.js'))}');
      const client = new Crabrix({ relay: '${address}' });
      await client.create({ name: 'made' }).then(
        (room) => console.log(room.name),
        (error) => console.log(error.code) ?? console.error(error),
      );
      client.close();`;
    const { stdout, stderr } = await run(process.execPath, ['--input-type=module', '-e', program], settings(env));
    expect(stderr).not.toContain(PASSWORD);
    return stdout.trim();
  }

  test('doctor passes a working relay, and changes nothing', async () => {
    expect(await doctor(relay.secure)).toEqual(['ok ok ok ok', undefined]);
    expect(await doctor(relay.plain)).toEqual(['ok skipped skipped ok', undefined]);
    expect(existsSync(join(folder, 'home'))).toBe(false);
  });

  test('doctor tells an unknown name from a refused connection', async () => {
    expect(await doctor('https://unknown.test')).toEqual(['ok failed skipped skipped', 'dns']);
    expect(await doctor(`https://relay.test:${await freePort()}`)).toEqual(['ok ok skipped failed', 'refused']);
  });

  test('doctor blames TLS for an unknown authority, a wrong name and a plain port', async () => {
    const results = await Promise.all([
      doctor(relay.secure, { NODE_EXTRA_CA_CERTS: undefined }),
      doctor(relay.secure.replace('relay.test', 'other.test')),
      doctor(relay.plain.replace('http://127.0.0.1', 'https://relay.test')),
    ]);
    expect(results).toEqual(Array(3).fill(['ok ok failed skipped', 'tls']));
    expect(await doctor(relay.secure, { NODE_TLS_REJECT_UNAUTHORIZED: '0' })).toEqual(['ok ok warning ok', undefined]);
  });

  test('doctor knows a web site, another WebSocket service and another protocol for no relay', async () => {
    const servers = [
      http.createServer((_request, response) => response.end('{"service":"crabrix"}')),
      webSocketServer((socket) => socket.send('hello')),
      net.createServer((socket) => socket.resume().write('SSH-2.0-Test\r\n')),
    ];
    const results = await Promise.all(servers.map(async (server) => doctor(await stranger(server))));
    expect(results).toEqual(Array(3).fill(['ok ok ok failed', 'not-a-relay']));
  });

  test('doctor says who stays silent: DNS, the host, the proxy or a WebSocket service', async () => {
    const silent = await listen(net.createServer());
    expect(
      await Promise.all([
        doctor('https://slow.test'),
        doctor(`https://relay.test:${silent}`),
        doctor(relay.secure, { HTTPS_PROXY: `http://127.0.0.1:${silent}` }),
        doctor(await stranger(webSocketServer(() => {}))),
      ]),
    ).toEqual([
      ['ok failed skipped skipped', 'dns'],
      ['ok ok skipped failed', 'timeout'],
      ['failed skipped skipped skipped', 'proxy'],
      ['ok ok ok failed', 'not-a-relay'],
    ]);
  });

  test('doctor blames a proxy that is down, refuses or is misspelt, and prints no part of its password', async () => {
    const { host } = await startProxy('ada:other');
    const proxies = [
      `http://ada:${PASSWORD}@127.0.0.1:${await freePort()}`,
      `http://ada:${PASSWORD}@${host}`,
      `ada:${PASSWORD}@${host}`,
      `socks5://ada:${PASSWORD}@${host}`,
      `http://${PASSWORD}:12/${PASSWORD}@${host}`,
    ];
    const results = await Promise.all(proxies.map((HTTPS_PROXY) => doctor(relay.secure, { HTTPS_PROXY })));
    expect(results).toEqual(Array(5).fill(['failed skipped skipped skipped', 'proxy']));
  });

  test('doctor prints a line for each check, with the next step under a failure', async () => {
    const { host } = await startProxy('ada:other');
    const env = { CRABRIX_RELAY: relay.secure, https_proxy: `http://ada:${PASSWORD}@${host}` };
    const { stdout } = await crabrix(['doctor'], settings(env));
    expect(stdout.match(/^\w+/gm)).toEqual([
      'crabrix',
      'node',
      'proxy',
      'dns',
      'tls',
      'relay',
      'tunnel',
      'engines',
      'analyzer',
    ]);
    expect(stdout).toMatch(/^proxy +failed +PROXY_ERROR: .*407.* https_proxy=http:\/\/…@127.*\n +Next: .*password/m);
    expect(stdout).toMatch(/^engines +warning +wasm downloads/m);
  });

  test.for([
    ['a URL', (host) => `http://${host}`, undefined],
    ['a bare host and port', (host) => host, undefined],
    ['an escaped password', (host) => `http://ada:${PASSWORD}%2F%40@${host}`, `ada:${PASSWORD}/@`],
    ['a password with a bare %', (host) => `http://ada:${PASSWORD}%@${host}`, `ada:${PASSWORD}%`],
  ] as const)('the library goes through HTTPS_PROXY given as %s', async ([, address, credentials]) => {
    const { host, asked } = await startProxy(credentials);
    expect(await createThroughLibrary(relay.secure, { HTTPS_PROXY: address(host), DEBUG: '*' })).toBe('made');
    expect(asked).toEqual([new URL(relay.secure).host]);
  });

  test('the library goes past the proxy for a host in NO_PROXY, and always for loopback', async () => {
    const { host, asked } = await startProxy();
    const env = { HTTPS_PROXY: `http://${host}`, HTTP_PROXY: `http://${host}`, ALL_PROXY: `http://${host}` };
    expect(await createThroughLibrary(relay.secure, { ...env, NO_PROXY: 'example.org, relay.test' })).toBe('made');
    expect(await createThroughLibrary(relay.plain, env)).toBe('made');
    expect(asked).toEqual([]);
  });

  test("through a proxy the relay's certificate is still checked, and a refusal is the proxy's error", async () => {
    const { host } = await startProxy(`ada:${PASSWORD}`);
    const env = { HTTPS_PROXY: `http://ada:${PASSWORD}@${host}` };
    expect(await doctor(relay.secure, env)).toEqual(['ok skipped ok ok', undefined]);
    expect(await createThroughLibrary(relay.secure, { ...env, NODE_EXTRA_CA_CERTS: undefined })).toBe('TLS_ERROR');
    expect(await createThroughLibrary(relay.secure, { HTTPS_PROXY: `http://bo:${PASSWORD}@${host}` })).toBe(
      'PROXY_ERROR',
    );
  });
});
