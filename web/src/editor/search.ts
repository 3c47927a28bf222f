import { highlightSelectionMatches, search, searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import { keymap } from '@codemirror/view';

export { openSearchPanel } from '@codemirror/search';

const WORDS = ['Next', 'Previous', 'All', 'Match case', 'Regexp', 'By word', 'Replace', 'Replace all'];

export const searching: Extension = [
  EditorState.phrases.of(Object.fromEntries(WORDS.map((word) => [word.toLowerCase(), word]))),
  highlightSelectionMatches({ minSelectionLength: 2 }),
  search({ top: true }),
  keymap.of(searchKeymap),
];
