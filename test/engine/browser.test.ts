import { mkdtempSync, rmSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createToolchainHandler, TOOLCHAIN } from '@crabrix/engine/toolchain';
import { createRelay, type Relay } from '@crabrix/relay';
import { type BrowserContext, chromium, type Page } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { provideCrates } from '../crates/mirror.ts';
import { QUIET } from '../support/browser.ts';
import { ROOT } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { CASES, readCase } from './cargo/projects.ts';

declare const engine: any;
declare const perform: any;
declare const steps: Set<string>;

describeWith('chromium', 'the wasm engine in a browser', (executablePath) => {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
  const handler = createToolchainHandler({ home: CACHE });
  let downloads = 0;
  let relay: Relay;
  let context: BrowserContext;
  let page: Page;

  /** The first download is wrong, and marked as one to keep for ever. */
  const toolchain: RequestListener = (req, res) => {
    if (req.url!.includes('/rust-') && ++downloads === 1)
      res.writeHead(200, { 'cache-control': 'max-age=9999' }).end('junk');
    else handler(req, res);
  };

  beforeAll(async () => {
    await provideCrates(CACHE);
    const playground = join(folder, 'page');
    await build({ root: join(ROOT, 'test/engine/page'), logLevel: 'error', build: { outDir: playground } });
    relay = await createRelay({ port: 0, playground, toolchain });
    context = await chromium.launchPersistentContext(join(folder, 'profile'), { executablePath, args: QUIET });
    page = await context.newPage();
    await page.goto(relay.url);
    expect(downloads).toBe(0);
    await page.evaluate(() => engine.prepare());
  }, 240_000);

  afterAll(async () => {
    await context?.close();
    await relay?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  const run = (source: string | Record<string, string>, options = {}) =>
    page.evaluate<any, any>(([source, options]) => perform(engine, source, options), [source, options]);

  test('it loads with progress, past a corrupt download', async () => {
    expect(downloads).toBe(2);
    expect(await page.evaluate(() => [...steps])).toEqual(expect.arrayContaining(['downloading', 'starting', 'ready']));
  });

  test('it runs, sleeps, panics and debugs', async () => {
    const source = `fn main() {
      let text = std::io::read_to_string(std::io::stdin()).unwrap();
      std::thread::sleep(std::time::Duration::from_millis(10));
      println!("{text}");
      panic!()
    }`;
    expect(await run(source, { stdin: 'é' })).toMatchObject({ exitCode: 101, stdout: 'é\n' });
    expect(
      await run(source, { stdin: 'é', operation: 'debug', breakpoints: [{ path: 'main.rs', line: 4 }] }),
    ).toMatchObject({
      stdout: 'é\n',
      pauses: [{ locals: [{ name: 'text', type: 'String', value: '"é"' }] }],
    });
  });

  test('runaway programs end, and the next job runs', async () => {
    const stopped = await page.evaluate(() =>
      perform(engine, 'fn main() { println!(); loop {} }', {
        onEvent: (job: any, event: any) => event.kind === 'stdout' && job.stop(),
      }),
    );
    expect(stopped.outcome).toBe('stopped');
    expect(await run('fn main() { main() }')).toMatchObject({ outcome: 'stack-overflow' });
    expect(await run('fn main() { print!("{}", vec![1u8; 1 << 30][9]) }')).toMatchObject({ outcome: 'memory-limit' });
    expect(await run('fn main() {}')).toMatchObject({ outcome: 'ok' });
  });

  test.each(CASES)("it gives Cargo's answer for %s: %s", async (name, operation, answer) => {
    expect(await run(readCase(name), { operation, entryFile: null })).toMatchObject(answer);
  });

  const rollDice = () =>
    page.evaluate(async (files) => {
      const builds = new Set<string>();
      const onEvent = (job: any, event: any) => {
        if (event.kind === 'build') builds.add(event.build.step);
        if (event.kind === 'stdout' && event.text.includes('sides?')) job.input('6\n', false);
      };
      return {
        ...(await perform(engine, files, { entryFile: null, interactive: true, onEvent })),
        builds: [...builds],
      };
    }, readCase('dice'));
  const ROLLED = { outcome: 'ok', stdout: 'How many sides?\nin range: true\n' };

  test('a program with a crate shows progress and takes typed input, and the relay is not told which crate', async () => {
    const requests: string[] = [];
    context.on('request', (request) => requests.push(request.url()));
    expect(await rollDice()).toMatchObject({ ...ROLLED, builds: ['fetching', 'compiling'] });
    expect(requests.filter((url) => url.includes('/toolchain/'))).toEqual([
      expect.stringMatching(/\/crates-\w{16}\.bin$/),
    ]);
  }, 240_000);

  test('a later visit needs no download, and compiles no crate again', async () => {
    const requests: string[] = [];
    context.on('request', (request) => requests.push(request.url()));
    await page.reload();
    expect(await run('fn main() { print!("again") }')).toMatchObject({ stdout: 'again' });
    expect(await rollDice()).toMatchObject({ ...ROLLED, builds: [] });
    expect(requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  });

  test("the relay sends the toolchain compressed and immutable, in under 0.6 of the package's bytes", async () => {
    const url = new URL(
      `toolchain/rust-${TOOLCHAIN.bundleSha256.slice(0, 16)}.bin`,
      `${relay.url}/`.replace(/\/+$/, '/'),
    );
    const { headers } = await fetch(url, { method: 'HEAD', headers: { 'accept-encoding': 'gzip, br' } });
    expect(headers.get('content-encoding')).toBe('br');
    expect(headers.get('cache-control')).toContain('immutable');
    expect(Number(headers.get('content-length'))).toBeLessThan(0.6 * TOOLCHAIN.tarballBytes);
  });
});
