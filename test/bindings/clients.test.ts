import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TOOLS } from '@crabrix/tools';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { useChromium } from '../support/browser.ts';
import { environment } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { failure, newClient, startRelay, startRoom } from '../support/rooms.ts';
import { useCarriers } from './carriers.ts';
import { buildGo, buildRust, run, SCENARIO, SLOW } from './consumers.ts';

const TRANSCRIPT = readFileSync(join(SCENARIO, 'transcript.txt'), 'utf8');
const RELAY_URL = /^http:\S+(?=\n)/m;

const clone = useCarriers();
const folder = dirname(clone);

const built: Record<string, Promise<string>> = {};
const BUILDERS = { go: buildGo, cargo: buildRust };
function programs(tool: keyof typeof BUILDERS, path: string) {
  built[tool] ??= BUILDERS[tool](path, folder);
  return built[tool];
}

const withRelay = async () => ({ env: { CRABRIX_RELAY: (await startRelay()).url } });

/** Starts a program that runs until the test ends, and collects what it prints. */
function start(program: string, args: string[], env = {}) {
  const child = spawn(program, args, { env: environment({ CRABRIX_HOME: CACHE, ...env }) });
  onTestFinished(() => void child.kill());
  const running = { child, output: '', exited: once(child, 'exit') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (running.output += data));
  return running;
}

test('the scenario passes in TypeScript', { timeout: SLOW }, async () => {
  expect(await run(process.execPath, [join(SCENARIO, 'scenario.mjs')], await withRelay())).toBe(TRANSCRIPT);
});

for (const [tool, title, source, testArguments, passed] of [
  ['go', 'the Go module', 'go/crabrix', ['test', '-race', '-trimpath', '-count=1', './...'], /^ok\s+crabrix/m],
  ['cargo', 'the Rust crate', 'rust', ['test', '--locked'], /test result: ok\. [1-9]/],
] as const) {
  describeWith(tool, title, (path) => {
    let bin: string;
    beforeAll(async () => {
      bin = await programs(tool, path);
    }, SLOW);

    test('passes its own tests', { timeout: SLOW }, async () => {
      expect(await run(path, [...testArguments], { cwd: join(clone, source) })).toMatch(passed);
    });

    test('passes the scenario from outside the checkout', { timeout: SLOW }, async () => {
      expect(await run(join(bin, 'scenario'), [], { cwd: folder, ...(await withRelay()) })).toBe(TRANSCRIPT);
    });

    test('runs the first example of its page', { timeout: SLOW }, async () => {
      expect(await run(join(bin, 'create'), [], await withRelay())).toMatch(/^Join at http:\S+\n.*ok.*: 42\n$/i);
    });

    test('has an executable that serves MCP with nothing but Node on the PATH', async () => {
      const PATH = scratchFolder();
      symlinkSync(process.execPath, join(PATH, 'node'));
      const { link, ada } = await startRoom();
      const client = new Client({ name: 'test', version: '1' });
      const env = { PATH, CRABRIX_HOME: join(scratchFolder(), 'né à') };
      await client.connect(new StdioClientTransport({ command: join(bin, 'crabrix'), args: ['--name', 'Cy'], env }));
      onTestFinished(() => client.close());
      expect((await client.listTools()).tools).toHaveLength(TOOLS.length);
      await client.callTool({ name: 'crabrix_connect', arguments: { link } });
      await expect.poll(async () => (await ada.status()).participants.map(({ name }) => name)).toContain('Cy');
    });

    test('says what to do about a missing Node, a broken Node and a cache it cannot write', async () => {
      const complaint = async (env: Record<string, string>) =>
        (await failure(run(join(bin, 'crabrix'), [], { env }))).message;
      expect(await complaint({ PATH: scratchFolder() })).toMatch(/with 1:\s+BRIDGE_CLOSED: .*Install Node\.js 20\.19/);
      expect(await complaint({ NODE_OPTIONS: '--no-such' })).toMatch(
        /with 1:\s+BRIDGE_CLOSED: .*--no-such is not allowed/s,
      );
      expect(await complaint({ CRABRIX_HOME: join(bin, 'crabrix') })).toMatch(
        /with 1:\s+BRIDGE_CLOSED: .*Set CRABRIX_HOME/,
      );
    });

    test('frees its seat when its program is killed', async () => {
      const { link, ada } = await startRoom();
      const follower = start(join(bin, 'follow'), [], { CRABRIX_LINK: link });
      const people = async () => (await ada.status()).participants.length;
      await expect.poll(people).toBe(2);
      follower.child.kill('SIGKILL');
      await expect.poll(people).toBe(1);
    });
  });
}

describeWith(['go', 'cargo', 'chromium'], 'one room', (go, cargo, chromium) => {
  const visit = useChromium(chromium);

  test('is shared by TypeScript, Go, Rust and a browser', { timeout: SLOW }, async () => {
    const bins = [await programs('go', go), await programs('cargo', cargo)];
    // The page, too, comes out of an embedded bridge.
    const relay = start(join(bins[0]!, 'crabrix'), ['relay', '--port', '0']);
    await expect.poll(() => relay.output).toMatch(RELAY_URL);
    const ada = newClient({ name: 'Ada', relay: RELAY_URL.exec(relay.output)![0] });
    const { link } = await ada.create({ name: 'Polyglot', files: { 'main.rs': 'fn main() {}\n' } });
    const followers = bins.map((bin) => start(join(bin, 'follow'), [], { CRABRIX_LINK: link }));

    const tab = await visit(link);
    await expect.poll(async () => (await tab.people()).sort()).toEqual(['Ada', 'Go', 'Pat', 'Rust']);
    await tab.type('// typed 🦀');
    await expect.poll(async () => (await ada.read('main.rs')).text).toBe('fn main() {}\n// typed 🦀');
    await ada.say('all here');
    for (const follower of followers) await expect.poll(() => follower.output).toMatch(/Ada: all here.*🦀/s);
    for (const language of ['Go', 'Rust']) {
      await tab.page.getByText(`from_${language.toLowerCase()}.rs`, { exact: true }).first().click();
      await expect.poll(tab.text).toBe(`// Hello from ${language}.\n`);
    }

    await ada.endRoom();
    for (const follower of followers) expect(await follower.exited).toEqual([0, null]);
  });
});
