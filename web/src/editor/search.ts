import {
  getSearchQuery,
  highlightSelectionMatches,
  search,
  searchKeymap,
  searchPanelOpen,
  setSearchQuery,
} from '@codemirror/search';
import { type Extension, StateField } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import { yUndoManagerKeymap } from 'y-codemirror.next';

export { openSearchPanel } from '@codemirror/search';

/** Whether a replacement is newer than the last change to the panel's fields, and so is what undo means there. */
const replacedLast = StateField.define<boolean>({
  create: () => false,
  update: (was, transaction) =>
    transaction.isUserEvent('input.replace') || (was && !transaction.effects.some((one) => one.is(setSearchQuery))),
});

const undoInPanel = yUndoManagerKeymap.map(({ key, mac, run }) => ({
  key,
  mac,
  scope: 'search-panel',
  run: (view: EditorView) => view.state.field(replacedLast) && !!run?.(view),
}));

const invalidPattern = EditorView.updateListener.of(({ state, view }) => {
  const panel = searchPanelOpen(state) && view.dom.querySelector('.cm-search');
  if (!panel) return;
  const { search: pattern, valid } = getSearchQuery(state);
  const shown = panel.querySelector('.cm-search-problem');
  if (valid || !pattern) shown?.remove();
  else if (!shown) {
    const textContent = 'This is not a valid regular expression.';
    panel.append(
      Object.assign(document.createElement('p'), { className: 'cm-search-problem', role: 'alert', textContent }),
    );
  }
});

export const searching: Extension = [
  highlightSelectionMatches({ minSelectionLength: 2 }),
  search({ top: true }),
  replacedLast,
  invalidPattern,
  keymap.of([...searchKeymap, ...undoInPanel]),
];
