import { EditorState, type Extension, Transaction } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { normalizeText, utf8Length } from '@crabrix/project';
import type { LiveDocument } from '@crabrix/room';
import { ySyncAnnotation } from 'y-codemirror.next';
import * as Y from 'yjs';
import { report } from '../ui/toasts.tsx';

/** Lets typed and pasted text into the document only in its normal form and within the room's limits. */
export function guard(live: LiveDocument, fileId: string): Extension {
  const filter = EditorState.transactionFilter.of((transaction) => {
    if (!transaction.docChanged || transaction.annotation(ySyncAnnotation)) return transaction;
    const before = transaction.startState;
    if (before.readOnly) return [];
    const specs: { from: number; to: number; insert: string }[] = [];
    let altered = false;
    let growth = 0;
    try {
      transaction.changes.iterChanges((from, to, _from, _to, inserted) => {
        const { text, normalized } = normalizeText(inserted.toString());
        specs.push({ from, to, insert: text });
        altered ||= normalized;
        growth += utf8Length(text) - utf8Length(before.sliceDoc(from, to));
      });
      live.check(fileId, growth);
    } catch (error) {
      report(error);
      return [];
    }
    if (!altered) return transaction;
    const changes = before.changes(specs);
    return {
      changes,
      selection: { anchor: changes.mapPos(specs.at(-1)?.to ?? 0, 1) },
      userEvent: transaction.annotation(Transaction.userEvent),
      scrollIntoView: true,
    };
  });
  // A dropped file is added to the project, not pasted into this one.
  const files = EditorView.domEventHandlers({ drop: ({ dataTransfer }) => !!dataTransfer?.files.length });
  return [filter, files];
}

type Step = Y.UndoManager['undoStack'][number];

function lengthOf({ clients }: Step['deletions']): number {
  return [...clients.values()].flat().reduce((sum, { len }) => sum + len, 0);
}

/** Undo writes to the shared text directly, so it needs its own look at the limits. It counts a byte a character. */
export class GuardedUndo extends Y.UndoManager {
  constructor(
    private readonly live: LiveDocument,
    private readonly fileId: string,
    text: Y.Text,
  ) {
    // The binding adds itself as the only origin that is undone.
    super(text, { trackedOrigins: new Set() });
  }

  override undo(): Step | null {
    return this.fits(this.undoStack.at(-1)) ? super.undo() : null;
  }

  override redo(): Step | null {
    return this.fits(this.redoStack.at(-1)) ? super.redo() : null;
  }

  private fits(step: Step | undefined): boolean {
    try {
      if (step) this.live.check(this.fileId, lengthOf(step.deletions) - lengthOf(step.insertions));
      return true;
    } catch (error) {
      report(error);
      return false;
    }
  }
}
