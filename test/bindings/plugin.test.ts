import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ERROR_CODES, VERSION } from '@crabrix/protocol';
import { TOOLS } from '@crabrix/tools';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, mcpClient, ROOT, scratchFolder } from '../support/processes.ts';
import { CACHE } from '../support/programs.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { useCarriers } from './carriers.ts';
import { blocks, run, SLOW } from './consumers.ts';

const read = (...path: string[]) => readFileSync(join(ROOT, ...path), 'utf8');
const clone = useCarriers();
const [entry] = JSON.parse(read('.claude-plugin/marketplace.json')).plugins;
const SKILL = read(entry.source, 'skills/crabrix-handoff/SKILL.md');

/** Copies the plugin's folder alone, as Claude Code does, and gives the file that its manifest has Node start. */
function install() {
  const copy = join(scratchFolder(), 'plugin cache é');
  cpSync(join(clone, entry.source), copy, { recursive: true });
  const { command, args } = JSON.parse(read(entry.source, '.mcp.json')).mcpServers.crabrix;
  expect([command, args.length]).toEqual(['node', 1]);
  return args[0].replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, copy);
}

test('the marketplace offers this version of the plugin', () => {
  const manifest = JSON.parse(read(entry.source, '.claude-plugin/plugin.json'));
  expect(manifest).toMatchObject({ name: entry.name, description: entry.description, version: VERSION });
});

test('an installed plugin makes a room whose link and page outlive it', async () => {
  const cli = install();
  const env = { CRABRIX_HOME: scratchFolder(), CRABRIX_PORT: String(await freePort()) };
  const { client, call } = await mcpClient([], { cli, env });
  onTestFinished(async () => void (await run(process.execPath, [cli, 'relay', 'stop'], { env })));
  const { link } = await call('create', { name: 'Demo', files: { 'main.rs': 'fn main() {}\n' } });
  await client.close();

  expect((await (await joined(link)).read('main.rs')).text).toBe('fn main() {}\n');
  const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(link)).text())![1]!;
  expect((await fetch(new URL(script, link))).headers.get('content-type')).toContain('javascript');
});

test('the skill names every tool that it needs, and no tool or code that does not exist', () => {
  expect(SKILL).toMatch(/^---\n+name: crabrix-handoff\ndescription: .{1,1024}\n---\n/);
  const tools = TOOLS.map(({ name }) => name).filter((name) => name !== 'crabrix_runtime_job');
  expect(new Set(SKILL.match(/crabrix_[a-z_]+/g))).toEqual(new Set(tools));
  expect(ERROR_CODES).toEqual(expect.arrayContaining(SKILL.match(/\b(?!CRABRIX)[A-Z]+_[A-Z_]+/g)!));
});

test("the skill's examples work in turn", { timeout: SLOW }, async () => {
  const env = { CRABRIX_HOME: CACHE, CRABRIX_RELAY: (await startRelay()).url };
  const { call } = await mcpClient(['--allow-run'], { cli: install(), env });
  const source = 'fn main() { let n = 4; println!("{}", (1..n).sum::<u8>()); }';
  let known = await call('create', { name: 'Sum', files: { 'main.rs': source } });
  await joined(known.link);
  for (const [, tool, example] of SKILL.matchAll(/^```json crabrix_(\w+)\n(.*?)^```/gms)) {
    const result = await call(tool!, JSON.parse(example!.replace(/<(\w+)>/g, (_, name) => known[name])));
    expect(result.error).toBeUndefined();
    known = { ...known, ...result };
  }
  while (!known.outcome) known = await call('runtime_inspect', { job: known.job, operation: 'status' });
  expect(known).toMatchObject({ outcome: 'ok', stdout: '10\n' });
});

test('the configuration for other hosts starts the server from a clone', async () => {
  const { args } = JSON.parse(blocks('mcp-hosts.md', 'json')[0]!).mcpServers.crabrix;
  const cli = args[0].replace('/path/to/crabrix', clone);
  const { call } = await mcpClient(args.slice(1), { cli, env: { CRABRIX_HOME: CACHE } });
  const { participants } = await call('connect', { link: (await startRoom()).link });
  expect(participants).toContainEqual(expect.objectContaining({ name: 'Assistant', self: true }));
});
