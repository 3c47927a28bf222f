import { HocuspocusProvider } from '@hocuspocus/provider';
import { Server } from '@hocuspocus/server';
import { WebSocket } from 'ws';
import * as Y from 'yjs';
import type { System } from '../system.ts';
import { createByTyping, editorOf } from './yjs.ts';

export function hocuspocus(flushDelay: number | false): System {
  const join: System['join'] = async (room) => {
    const [url, name] = room.split(' ');
    const document = new Y.Doc();
    const provider = new HocuspocusProvider({ url, name, document, flushDelay, WebSocketPolyfill: WebSocket });
    await new Promise((resolve) => provider.on('synced', resolve));
    return editorOf(document, () => provider.destroy());
  };
  return {
    async serve() {
      const server = new Server({ address: '127.0.0.1', port: 0, quiet: true, stopOnSignals: false });
      await server.listen();
      return `ws://127.0.0.1:${server.address.port}`;
    },
    create: createByTyping(join),
    join,
  };
}
