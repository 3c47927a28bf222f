import { Console } from 'node:console';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createMcpServer } from './connection.ts';
import type { McpOptions } from './options.ts';

/** Serves MCP on this process's stdio until the host goes away, then leaves the room so that the process exits. */
export async function serveStdio(options: McpOptions): Promise<void> {
  // Stdout carries MCP only, whatever a dependency logs.
  globalThis.console = new Console(process.stderr);
  const server = createMcpServer(options);
  const stop = (): void => void server.close();
  process.once('SIGTERM', stop).once('SIGINT', stop);
  const transport = new StdioServerTransport();
  transport.onclose = () => process.stdin.destroy();
  // The parser's own message would quote the line, which may hold a link.
  transport.onerror = (error) => console.error(error instanceof SyntaxError ? 'A line is not JSON.' : error.message);
  await server.connect(transport);
}
