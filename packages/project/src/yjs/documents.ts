import type { Bytes } from '@crabrix/protocol';
import * as Y from 'yjs';
import { SnapshotDecoder, updateDecoder } from './decoders.ts';
import { checkPlacement } from './placement.ts';

/** A Yjs update, and the text that it leaves out if one travels apart from it. */
export interface DocumentUpdate {
  update: Bytes;
  omitted?: string;
}

export function stateOf(doc: Y.Doc): Bytes {
  return Y.encodeStateAsUpdateV2(doc) as Bytes;
}

/** Drops what Yjs is holding back for want of earlier structs, and says whether there was any. */
function dropUnplaced({ store }: Y.Doc): boolean {
  const unplaced = !!(store.pendingStructs ?? store.pendingDs);
  store.pendingStructs = null;
  store.pendingDs = null;
  return unplaced;
}

/** A new document, with a new client ID, from a state that has been checked. */
export function copyFrom(state: Bytes): Y.Doc {
  const doc = new Y.Doc();
  Y.applyUpdateV2(doc, state);
  return doc;
}

/** A peer's snapshot as a document. Throws unless all of the state can be read and placed. */
export function documentFrom(state: Bytes): Y.Doc {
  const doc = new Y.Doc();
  Y.applyUpdateV2(doc, state, undefined, SnapshotDecoder);
  if (dropUnplaced(doc)) throw new RangeError('The state has holes.');
  return doc;
}

/** Applies a peer's update, and says whether all of it found a place. After a throw the document is spoilt. */
export function applyChecked(doc: Y.Doc, { update, omitted }: DocumentUpdate): boolean {
  doc.once('beforeObserverCalls', checkPlacement);
  Y.applyUpdateV2(doc, update, undefined, updateDecoder(omitted));
  return !dropUnplaced(doc);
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
  const ahead = Y.encodeStateAsUpdate(ours, Y.encodeStateVector(theirs)) as Bytes;
  if (Y.snapshotContainsUpdate(Y.snapshot(theirs), ahead)) return undefined;
  // Through a copy, which leaves out the deletions that they already have.
  const trial = copyFrom(stateOf(theirs));
  try {
    return capture(trial, () => applyChecked(trial, { update: ahead }));
  } catch {
    // Their state came from a forged snapshot, and nobody would accept ours on top of it.
    return undefined;
  }
}

/** The part of an update that `doc` lacks. */
export function newTo(doc: Y.Doc, update: Bytes): Bytes | undefined {
  if (Y.snapshotContainsUpdate(Y.snapshot(doc), update)) return undefined;
  return Y.diffUpdate(update, Y.encodeStateVector(doc)) as Bytes;
}

export function isReadable(update: Bytes): boolean {
  try {
    return !!Y.decodeUpdate(update);
  } catch {
    return false;
  }
}
