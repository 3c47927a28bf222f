import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import type * as Y from 'yjs';
import type { Editor, System } from '../system.ts';

export function editorOf(doc: Y.Doc, close: () => void): Editor {
  const shared = doc.getText('main.rs');
  return {
    type: (offset, deleteCount, text) =>
      doc.transact(() => {
        shared.delete(offset, deleteCount);
        shared.insert(offset, text);
      }),
    text: () => shared.toString(),
    length: () => shared.length,
    onChange: (listener) => shared.observe((_event, { local }) => local || listener()),
    close,
  };
}

export async function serveSockets(accept: (socket: any, request: any) => void): Promise<string> {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', accept);
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** For servers where a room is made by typing into it. A second client shows that the server has the text. */
export function createByTyping(join: System['join']): System['create'] {
  return async (server, text) => {
    const room = `${server} ${crypto.randomUUID()}`;
    const [editor, witness] = [await join(room), await join(room)];
    const arrived = new Promise<void>((resolve) => witness.onChange(resolve));
    editor.type(0, 0, text);
    await arrived;
    witness.close();
    return { room, editor };
  };
}
