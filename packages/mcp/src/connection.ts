import type { Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { McpOptions } from './options.ts';
import { Participant } from './participant.ts';
import { serverFor } from './server.ts';

/** What a host needs of a server, stated here so that users need no types of the MCP SDK. */
export interface McpServer {
  /** Takes any transport of the MCP TypeScript SDK, version 1 or 2. */
  connect(transport: object): Promise<void>;
  /** Leaves the room and closes the transport. */
  close(): Promise<void>;
}

export function createMcpServer(options: McpOptions = {}): McpServer {
  const participant = new Participant(options, 'one');
  let connection: { close(): Promise<void> } | undefined;
  return {
    async connect(given) {
      if (connection) throw new Error('This server has a transport already. Make a server for each.');
      const transport = given as Transport;
      let started: Promise<void> | undefined;
      // `serveStdio` tells the revisions apart on any transport, but drops its listeners and hides a failed start.
      const wire: Transport = {
        start: () => (started = transport.start()),
        send: (message, sending) => transport.send(message, sending),
        close: () => transport.close(),
        setProtocolVersion: (version) => transport.setProtocolVersion?.(version),
      };
      const { onmessage, onerror, onclose } = transport;
      transport.onmessage = (message, extra) => {
        onmessage?.(message, extra);
        wire.onmessage?.(message, extra);
      };
      transport.onerror = (error) => {
        onerror?.(error);
        wire.onerror?.(error);
      };
      transport.onclose = () => {
        onclose?.();
        wire.onclose?.();
        void participant.close();
      };
      connection = serveStdio((context) => serverFor(participant, context), { transport: wire });
      await started;
    },
    async close() {
      await connection?.close();
      await participant.close();
    },
  };
}
