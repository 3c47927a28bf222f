import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as v2 from '@modelcontextprotocol/client';
import * as v2Stdio from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { environment } from '../support/commands.ts';
import { CLI, scratchFolder } from '../support/processes.ts';

export const CURRENT = '2026-07-28';

export interface HostKind {
  sdk: 1 | 2;
  over: 'stdio' | 'http';
}

export interface HostSetup {
  args?: string[];
  env?: Record<string, string>;
  /** Stands for the person. Without it the host cannot show forms. */
  answer?(question: any): any;
}

export const HOSTS: HostKind[] = [
  { sdk: 1, over: 'stdio' },
  { sdk: 1, over: 'http' },
  { sdk: 2, over: 'stdio' },
  { sdk: 2, over: 'http' },
];

export async function httpServer({ args = [], env }: HostSetup = {}) {
  const tokenFile = join(scratchFolder(), 'token');
  const flags = ['mcp', '--http', '--port', '0', '--token-file', tokenFile, ...args];
  const child = spawn(process.execPath, [CLI, ...flags], {
    env: environment(env),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [url]: string[] = await once(createInterface(child.stdout), 'line');
  const token = readFileSync(tokenFile, 'utf8').trim();
  return { child, url: url!, tokenFile, token, headers: { authorization: `Bearer ${token}` } };
}

/** An official client: version 1 with its own handshake, or version 2 held to the current revision. */
export async function host({ sdk, over }: HostKind, setup: HostSetup = {}, server?: { url: string; headers: any }) {
  const { args = [], env, answer } = setup;
  const [info, capabilities] = [{ name: 'test', version: '1' }, answer ? { elicitation: {} } : {}];
  const http = over === 'http' ? (server ?? (await httpServer(setup))) : undefined;
  const [Http, Stdio] =
    sdk === 1
      ? [StreamableHTTPClientTransport, StdioClientTransport]
      : [v2.StreamableHTTPClientTransport, v2Stdio.StdioClientTransport];
  const client: any =
    sdk === 1
      ? new Client(info, { capabilities })
      : new v2.Client(info, { capabilities, versionNegotiation: { mode: { pin: CURRENT } } });
  if (answer) client.setRequestHandler(sdk === 1 ? ElicitRequestSchema : 'elicitation/create', (q) => answer(q.params));
  await client.connect(
    http
      ? new Http(new URL(http.url), { requestInit: { headers: http.headers } })
      : new Stdio({ command: process.execPath, args: [CLI, ...args], env }),
  );
  onTestFinished(() => client.close());
  const call = async (tool: string, input: object = {}) =>
    (await client.callTool({ name: `crabrix_${tool}`, arguments: input })).structuredContent;
  return { client, call };
}
