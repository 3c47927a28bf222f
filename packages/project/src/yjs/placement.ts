import * as Y from 'yjs';

/** Past this many items between two neighbours, numbering the whole list once is cheaper than walking. */
const SHORT_WALK = 64;

type Neighbour = Y.Item | null;

/**
 * Throws if a transaction added an item that no Yjs client could have written. An item names the two that were
 * next to each other where it went in. Yjs takes any two, and then puts it in one place when it comes as an update
 * and in another when it comes in a snapshot, so newcomers would read a different text.
 */
export function checkPlacement({ doc: { store }, beforeState, afterState }: Y.Transaction): void {
  const positions = new Map<Y.Item, number>();
  const itemAt = (id: Y.ID | null): Neighbour => id && Y.getItem(store, id);

  /** A test for lying between two items of one list, if they are in that order. */
  const span = (list: Y.AbstractType<unknown>, left: Neighbour, right: Neighbour) => {
    const passed: Neighbour[] = [];
    let at = left ? left.right : list._start;
    for (; at && at !== right && passed.length < SHORT_WALK; at = at.right) passed.push(at);
    if (at === right) return (item: Neighbour): boolean => passed.includes(item);
    if (!at) return undefined;
    if (!positions.has(at)) for (at = list._start; at; at = at.right) positions.set(at, positions.size);
    const position = (item: Neighbour, absent: number): number => (item && positions.get(item)) ?? absent;
    const [from, to] = [position(left, -1), position(right, Number.POSITIVE_INFINITY)];
    return (item: Neighbour): boolean => position(item, -1) > from && position(item, -1) < to;
  };

  const isPlaced = (item: Y.Item): boolean => {
    const [left, right] = [itemAt(item.origin), itemAt(item.rightOrigin)];
    const isSibling = (other: Neighbour): boolean =>
      other === null || (other?.parent === item.parent && other.parentSub === item.parentSub);
    if (!isSibling(left) || !isSibling(right)) return false;
    if (item.parentSub !== null) return !right && (item.length === 1 || item.content instanceof Y.ContentDeleted);
    if (item.left === left && item.right === right) return true;
    const isBetween = span(item.parent as Y.AbstractType<unknown>, left, right);
    // Its author knew the neighbours' own neighbours, so those cannot have been in between.
    return (
      !!isBetween?.(item) && !isBetween(itemAt(left?.rightOrigin ?? null)) && !isBetween(itemAt(right?.origin ?? null))
    );
  };

  for (const [client, end] of afterState) {
    const start = beforeState.get(client) ?? 0;
    if (start === end) continue;
    const structs = store.clients.get(client) ?? [];
    const isWrong = (struct: Y.Item | Y.GC): boolean => struct instanceof Y.Item && !isPlaced(struct);
    if (!Number.isSafeInteger(end * 2) || structs.slice(Y.findIndexSS(structs, start)).some(isWrong)) {
      throw new RangeError('The update puts an item where none can be.');
    }
  }
}
