import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { readTree, succeed, writeTree } from '../../support/commands.ts';
import { type Answer, answer, type Interface, program } from './driver.ts';
import { CLI, newFolder, ROOT, WORK } from './places.ts';

const PROGRAMS = join(ROOT, 'test/bench/wide/programs');

export const library = program(process.execPath, join(PROGRAMS, 'library.mjs'));

const settings = () => ({ CRABRIX_HOME: process.env.CRABRIX_HOME!, CRABRIX_ENGINE: process.env.CRABRIX_ENGINE ?? '' });

export const mcp: Interface = {
  async start(relay) {
    const client = new Client({ name: 'bench', version: '1' });
    const args = [CLI, '--relay', relay, '--allow-run'];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: settings() }));
    const call = async (tool: string, input = {}): Promise<any> => {
      const result: any = (await client.callTool({ name: `crabrix_${tool}`, arguments: input })).structuredContent;
      const isBusy = result.job && !result.outcome && result.state !== 'paused';
      return isBusy ? call('runtime_inspect', { job: result.job, operation: 'status' }) : result;
    };
    return { call: (tool, input) => answer(() => call(tool, input)), close: () => client.close() };
  },
};

/** Every call is a process that enters the room, so a job cannot outlast one and the engine is never warm. */
export const commandLine: Interface = {
  lacks: /step|^(check|run)$/,
  async start(relay) {
    const env = { ...settings(), CRABRIX_RELAY: relay, CRABRIX_LINK: '' };
    const command = (args: string[], input?: string): Promise<Answer> =>
      answer(() => succeed(process.execPath, [CLI, ...args], { env, input }));
    await command(['--version']);
    return {
      async call(tool, input = {}) {
        if (tool === 'snapshot') {
          const folder = newFolder();
          return { ms: (await command(['save', folder])).ms, result: { document: { files: readTree(folder) } } };
        }
        const { ms, result } = await (tool === 'create'
          ? command(['share', writeTree(newFolder(), input.files), '--json'])
          : command(['call', tool, '-', '--allow-run'], JSON.stringify(input)));
        env.CRABRIX_LINK = input.link ?? env.CRABRIX_LINK;
        return { ms, result: JSON.parse(result) };
      },
      async close() {},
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
