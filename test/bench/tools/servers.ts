import { cp, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { withProcesses } from '../processes.ts';

export const CRABRIX = 'dist/cli.js';
export const FILESYSTEM = 'test/bench/peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js';

export interface Server {
  call(name: string, input: object): Promise<any>;
  close(): Promise<void>;
}

/** Starts an MCP server as a host does, up to its list of tools. */
export async function start(...args: string[]): Promise<Server> {
  const client = new Client({ name: 'bench', version: '1' });
  const env = { CRABRIX_HOME: process.env.CRABRIX_HOME! };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));
  // Not `listTools`, which would charge a server for the client compiling its output schemas.
  await client.request({ method: 'tools/list' }, ListToolsResultSchema);
  return {
    async call(name, input) {
      const reply = await client.callTool({ name, arguments: { ...input } });
      if (reply.isError) throw new Error(JSON.stringify(reply.content));
      return reply.structuredContent;
    },
    close: () => client.close(),
  };
}

export async function withServer<T>(args: string[], use: (server: Server) => Promise<T>): Promise<T> {
  const server = await start(...args);
  return use(server).finally(server.close);
}

/** A scratch folder: empty, or a copy of a repository's working files. */
export async function withFolder<T>(repository: string | undefined, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'crabrix-bench-')));
  const filter = (path: string): boolean => !['.git', 'target'].includes(basename(path));
  if (repository) await cp(repository, folder, { recursive: true, filter });
  return use(folder).finally(() => rm(folder, { recursive: true }));
}

export interface Shared {
  /** The MCP server that made the room, and keeps the folder in step with it. */
  owner: Server;
  link: string;
  folder: string;
}

export function withShared<T>(repository: string, use: (shared: Shared) => Promise<T>): Promise<T> {
  return withProcesses('Crabrix', 0, (relay) =>
    withFolder(repository, (folder) =>
      withServer([CRABRIX, '--relay', relay, '--allow-folder', folder], async (owner) => {
        const { link } = await owner.call('crabrix_create', { name: 'Bench', folder });
        return use({ owner, link, folder });
      }),
    ),
  );
}
