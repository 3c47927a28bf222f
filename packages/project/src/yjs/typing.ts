import type { Bytes } from '@crabrix/protocol';
import * as Y from 'yjs';
import { type Deletions, encodeUpdate, noteDeletion } from './update-writer.ts';

/**
 * A stretch of local transactions, encoded only when it is sent. By then Yjs has joined a run of keys into one
 * struct and dropped what was typed and erased, which merging an update per key would not.
 */
export class Typing {
  /** The first clock of each client ID that typed. Yjs changes a document's ID if a peer uses it. */
  private readonly from = new Map<number, number>();
  private readonly deletions: Deletions = new Map();

  constructor(private readonly doc: Y.Doc) {}

  /** Says whether the transaction changed anything. */
  note({ beforeState, afterState, deleteSet }: Y.Transaction): boolean {
    const { clientID } = this.doc;
    const start = beforeState.get(clientID) ?? 0;
    const inserts = (afterState.get(clientID) ?? 0) > start;
    if (inserts && !this.from.has(clientID)) this.from.set(clientID, start);
    for (const [client, ranges] of deleteSet.clients) {
      for (const { clock, len } of ranges) noteDeletion(this.deletions, client, clock, len);
    }
    return inserts || deleteSet.clients.size > 0;
  }

  /** A Yjs v1 update. Yjs's own function for this would add every deletion that the document has ever seen. */
  encode(): Bytes {
    const sections = [...this.from].map(([client, clock]) => {
      const all = this.doc.store.clients.get(client) ?? [];
      return [client, { clock, structs: all.slice(Y.findIndexSS(all, clock)) }] as const;
    });
    return encodeUpdate(new Map(sections), this.deletions);
  }
}
