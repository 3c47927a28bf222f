import { VERSION } from '@crabrix/protocol/version';
import type { Crabrix, CrabrixOptions } from '@crabrix/sdk';
import { callTool, inputSchema, TOOLS, UNTRUSTED_NOTICE } from '@crabrix/tools';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { ErrorCode, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';
import { elicitor } from './elicitation.ts';

const INSTRUCTIONS = `Crabrix is a temporary, encrypted Rust workspace that you share live with people and other agents.
Start with crabrix_connect if you were given a link, else crabrix_create. Read, then edit with crabrix_apply_changes, passing the revision of your last read or edit, and merge: true.
To talk, send a message with crabrix_apply_changes. To hear back, call crabrix_status with since and waitMs; do not poll.
To check, run, test or debug: crabrix_runtime_clients, crabrix_runtime_request once, then crabrix_runtime_start with the revision of each edit.
A link is a secret: give it only to those whom the user chose. Rooms expire, so take a crabrix_snapshot of work to keep.
${UNTRUSTED_NOTICE}`;

/** The part of the MCP SDK's `Server` that a host needs, stated here so that users need no types of that SDK. */
export interface McpServer {
  /** Takes any transport of `@modelcontextprotocol/sdk`. */
  connect(transport: object): Promise<void>;
  /** Leaves the room and closes the transport. */
  close(): Promise<void>;
}

export function createMcpServer(options: CrabrixOptions = {}): McpServer {
  const server = new Server(
    { name: 'crabrix', version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  // Loaded at the first call, so that starting and listing tools stay quick.
  let client: Promise<Crabrix> | undefined;

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: TOOLS.map(({ name, description, input, annotations }) => ({
      name,
      description,
      inputSchema: inputSchema(input),
      annotations,
    })),
  }));

  // The SDK's own handler for calls would answer `arguments: null`, which some hosts send, with an internal error.
  server.fallbackRequestHandler = async ({ method, params }, { signal }) => {
    if (method !== 'tools/call') throw new McpError(ErrorCode.MethodNotFound, 'Method not found');
    client ??= import('@crabrix/sdk').then(({ Crabrix }) => new Crabrix({ approveRun: elicitor(server), ...options }));
    const { isError, structuredContent, text } = await callTool(await client, String(params?.name), params?.arguments, {
      signal,
    });
    return { content: [{ type: 'text', text: text() }], structuredContent, ...(isError && { isError }) };
  };

  server.onclose = () => void client?.then((crabrix) => crabrix.close());
  return server;
}
