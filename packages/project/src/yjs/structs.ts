import * as Y from 'yjs';

export function parentOf(type: object): object | undefined {
  return (type as Y.AbstractType<unknown>)._item?.parent ?? undefined;
}

export function keyOf(type: object): string | null | undefined {
  return (type as Y.AbstractType<unknown>)._item?.parentSub;
}

/** Whether a map has had a key and lost it, as opposed to never having heard of it. */
export function wasDeleted(map: Y.Map<unknown>, key: string): boolean {
  return map._map.get(key)?.deleted === true;
}

/** Deleted keys included, which spares the walk that `size` makes. */
export function keyCount(map: Y.Map<unknown>): number {
  return map._map.size;
}

/** How much a document holds of one client's writing. */
export function clockOf(doc: Y.Doc, client: number): number {
  return Y.getState(doc.store, client);
}

export function clientsOf(doc: Y.Doc): number[] {
  return [...doc.store.clients.keys()];
}

/** The measure of a document's history: what is deleted still leaves its structs. */
export function structCount({ store }: Y.Doc): number {
  let count = 0;
  for (const structs of store.clients.values()) count += structs.length;
  return count;
}

/** The UTF-16 units in all of a document's texts. */
export function textLength({ store }: Y.Doc): number {
  let length = 0;
  for (const structs of store.clients.values()) {
    for (const struct of structs) {
      if (struct instanceof Y.Item && struct.content instanceof Y.ContentString) length += struct.length;
    }
  }
  return length;
}

/** Visits the items that a transaction inserted or deleted. */
export function forEachChangedItem(transaction: Y.Transaction, visit: (item: Y.Item) => void): void {
  const visitRange = (client: number, from: number, to: number): void => {
    if (from >= to) return;
    const structs = transaction.doc.store.clients.get(client) ?? [];
    for (let at = Y.findIndexSS(structs, from); (structs[at]?.id.clock ?? to) < to; at++) {
      const struct = structs[at];
      if (struct instanceof Y.Item) visit(struct);
    }
  };
  for (const [client, to] of transaction.afterState) visitRange(client, transaction.beforeState.get(client) ?? 0, to);
  for (const [client, ranges] of transaction.deleteSet.clients) {
    for (const { clock, len } of ranges) visitRange(client, clock, clock + len);
  }
}
