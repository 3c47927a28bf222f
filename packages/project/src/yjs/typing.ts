import type { Bytes } from '@crabrix/protocol';
import { writeVarUint } from 'lib0/encoding';
import * as Y from 'yjs';

type DeleteSet = Y.Transaction['deleteSet'];

/**
 * A stretch of local transactions, encoded only when it is sent. By then Yjs has joined a run of keys into one
 * struct and dropped what was typed and erased, which merging an update per key would not.
 */
export class Typing {
  /** The first clock of each client ID that typed. Yjs changes a document's ID if a peer uses it. */
  private readonly from = new Map<number, number>();
  private readonly deletions: DeleteSet[] = [];

  constructor(private readonly doc: Y.Doc) {}

  /** Says whether the transaction changed anything. */
  note({ beforeState, afterState, deleteSet }: Y.Transaction): boolean {
    const { clientID } = this.doc;
    const start = beforeState.get(clientID) ?? 0;
    const inserts = (afterState.get(clientID) ?? 0) > start;
    if (inserts && !this.from.has(clientID)) this.from.set(clientID, start);
    if (deleteSet.clients.size > 0) this.deletions.push(deleteSet);
    return inserts || deleteSet.clients.size > 0;
  }

  /** A Yjs v1 update. Yjs's own function for this would add every deletion that the document has ever seen. */
  encode(): Bytes {
    const encoder = new Y.UpdateEncoderV1();
    const write = (...numbers: number[]): void => {
      for (const number of numbers) writeVarUint(encoder.restEncoder, number);
    };
    write(this.from.size);
    for (const [client, clock] of this.from) {
      const all = this.doc.store.clients.get(client) ?? [];
      const structs = all.slice(Y.findIndexSS(all, clock));
      write(structs.length, client, clock);
      for (const struct of structs) struct.write(encoder, Math.max(0, clock - struct.id.clock));
    }
    const ranges = new Map<number, number[]>();
    for (const [client, items] of this.deletions.flatMap(({ clients }) => [...clients])) {
      const known = ranges.get(client) ?? [];
      ranges.set(client, known);
      for (const { clock, len } of items) known.push(clock, len);
    }
    write(ranges.size);
    for (const [client, numbers] of ranges) {
      write(client, numbers.length / 2);
      for (const number of numbers) write(number);
    }
    return encoder.toUint8Array() as Bytes;
  }
}
