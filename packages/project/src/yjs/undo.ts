import * as Y from 'yjs';
import { type Growth, growthOf } from '../text/text.ts';

type Step = Y.UndoManager['undoStack'][number];
type Ranges = Step['insertions'];

/** A stretch of one client's typing, named as Yjs names it. */
interface Run {
  client: number;
  clock: number;
  len: number;
}

function runsOf({ clients }: Ranges): Run[] {
  return [...clients].flatMap(([client, ranges]) => ranges.map(({ clock, len }) => ({ client, clock, len })));
}

/** The items that hold a run, each with its share of the run's text. */
function* piecesOf({ store }: Y.Doc, { client, clock, len }: Run): Generator<{ item: Y.Item; text: string }> {
  const structs = store.clients.get(client) ?? [];
  for (let index = Y.findIndexSS(structs, clock); index < structs.length; index++) {
    const item = structs[index];
    if (!item || item.id.clock >= clock + len) return;
    if (!(item instanceof Y.Item && item.content instanceof Y.ContentString)) continue;
    yield { item, text: item.content.str.slice(Math.max(0, clock - item.id.clock), clock + len - item.id.clock) };
  }
}

/** Undo of one's own edits to one shared text. */
export class OwnUndo extends Y.UndoManager {
  /** `mayGrow` is asked before each step, since undo writes to the shared text without passing through the editor. */
  constructor(
    private readonly text: Y.Text,
    private readonly mayGrow: (growth: Growth) => boolean,
  ) {
    // The binding adds itself as the only origin that is undone.
    super(text, { trackedOrigins: new Set() });
    text.observe((_event, transaction) => transaction.local || this.followPeer(transaction));
  }

  override undo(): Step | null {
    return this.takeStep(this.undoStack, () => super.undo());
  }

  override redo(): Step | null {
    return this.takeStep(this.redoStack, () => super.redo());
  }

  /** Yjs goes on to the next step when one changes nothing, so it is shown one at a time. */
  private takeStep(stack: Step[], take: () => Step | null): Step | null {
    for (let step = stack.at(-1); step && this.mayGrow(this.growthBy(step)); step = stack.at(-1)) {
      const earlier = stack.splice(0, stack.length - 1);
      const taken = take();
      stack.unshift(...earlier);
      if (taken) return taken;
    }
    return null;
  }

  private growthBy({ deletions, insertions }: Step): Growth {
    const textOf = (ranges: Ranges, counts: (item: Y.Item) => boolean): string =>
      runsOf(ranges)
        .flatMap((run) => [...piecesOf(this.doc, run)])
        .map(({ item, text }) => (counts(item) ? text : ''))
        .join('');
    const restored = textOf(deletions, ({ id }) => !Y.isDeleted(insertions, id));
    const removed = textOf(insertions, ({ deleted }) => !deleted);
    return growthOf(restored, removed);
  }

  /** A peer's undo brings deleted text back as a copy, just before the original. A copy of one's own stays one's own. */
  private followPeer({ deleteSet, beforeState, afterState }: Y.Transaction): void {
    // The clients whose text a step may take back: this one, and those that made copies.
    const authors = new Set(this.undoStack.flatMap(({ insertions }) => [...insertions.clients.keys()]));
    if (authors.size === 0) return;
    const itemsOf = (run: Run) => [...piecesOf(this.doc, run)].filter(({ item }) => item.parent === this.text);
    // Kept from the garbage collector, to recognise a copy by.
    const deleted = runsOf(deleteSet).filter(({ client }) => authors.has(client));
    for (const { item } of deleted.flatMap(itemsOf)) item.keep = true;
    for (const [client, end] of afterState) {
      const clock = beforeState.get(client) ?? 0;
      if (end > clock)
        for (const { item, text } of itemsOf({ client, clock, len: end - clock })) this.adopt(item, text);
    }
  }

  private adopt({ id, rightOrigin }: Y.Item, text: string): void {
    if (!rightOrigin) return;
    const original = [...piecesOf(this.doc, { ...rightOrigin, len: text.length })];
    const deleted = original.map((piece) => (piece.item.deleted ? piece.text : '')).join('');
    if (deleted !== text) return;
    for (const step of this.undoStack) {
      const copies = (step.insertions.clients.get(rightOrigin.client) ?? []).flatMap(({ clock, len }) => {
        const [from, to] = [
          Math.max(0, clock - rightOrigin.clock),
          Math.min(text.length, clock + len - rightOrigin.clock),
        ];
        return from < to ? { clock: id.clock + from, len: to - from } : [];
      });
      if (copies.length === 0) continue;
      step.insertions = Y.mergeDeleteSets([step.insertions, { clients: new Map([[id.client, copies]]) }]);
    }
  }
}
