import { HocuspocusProvider } from '@hocuspocus/provider';
import { Server } from '@hocuspocus/server';
import { WebSocket } from 'ws';
import type { RepositorySystem } from '../system.ts';
import { clientsOf, DEFLATE } from './yjs.ts';

export function hocuspocus({ flushDelay = false as number | false, deflate = false }): RepositorySystem {
  return {
    async serve() {
      const options = { address: '127.0.0.1', port: 0, quiet: true, stopOnSignals: false };
      const server = new Server(options, deflate ? DEFLATE : {});
      await server.listen();
      return `ws://127.0.0.1:${server.address.port}`;
    },
    ...clientsOf(async (url, name, document) => {
      const provider = new HocuspocusProvider({ url, name, document, flushDelay, WebSocketPolyfill: WebSocket });
      await new Promise((resolve) => provider.on('synced', resolve));
      return () => provider.destroy();
    }),
  };
}
