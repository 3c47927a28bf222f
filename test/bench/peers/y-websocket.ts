import { setupWSConnection } from '@y/websocket-server/utils';
import { WebSocket } from 'ws';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import type { System } from '../system.ts';
import { createByTyping, editorOf, serveSockets } from './yjs.ts';

const join: System['join'] = async (room) => {
  const [server, name] = room.split(' ');
  const doc = new Y.Doc();
  const provider = new WebsocketProvider(server, name, doc, { WebSocketPolyfill: WebSocket, disableBc: true });
  await new Promise((resolve) => provider.once('sync', resolve));
  return editorOf(doc, () => {
    provider.destroy();
    doc.destroy();
  });
};

export const yWebsocket: System = { serve: () => serveSockets(setupWSConnection), create: createByTyping(join), join };
