import { ChangeSet, EditorSelection, type EditorState, type Extension } from '@codemirror/state';
import { type EditorView, ViewPlugin, type ViewUpdate } from '@codemirror/view';
import { type YSyncConfig, yCollab, ySync, ySyncAnnotation, ySyncFacet } from 'y-codemirror.next';
import type * as Y from 'yjs';
import { movedTo } from './moved.ts';
import { lastTyped, strayKeys } from './strays.ts';

export const COMPOSITION_POLL_MS = 50;
/** Some keyboards keep a composition open for as long as the cursor is in a word. */
const IDLE_COMPOSITION_MS = 10_000;

/** A cursor stays in its line when a peer puts whole lines just before it. Undefined where the usual mapping does. */
function belowNewLines({ main, ranges }: EditorSelection, changes: ChangeSet): EditorSelection | undefined {
  let moved: EditorSelection | undefined;
  changes.iterChanges((from, to, _start, end, inserted) => {
    const isAtCursor = ranges.length === 1 && main.empty && from === main.head && to === from;
    if (isAtCursor && inserted.line(1).length > 0 && inserted.line(inserted.lines).length === 0) {
      moved = EditorSelection.single(end);
    }
  });
  return moved;
}

/** A selection goes along when a peer moves its lines. */
function inMovedLines({ doc, selection }: EditorState, changes: ChangeSet): EditorSelection | undefined {
  const [anchor, head] = [selection.main.anchor, selection.main.head].map((offset) => movedTo(doc, changes, offset));
  if (anchor === undefined || head === undefined) return undefined;
  return selection.map(changes).replaceRange(EditorSelection.range(anchor, head));
}

/**
 * Keeps the editor and the shared text equal. Redrawing a line makes the browser abandon a composition in it, so
 * peers' changes to that line wait until the composition ends, while the composed text goes out as usual.
 */
class Binding {
  /** From the editor's text to the shared text, while the editor is behind. */
  waiting: ChangeSet | undefined;
  private typedAt = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly config: YSyncConfig;

  constructor(private readonly view: EditorView) {
    this.config = view.state.facet(ySyncFacet);
    this.config.ytext.observe(this.received);
  }

  update({ transactions }: ViewUpdate): void {
    for (const transaction of transactions) {
      if (!transaction.docChanged || transaction.annotation(ySyncAnnotation)) continue;
      const { changes } = transaction;
      const shared = this.waiting ? changes.map(this.waiting) : changes;
      this.waiting = this.waiting?.map(changes, true);
      this.typedAt = performance.now();
      const text: Y.Text = this.config.ytext;
      const write = (): void =>
        shared.iterChanges((from, to, at, _end, inserted) => {
          text.delete(at, to - from);
          text.insert(at, inserted.toString());
        });
      text.doc?.transact(write, this.config);
    }
  }

  destroy(): void {
    clearTimeout(this.timer);
    this.config.ytext.unobserve(this.received);
  }

  catchUp(): void {
    const changes = this.waiting;
    this.waiting = undefined;
    if (!changes) return;
    const { state } = this.view;
    const selection = inMovedLines(state, changes) ?? belowNewLines(state.selection, changes);
    const strays = strayKeys(state, changes);
    this.view.dispatch({ changes, selection, annotations: ySyncAnnotation.of(this.config) });
    if (strays) this.view.dispatch(strays);
  }

  private readonly received = (event: Y.YTextEvent, { origin }: Y.Transaction): void => {
    if (origin === this.config) return;
    let at = 0;
    const specs = event.delta.flatMap(({ retain, insert = '', delete: deleted = 0 }) => {
      const from = at;
      at += retain ?? deleted;
      // Nothing of ours embeds an object, but one would take up a position.
      return retain ? [] : { from, to: at, insert: typeof insert === 'string' ? insert : '\uFFFD' };
    });
    const changes = ChangeSet.of(specs, this.waiting?.newLength ?? this.view.state.doc.length, '\n');
    this.waiting = this.waiting?.compose(changes) ?? changes;
    this.catchUpWhenSafe();
  };

  private catchUpWhenSafe(): void {
    clearTimeout(this.timer);
    const { state, composing } = this.view;
    const isComposing = composing && performance.now() - this.typedAt < IDLE_COMPOSITION_MS;
    const line = isComposing && state.doc.lineAt(state.selection.main.head);
    if (line && this.waiting?.touchesRange(line.from, line.to)) {
      this.timer = setTimeout(() => this.catchUpWhenSafe(), COMPOSITION_POLL_MS);
    } else this.catchUp();
  }
}

const plugin = ViewPlugin.fromClass(Binding);

/** The library's undo, around this file's own synchronisation. */
export function binding(text: Y.Text, undoManager: Y.UndoManager): Extension {
  return (yCollab(text, null, { undoManager }) as Extension[]).map((part) =>
    part === ySync ? [plugin, lastTyped] : part,
  );
}

/** Call it before using offsets of the shared text in the editor. */
export function catchUp(view: EditorView): void {
  view.plugin(plugin)?.catchUp();
}

export function isBehind(view: EditorView): boolean {
  return !!view.plugin(plugin)?.waiting;
}
