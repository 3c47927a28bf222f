import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { crabrix, run, succeed } from '../support/commands.ts';
import { CLI, mcpClient, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';

test("--version prints the package's version", async () => {
  expect(await crabrix(['--version'])).toEqual({ status: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test.for(['mcp', 'pair', 'join', 'share', 'save', 'diff', 'runner', 'agent', 'acp', 'call', 'doctor', 'relay'])(
  '--help lists %s, which has its own help',
  async (name) => {
    const [all, own] = await Promise.all([crabrix(['--help']), crabrix([name, '--help'])]);
    expect(all.stdout).toMatch(new RegExp(`^  ${name} .* {2}\\w`, 'm'));
    expect(own).toMatchObject({ status: 0, stdout: expect.stringContaining(`Usage: crabrix ${name}`) });
  },
);

test.for([
  [['shaer'], /unknown command 'shaer'\n\(Did you mean share\?\)/],
  [['--alow-run'], /Did you mean --allow-run/],
  [['--name', 'Ada', 'share'], /too many arguments/],
  [['share', '--minutes', '1.5h'], /whole number/],
  [['save'], /must be a folder/],
] as const)('%j is wrong usage, and starts no MCP server', async ([args, complaint]) => {
  expect(await crabrix([...args])).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(complaint) });
});

test('a link typed in the wrong place is not repeated', async () => {
  const { link } = await startRoom();
  const mistakes = [[link], ['share', link], ['call', link], ['call', 'status', link], ['doctor', '--relay', link]];
  for (const { status, stdout, stderr } of await Promise.all(mistakes.map((args) => crabrix(args)))) {
    expect(status).not.toBe(0);
    expect(stdout + stderr).not.toContain(link.slice(-20));
  }
});

test.for([[[]], [['--name', 'Cy']], [['mcp', '--name', 'Cy']]])('%j is the MCP server', async ([args]) => {
  const { link } = await startRoom();
  const { participants } = await (await mcpClient(args)).call('connect', { link });
  expect(participants.find(({ self }) => self).name).toBe(args.at(-1) ?? 'Agent');
});

test.for([
  ['18.20.8', 1],
  ['20.18.3', 1],
  ['20.19.0', 0],
  ['21.7.3', 1],
  ['22.11.0', 1],
  ['22.12.0', 0],
  ['24.0.0', 0],
])('Node %s gives exit status %i, as the package states', async ([version, status]) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${version}'})`;
  const result = await run(process.execPath, ['--import', pretend, CLI, '--version']);
  expect(result.status).toBe(status);
  expect(result.stderr.includes(`needs Node 20.19, or 22.12 or later, and this is Node ${version}`)).toBe(!!status);
});

describeWith('node22', 'on Node 22', (node) => {
  test('bytecode is kept only in a home folder that exists, and that nobody else can write to', async () => {
    const [own, open, empty] = [scratchFolder(), scratchFolder(), scratchFolder()];
    chmodSync(open, 0o777);
    for (const CRABRIX_HOME of [own, open, join(empty, 'missing')]) {
      expect(await succeed(node, [CLI, '--version'], { env: { CRABRIX_HOME } })).toBe(`${manifest.version}\n`);
    }
    expect(readdirSync(join(own, 'node-cache'), { recursive: true }).length).toBeGreaterThan(1);
    expect([readdirSync(open), readdirSync(empty)]).toEqual([[], []]);
  });

  test('bytecode from earlier months is removed, and nothing else', async () => {
    const CRABRIX_HOME = scratchFolder();
    const cache = join(CRABRIX_HOME, 'node-cache');
    mkdirSync(join(cache, '2020-01/v22.12.0'), { recursive: true, mode: 0o700 });
    mkdirSync(join(cache, 'other'));
    await succeed(node, [CLI, '--version'], { env: { CRABRIX_HOME } });
    expect(readdirSync(cache).sort()).toEqual([expect.not.stringContaining('2020'), 'other']);
  });
});
