import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import * as Y from 'yjs';
import type { Editor, RepositorySystem } from '../system.ts';

/** A server compresses a whole message before it sends any, so this level joins sooner than zlib's default. */
export const DEFLATE = { perMessageDeflate: { zlibDeflateOptions: { level: 3 } } };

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

export async function serveSockets(accept: (socket: any, request: any) => void, options = {}): Promise<string> {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, ...options }).on('connection', accept);
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Keeps a document in step with the server's. Resolves, once it has arrived, to a function that stops. */
type Provide = (server: string, name: string, doc: Y.Doc) => Promise<() => void>;

/** The clients of a server that holds one Yjs document for each room. A repository is a map of paths to texts. */
export function clientsOf(provide: Provide): Omit<RepositorySystem, 'serve'> {
  async function open(room: string) {
    const doc = new Y.Doc();
    return { doc, close: await provide(...(room.split(' ') as [string, string]), doc) };
  }

  /** A room is made by writing into it. A second client shows that the server has it. */
  async function make(server: string, write: (doc: Y.Doc) => void) {
    const room = `${server} ${crypto.randomUUID()}`;
    const [writer, witness] = [await open(room), await open(room)];
    const arrived = new Promise((resolve) => witness.doc.once('update', resolve));
    writer.doc.transact(() => write(writer.doc));
    await arrived;
    witness.close();
    return { room, ...writer };
  }

  return {
    async create(server, text) {
      const { room, doc, close } = await make(server, (doc) => doc.getText('main.rs').insert(0, text));
      return { room, editor: editorOf(doc, close) };
    },
    async join(room) {
      const { doc, close } = await open(room);
      return editorOf(doc, close);
    },
    async share(server, files) {
      const { room } = await make(server, (doc) => {
        for (const [path, { data }] of Object.entries(files)) {
          doc.getMap('files').set(path, isUtf8(data) ? new Y.Text(Buffer.from(data).toString()) : new Uint8Array(data));
        }
      });
      return room;
    },
    async read(room, path) {
      const { doc, close } = await open(room);
      return { text: String(doc.getMap('files').get(path)), close };
    },
  };
}
