import type { Bytes } from '@crabrix/protocol';
import * as Y from 'yjs';

export function stateOf(doc: Y.Doc): Bytes {
  return Y.encodeStateAsUpdateV2(doc) as Bytes;
}

/** Drops what Yjs is holding back for want of earlier structs, and says whether there was any. */
export function dropUnplaced({ store }: Y.Doc): boolean {
  const unplaced = !!(store.pendingStructs ?? store.pendingDs);
  store.pendingStructs = null;
  store.pendingDs = null;
  return unplaced;
}

/** A new document, with a new client ID. Throws if Yjs cannot read the state. */
export function documentFrom(state: Bytes): Y.Doc {
  const doc = new Y.Doc();
  Y.applyUpdateV2(doc, state);
  dropUnplaced(doc);
  return doc;
}

/** The update that one transaction makes. A state-vector diff would carry every deletion ever made. */
export function capture(doc: Y.Doc, transact: () => void): Bytes | undefined {
  let made: Bytes | undefined;
  const keep = (update: Uint8Array): void => {
    made = update as Bytes;
  };
  doc.on('update', keep);
  try {
    transact();
  } finally {
    doc.off('update', keep);
  }
  return made;
}

/** What `ours` has and `theirs` lacks, deletions included. */
export function lackedBy(theirs: Y.Doc, ours: Y.Doc): Bytes | undefined {
  const trial = documentFrom(stateOf(theirs));
  return capture(trial, () => Y.applyUpdate(trial, Y.encodeStateAsUpdate(ours, Y.encodeStateVector(theirs))));
}
