import { createRequire } from 'node:module';
import { WebSocket } from 'ws';
import * as Y from 'yjs';
import type { Editor, System } from '../system.ts';
import { editorOf, serveSockets } from './yjs.ts';

// The ES build of libsodium-wrappers imports a file that its package lacks, so all of these load as CommonJS.
const load = createRequire(import.meta.url);
const sodium = load('libsodium-wrappers');
await sodium.ready;

const REMOTE = 'remote';
const KEY = new Uint8Array(32).fill(7);
/** Twice as many as Crabrix lets gather, which spares its server. */
const UPDATES_PER_SNAPSHOT = 256;

/** secsync leaves storage to the application. This one is a map, with every access allowed. */
function serve(): Promise<string> {
  const documents = new Map<string, { snapshot?: any; updates: any[] }>();
  const find = (id: string) => documents.get(id) ?? documents.set(id, { updates: [] }).get(id)!;
  return serveSockets(
    load('secsync-server').createWebSocketConnection({
      getDocument: async ({ documentId }: any) => ({ ...find(documentId), snapshotProofChain: [] }),
      async createSnapshot({ snapshot: { additionalServerData, ...snapshot } }: any) {
        documents.set(snapshot.publicData.docId, { snapshot, updates: [] });
        return snapshot;
      },
      async createUpdate({ update }: any) {
        find(update.publicData.docId).updates.push(update);
        return update;
      },
      hasAccess: async () => true,
      hasBroadcastAccess: async ({ websocketSessionKeys }: any) => websocketSessionKeys.map(() => true),
    }),
  );
}

async function open(room: string, text?: string): Promise<Editor> {
  Object.assign(globalThis, { WebSocket });
  const { createSyncMachine, deserializeUint8ArrayUpdates, serializeUint8ArrayUpdates } = load('secsync');
  const { createActor, waitFor } = load('xstate');
  const [websocketEndpoint, documentId] = room.split(' ');
  const doc = new Y.Doc();
  const apply = (update: Uint8Array) => Y.applyUpdateV2(doc, update, REMOTE);
  const { promise: saved, resolve: onSaved } = Promise.withResolvers<void>();
  const actor = createActor(createSyncMachine(), {
    input: {
      documentId,
      websocketEndpoint,
      websocketSessionKey: 'bench',
      sodium,
      signatureKeyPair: sodium.crypto_sign_keypair(),
      getSnapshotKey: () => KEY,
      getNewSnapshotData: () => ({ data: Y.encodeStateAsUpdateV2(doc), key: KEY, publicData: {} }),
      shouldSendSnapshot: ({ snapshotUpdatesCount }: any) => snapshotUpdatesCount > UPDATES_PER_SNAPSHOT,
      isValidClient: () => true,
      applySnapshot: apply,
      applyChanges: (updates: Uint8Array[]) => updates.forEach(apply),
      applyEphemeralMessage() {},
      serializeChanges: (updates: Uint8Array[]) => serializeUint8ArrayUpdates(updates, sodium),
      deserializeChanges: (serialized: string) => deserializeUint8ArrayUpdates(serialized, sodium),
      onPendingChangesUpdated: (changes: unknown[]) => changes.length === 0 && onSaved(),
    },
  }).start();
  doc.on('updateV2', (update, origin) => origin === REMOTE || actor.send({ type: 'ADD_CHANGES', data: [update] }));
  await waitFor(actor, ({ context }: any) => context._documentDecryptionState === 'complete');
  const editor = editorOf(doc, () => actor.stop());
  if (text) {
    editor.type(0, 0, text);
    await saved;
  }
  return editor;
}

export const secsync: System = {
  serve,
  async create(server, text) {
    const room = `${server} ${crypto.randomUUID()}`;
    return { room, editor: await open(room, text) };
  },
  join: (room) => open(room),
};
