import { acceptCompletion, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput, indentUnit } from '@codemirror/language';
import { EditorState, type Extension } from '@codemirror/state';
import {
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from '@codemirror/view';
import { highlighting } from './languages/highlighting.ts';
import { moveLinesKeymap } from './move-lines.ts';

const SEARCH_WORDS = ['Next', 'Previous', 'All', 'Match case', 'Regexp', 'By word', 'Replace', 'Replace all'];

/** What every file gets, whatever its language. */
export const basics: Extension = [
  // Any other line end from a peer stays a character, so that offsets here are offsets in the shared text.
  EditorState.lineSeparator.of('\n'),
  EditorState.allowMultipleSelections.of(true),
  // Not with the search, which loads later: a change of phrases makes CodeMirror rebuild the view and its plugins.
  EditorState.phrases.of(Object.fromEntries(SEARCH_WORDS.map((word) => [word.toLowerCase(), word]))),
  indentUnit.of('    '),
  lineNumbers(),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  highlightSpecialChars(),
  indentOnInput(),
  bracketMatching(),
  highlighting,
  // The pane clips what leaves it, so completions open upwards near its end.
  tooltips({ tooltipSpace: ({ scrollDOM }) => scrollDOM.getBoundingClientRect() }),
  keymap.of([
    ...closeBracketsKeymap,
    ...moveLinesKeymap,
    ...defaultKeymap,
    { key: 'Tab', run: acceptCompletion },
    indentWithTab,
  ]),
];
