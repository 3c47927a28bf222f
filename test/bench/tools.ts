import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Contest, median, timed } from './figures.ts';
import { rustSource, seeded } from './inputs.ts';
import { withProcesses } from './processes.ts';

const FILESYSTEM = 'test/bench/peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js';
const STARTS = 9;
const EDITS = 300;

type Call = (name: string, input: object) => Promise<any>;
type Edit = { oldText: string; newText: string };

interface Server {
  args: string[];
  env?: Record<string, string>;
  open(call: Call, text: string): Promise<{ edit(edit: Edit): Promise<unknown>; read(): Promise<string> }>;
}

const crabrix = (relay: string): Server => ({
  args: ['dist/cli.js'],
  env: { CRABRIX_RELAY: relay },
  async open(call, text) {
    let { revision } = await call('crabrix_create', { name: 'Bench', files: { 'main.rs': text } });
    return {
      async edit(edit) {
        const changes = [{ path: 'main.rs', edits: [edit] }];
        ({ revision } = await call('crabrix_apply_changes', { expectedRevision: revision, changes }));
      },
      read: async () => (await call('crabrix_read_file', { path: 'main.rs' })).text,
    };
  },
});

const filesystem = (folder: string): Server => ({
  args: [FILESYSTEM, folder],
  async open(call, text) {
    const path = join(folder, 'main.rs');
    await writeFile(path, text);
    return { edit: (edit) => call('edit_file', { path, edits: [edit] }), read: () => readFile(path, 'utf8') };
  },
});

async function start({ args, env }: Server): Promise<Client> {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));
  // Not `listTools`, which would charge a server for the client compiling its output schemas.
  await client.request({ method: 'tools/list' }, ListToolsResultSchema);
  return client;
}

async function measure(server: Server): Promise<Record<string, number>> {
  const starts: number[] = [];
  let client!: Client;
  for (let count = 0; count < STARTS; count++) {
    await client?.close();
    starts.push(await timed(async () => (client = await start(server))));
  }
  const call: Call = async (name, input) => {
    const reply = await client.callTool({ name, arguments: { ...input } });
    if (reply.isError) throw new Error(JSON.stringify(reply.content));
    return reply.structuredContent;
  };
  let text = rustSource(63 * 1024);
  const file = await server.open(call, text);
  const random = seeded(1);
  const edits: number[] = [];
  for (let count = 0; count < EDITS; count++) {
    const signatures = text.match(/^pub fn .*/gm)!;
    const oldText = signatures[random(signatures.length)]!;
    const edit = { oldText, newText: oldText.replace(/fn [^_]+/, `fn v${count}`) };
    edits.push(await timed(() => file.edit(edit)));
    text = text.replace(edit.oldText, edit.newText);
  }
  if ((await file.read()) !== text) throw new Error('The file ended with the wrong text.');
  await client.close();
  return {
    'MCP server, start to tool list, ms': median(starts),
    'A one-line edit in a 64 KiB file, ms': median(edits),
  };
}

export const tools: Contest = {
  entrants: ['Crabrix', 'filesystem server'],
  async measure(entrant) {
    if (entrant === 'Crabrix') return withProcesses('Crabrix', 0, (relay) => measure(crabrix(relay)));
    const folder = await mkdtemp(join(tmpdir(), 'crabrix-bench-'));
    return measure(filesystem(folder)).finally(() => rm(folder, { recursive: true }));
  },
};
