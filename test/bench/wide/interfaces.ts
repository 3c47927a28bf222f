import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { readTree, succeed, writeTree } from '../../support/commands.ts';
import { type Running, serve } from './command.ts';
import { type Answer, answer, type Driver, type Interface, PUBLIC, program } from './driver.ts';
import { CLI, newFolder, ROOT, scratch, WORK } from './places.ts';

const PROGRAMS = join(ROOT, 'test/bench/wide/programs');

export const libraryWith = (env?: object): Interface => program(process.execPath, [join(PROGRAMS, 'library.mjs')], env);

const settings = () => ({ CRABRIX_HOME: process.env.CRABRIX_HOME!, CRABRIX_ENGINE: process.env.CRABRIX_ENGINE ?? '' });

const mcpFlags = (relay: string): string[] => [
  relay === PUBLIC ? PUBLIC : `--relay=${relay}`,
  '--allow-run',
  '--allow-folder',
  scratch,
];

async function mcpDriver(transport: Transport, stop?: () => Promise<unknown>): Promise<Driver> {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  const call = async (tool: string, input = {}): Promise<any> => {
    const result: any = (await client.callTool({ name: `crabrix_${tool}`, arguments: input })).structuredContent;
    const isWaiting = result.state === 'paused' || (result.interactive && result.state === 'running');
    if (result.job && !result.outcome && !isWaiting)
      return call('runtime_inspect', { job: result.job, operation: 'status' });
    return result;
  };
  return {
    call(tool, input) {
      // A large project's text does not fit in a message.
      const given = tool === 'create' ? { folder: writeTree(newFolder(), input!.files) } : input;
      return answer(() => call(tool, given));
    },
    close: () => client.close().then(stop),
  };
}

/** A tool's result is bounded, so a model has no call that saves a large project. */
const MCP_LACKS = /door|held|^diff|^save|go to|from a folder/;

export const mcpWith = (added?: object): Interface => ({
  lacks: MCP_LACKS,
  start(relay) {
    const env = { ...process.env, ...settings(), ...added };
    return mcpDriver(new StdioClientTransport({ command: process.execPath, args: [CLI, ...mcpFlags(relay)], env }));
  },
});

export const mcpOverHttp: Interface = {
  lacks: MCP_LACKS,
  async start(relay) {
    const file = join(newFolder(), 'token');
    const { first, close } = await serve(['mcp', '--http', '--port=0', '--token-file', file, ...mcpFlags(relay)]);
    const requestInit = { headers: { authorization: `Bearer ${readFileSync(file, 'utf8').trim()}` } };
    return mcpDriver(new StreamableHTTPClientTransport(new URL(/http:\S+/.exec(first)![0]), { requestInit }), close);
  },
};

/** Every call is a process that enters the room, so neither a job nor a cursor outlasts one. */
export const commandLine: Interface = {
  lacks: /door|held|step|input|since|go to|from a folder/,
  async start(relay) {
    const env = { ...settings(), CRABRIX_RELAY: relay, CRABRIX_LINK: '' };
    const command = (args: string[], input?: string): Promise<Answer> =>
      answer(() => succeed(process.execPath, [CLI, ...args], { env, input }));
    let joined: Running | undefined;
    await command(['--version']);
    return {
      async call(tool, input = {}) {
        if (tool === 'snapshot' && !input.glob) {
          const folder = newFolder();
          return { ms: (await command(['save', folder])).ms, result: { document: { files: readTree(folder) } } };
        }
        if (tool === 'diff') return command(['diff']);
        if (tool === 'connect' && input.folder)
          return answer(async () => (joined = await serve(['join', input.link, input.folder, '--json', '--no-run'])));
        const { ms, result } = await (tool === 'create'
          ? command(['share', writeTree(newFolder(), input.files), '--json'])
          : command(['call', tool, '-', '--allow-run'], JSON.stringify(input)));
        env.CRABRIX_LINK = input.link ?? env.CRABRIX_LINK;
        return { ms, result: JSON.parse(result) };
      },
      close: async () => joined?.close(),
    };
  },
};

export async function buildGo(go: string): Promise<Interface> {
  const cwd = writeTree(join(WORK, 'go'), {
    'go.mod': `module wide\n\ngo 1.22\n\nrequire crabrix v0.0.0\n\nreplace crabrix => "${join(ROOT, 'go/crabrix')}"\n`,
    'main.go': readFileSync(join(PROGRAMS, 'main.go')),
  });
  await succeed(go, ['build', '-buildvcs=false'], { cwd });
  return program(join(cwd, 'wide'));
}

export async function buildRust(cargo: string): Promise<Interface> {
  const cwd = writeTree(join(WORK, 'rust'), {
    'Cargo.toml': `[package]\nname = "wide"\nedition = "2021"\n
      [[bin]]\nname = "wide"\npath = '${join(PROGRAMS, 'main.rs')}'\n
      [dependencies]\nserde_json = "1"\ncrabrix = { path = '${join(ROOT, 'rust')}' }\n`,
    'Cargo.lock': readFileSync(join(ROOT, 'rust/Cargo.lock')),
  });
  await succeed(cargo, ['build', '--release', '--target-dir', 'target'], { cwd });
  return program(join(cwd, 'target/release/wide'));
}
