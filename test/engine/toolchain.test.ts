import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createNativeEngine, createWasmEngine } from '@crabrix/engine/node';
import { createToolchainHandler, fetchToolchain, findToolchain, TOOLCHAIN } from '@crabrix/engine/toolchain';
import type { Readiness } from '@crabrix/runtime';
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { isPinnedBundle } from '../../packages/engine/src/toolchain/bundle.ts';
import { loadBundle, writeAtomically } from '../../packages/engine/src/toolchain/cache.ts';
import { readNpmSettings } from '../../packages/engine/src/toolchain/npm-settings.ts';
import { downloadTarball } from '../../packages/engine/src/toolchain/registry.ts';
import { provideCrates } from '../crates/mirror.ts';
import { ROOT, scratchFolder } from '../support/processes.ts';
import { CACHE } from '../support/programs.ts';
import { perform } from './jobs.ts';

let tarball: Buffer;

beforeAll(async () => {
  await loadBundle({ home: CACHE });
  const path = join(CACHE, 'toolchain', TOOLCHAIN.tarballPath.split('/').pop()!);
  if (!existsSync(path)) await writeAtomically(path, await downloadTarball({}));
  tarball = readFileSync(path);
});
afterEach(() => vi.unstubAllEnvs());

async function listen(listener?: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** A registry that gives these answers in turn and then the real tarball, named by an .npmrc of the test's own. */
async function registry(answers: RequestListener[] = [], settings = '') {
  const requests: IncomingMessage[] = [];
  const { port } = await listen((req, res) => (answers[requests.push(req) - 1] ?? (() => res.end(tarball)))(req, res));
  const npmrc = join(scratchFolder(), 'npmrc');
  const address = `//127.0.0.1:${port}/npm/`;
  writeFileSync(npmrc, `@live-codes:registry=http:${address}\n${address}:_authToken=sesame\n${settings}`);
  for (const name of Object.keys(process.env)) if (/^npm_config_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('npm_config_userconfig', npmrc);
  vi.stubEnv('PATH', '');
  return { requests, port };
}

const cut: RequestListener = (_, res) => {
  res.writeHead(200, { 'content-length': tarball.length }).write(tarball.subarray(0, 3_000_000), () => res.destroy());
};
const corrupt: RequestListener = (_, res) => res.end(Buffer.from(tarball).fill(0, 1000, 1010));
const refuse: RequestListener = (_, res) => res.writeHead(404).end();

test('the first job fetches from the configured registry, with progress, past a cut and a corrupt download', async () => {
  const { requests } = await registry([cut, corrupt]);
  const engine = createWasmEngine({ home: scratchFolder() });
  onTestFinished(() => engine.close());
  const seen: Readiness[] = [];
  engine.onReadiness((readiness) => seen.push(readiness));
  expect(engine.readiness).toEqual({ state: 'idle' });

  const job = await perform(engine, 'fn main() { print!("hello") }');
  expect(job).toMatchObject({ stdout: 'hello', states: ['preparing', 'compiling', 'running'] });
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual(
    Array(3).fill([`/npm/${TOOLCHAIN.tarballPath}`, 'Bearer sesame']),
  );
  expect(seen).toContainEqual({ state: 'loading', step: 'downloading', loaded: tarball.length, total: tarball.length });
  expect(seen.at(-1)).toEqual({ state: 'ready' });
});

test('a download that stays corrupt is never used, and the next job tries again', async () => {
  await registry([corrupt, corrupt, corrupt]);
  const home = scratchFolder();
  const engine = createWasmEngine({ home });
  onTestFinished(() => engine.close());
  const job = await perform(engine, 'fn main() {}');
  expect(job).toMatchObject({ outcome: 'engine-error', message: expect.stringContaining('pinned hash') });
  expect(engine.readiness.state).toBe('failed');
  expect(readdirSync(join(home, 'toolchain'))).toEqual([]);
  expect(await perform(engine, 'fn main() {}')).toMatchObject({ outcome: 'ok' });
});

test('two fetches at once leave one whole file, and a damaged one is replaced', async () => {
  const { requests } = await registry();
  const home = scratchFolder();
  await Promise.all([loadBundle({ home }), loadBundle({ home })]);
  const { path } = findToolchain({ home });
  expect(readdirSync(dirname(path))).toHaveLength(1);
  await loadBundle({ home });
  expect(requests).toHaveLength(2);

  writeFileSync(path, 'damage', { flag: 'r+' });
  await loadBundle({ home });
  expect(requests).toHaveLength(3);
  expect(statSync(path).size).toBe(TOOLCHAIN.bundleBytes);
});

test('after an operator has fetched ahead, a relay serves either encoding without the registry', async () => {
  await provideCrates(CACHE);
  await fetchToolchain({ home: CACHE });
  const { requests } = await registry();
  const { port } = await listen(createToolchainHandler({ home: CACHE }));
  const url = `http://127.0.0.1:${port}/toolchain/${basename(findToolchain().path)}`;
  for (const encoding of ['br', 'gzip']) {
    const response = await fetch(url, { headers: { 'accept-encoding': encoding } });
    expect(response.headers.get('content-encoding')).toBe(encoding);
    expect(await isPinnedBundle(new Uint8Array(await response.arrayBuffer()))).toBe(true);
  }
  expect(requests).toEqual([]);
}, 240_000);

test('the download goes through the configured proxy', async () => {
  const proxy = await listen();
  const { port } = await registry([], `proxy=http://127.0.0.1:${proxy.port}`);
  const tunnels: string[] = [];
  proxy.server.on('connect', (req, socket) => {
    tunnels.push(req.url!);
    const upstream = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(upstream.on('error', () => {}))
      .pipe(socket);
  });
  expect((await downloadTarball({})).length).toBe(tarball.length);
  expect(tunnels).toContain(`127.0.0.1:${port}`);
});

test("npm's settings are read as npm reads them: unset variables, lists and basic authentication", async () => {
  const proxy = await listen();
  const unrelated = `//elsewhere.invalid/:_authToken=\${CRABRIX_TEST_UNSET}\n`;
  const bypass = `proxy=http://127.0.0.1:${proxy.port}\nnoproxy[]=elsewhere.invalid\nnoproxy[]=127.0.0.1\n`;
  const { requests, port } = await registry([refuse, refuse, refuse], unrelated + bypass);
  proxy.server.on('connect', (_, socket) => socket.destroy());
  await expect(downloadTarball({})).rejects.toThrow(`127.0.0.1:${port}: it answered 404`);
  expect(requests[0]!.headers.authorization).toBe('Bearer sesame');

  const address = `//127.0.0.1:${port}/`;
  const rewrite = (lines: string[]) => writeFileSync(process.env.npm_config_userconfig!, lines.join('\n'));
  vi.stubEnv('CRABRIX_TEST_NAME', 'ferris');
  rewrite([
    `registry=http:${address}npm`,
    `${address}:username=\${CRABRIX_TEST_NAME}`,
    `${address}:_password=${btoa('pw')}`,
  ]);
  const { registry: url, authorization } = await readNpmSettings('@live-codes');
  expect(authorization(new URL('a/b.tgz', url))).toEqual({ authorization: `Basic ${btoa('ferris:pw')}` });
  expect(url.pathname).toBe('/npm/');

  rewrite([`registry=\${CRABRIX_TEST_UNSET}`]);
  await expect(readNpmSettings('@live-codes')).rejects.toThrow('CRABRIX_TEST_UNSET');
});

test('closing the engine abandons its download', async () => {
  const { requests } = await registry([(_, res) => res.write('x')]);
  const engine = createWasmEngine({ home: scratchFolder() });
  const job = perform(engine, 'fn main() {}');
  await expect.poll(() => requests).toHaveLength(1);
  engine.close();
  expect(await job).toMatchObject({ outcome: 'stopped' });
  await expect.poll(() => requests[0]!.socket.destroyed).toBe(true);
});

test('a relay that cannot fetch says why', async () => {
  await registry(Array(1000).fill(refuse));
  const { port } = await listen(createToolchainHandler({ home: scratchFolder() }));
  const get = (name: string) => fetch(`http://127.0.0.1:${port}/toolchain/${name}`);
  await expect
    .poll(async () => (await get('status')).json())
    .toEqual({ state: 'failed', message: expect.stringContaining('answered 404') });
  expect((await get('..%2fsecret')).status).toBe(404);
});

test('an engine that was never closed lets the process exit', async () => {
  const script = `import { createWasmEngine } from '@crabrix/engine/node';
    import { sourceFile } from '@crabrix/runtime';
    const request = { files: [sourceFile('main.rs', 'fn main() { print!("bye") }')], entryFile: 'main.rs', edition: '2021', operation: 'run' };
    createWasmEngine().start(request, (event) => event.text && console.log(event.text));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import=tsx', '--input-type=module', '-e', script],
    {
      cwd: ROOT,
      env: { ...process.env, CRABRIX_HOME: CACHE },
      timeout: 50_000,
    },
  );
  expect(stdout).toBe('bye\n');
});

test('without bubblewrap there is no native engine', async () => {
  vi.stubEnv('PATH', '');
  await expect(createNativeEngine()).rejects.toMatchObject({ code: 'RUNTIME_UNAVAILABLE' });
});
