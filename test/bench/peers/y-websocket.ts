import { setupWSConnection } from '@y/websocket-server/utils';
import { WebSocket } from 'ws';
import { WebsocketProvider } from 'y-websocket';
import type { RepositorySystem } from '../system.ts';
import { clientsOf, DEFLATE, serveSockets } from './yjs.ts';

export function yWebsocket({ deflate = false }): RepositorySystem {
  return {
    serve: () => serveSockets(setupWSConnection, deflate ? DEFLATE : {}),
    ...clientsOf(async (server, name, doc) => {
      const provider = new WebsocketProvider(server, name, doc, { WebSocketPolyfill: WebSocket, disableBc: true });
      await new Promise((resolve) => provider.once('sync', resolve));
      return () => {
        provider.destroy();
        doc.destroy();
      };
    }),
  };
}
