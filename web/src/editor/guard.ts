import { EditorState, type Extension, Transaction } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { type Growth, growthOf, normalizeText } from '@crabrix/project';
import type { LiveDocument } from '@crabrix/room';
import { ySyncAnnotation } from 'y-codemirror.next';
import { report } from '../ui/toasts.tsx';

/** Lets typed and pasted text into the document only in its normal form and within the room's limits. */
export function guard(live: LiveDocument, fileId: string): Extension {
  const filter = EditorState.transactionFilter.of((transaction) => {
    if (!transaction.docChanged || transaction.annotation(ySyncAnnotation)) return transaction;
    const before = transaction.startState;
    if (before.readOnly) return [];
    const specs: { from: number; to: number; insert: string }[] = [];
    let altered = false;
    let [added, removed] = ['', ''];
    try {
      transaction.changes.iterChanges((from, to, _from, _to, inserted) => {
        const { text, normalized } = normalizeText(inserted.toString());
        specs.push({ from, to, insert: text });
        altered ||= normalized;
        added += text;
        removed += before.sliceDoc(from, to);
      });
    } catch (error) {
      report(error);
      return [];
    }
    if (!mayGrow(live, fileId, growthOf(added, removed))) return [];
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

/** Says so if the file may not grow by that much. */
export function mayGrow(live: LiveDocument, fileId: string, growth: Growth): boolean {
  try {
    live.check(fileId, growth);
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}
