import { Console } from 'node:console';
import { pipeline } from 'node:stream';
import { INVALID_REQUEST } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createMcpServer } from './connection.ts';
import { lineLimit } from './line-limit.ts';
import { MAX_MESSAGE_BYTES, type McpOptions } from './options.ts';

const TOO_LONG =
  'A message holds at most 10 MiB, so nothing was done. Next: Send fewer files in each call, or give crabrix_create a folder.';

/** Serves MCP on this process's stdio until the host goes away, then leaves the room so that the process exits. */
export async function serveStdio(options: McpOptions): Promise<void> {
  // Stdout carries MCP only, whatever a dependency logs.
  globalThis.console = new Console(process.stderr);
  const server = createMcpServer(options);
  const stop = (): void => void server.close();
  process.once('SIGTERM', stop).once('SIGINT', stop);
  // The SDK's own limit would end the connection.
  const input = lineLimit(MAX_MESSAGE_BYTES, (id) => {
    console.error(TOO_LONG);
    if (id !== undefined)
      transport.send({ jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message: TOO_LONG } }).catch(() => {});
  });
  pipeline(process.stdin, input, () => {});
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: Number.POSITIVE_INFINITY });
  transport.onclose = () => process.stdin.destroy();
  // The parser's own message would quote the line, which may hold a link.
  transport.onerror = (error) => console.error(error instanceof SyntaxError ? 'A line is not JSON.' : error.message);
  await server.connect(transport);
}
