import { Console } from 'node:console';
import type { CrabrixOptions } from '@crabrix/sdk';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createMcpServer } from './server.ts';

/** Serves MCP on this process's stdio until the host goes away, then leaves the room so that the process exits. */
export async function serveStdio(options: CrabrixOptions): Promise<void> {
  // Stdout carries MCP only, whatever a dependency logs.
  globalThis.console = new Console(process.stderr);
  const server = createMcpServer(options);
  const stop = (): void => void server.close().then(() => process.stdin.destroy());
  process.stdin.once('end', stop);
  process.stdout.on('error', stop);
  process.once('SIGTERM', stop).once('SIGINT', stop);
  const transport = new StdioServerTransport();
  // The parser's own message would quote the line, which may hold a link.
  transport.onerror = (error) => console.error(error instanceof SyntaxError ? 'A line is not JSON.' : error.message);
  await server.connect(transport);
}
