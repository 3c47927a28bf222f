import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';

export { freePort } from './ports.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The built command. `npm test` builds it first. */
export const CLI = join(ROOT, 'dist', 'cli.js');

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}

/** A real MCP client with a server process of its own. `call` gives the structured result, `reply` all of it. */
export async function mcpClient(
  args: string[] = [],
  { node = process.execPath, cli = CLI, env = {}, client = new Client({ name: 'test', version: '1' }) } = {},
) {
  const transport = new StdioClientTransport({ command: node, args: [cli, ...args], env });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const reply = async (tool: string, input: object = {}): Promise<any> =>
    client.callTool({ name: `crabrix_${tool}`, arguments: { ...input } });
  const call = async (tool: string, input?: object): Promise<any> => (await reply(tool, input)).structuredContent;
  return { client, transport, reply, call };
}
