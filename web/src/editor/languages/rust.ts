import {
  autocompletion,
  type CompletionSource,
  closeBrackets,
  closeCompletion,
  completeAnyWord,
  ifNotIn,
  selectedCompletion,
} from '@codemirror/autocomplete';
import { rustLanguage as plainRust } from '@codemirror/lang-rust';
import { type Extension, Facet, Prec } from '@codemirror/state';
import { type EditorView, keymap } from '@codemirror/view';

const WORDS = {
  keyword: `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move
    mut pub ref return self Self static struct super trait true type unsafe use where while`,
  type: `bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize Arc Box BTreeMap Clone Copy Debug Default
    Err HashMap HashSet Iterator Mutex None Ok Option PartialEq Rc Result Some String Vec VecDeque`,
  function: `assert! assert_eq! assert_ne! dbg! eprintln! format! matches! panic! print! println! todo! unreachable! vec!
    write! writeln!`,
};

const KNOWN = Object.entries(WORDS).flatMap(([type, words]) => words.split(/\s+/).map((label) => ({ label, type })));
const KNOWN_NAMES = new Set(KNOWN.map(({ label }) => label.replace('!', '')));

/** A source that knows the code. The file's own words stand in whenever it gives nothing. */
export const knowingCompletion = Facet.define<CompletionSource>();

const completeRust: CompletionSource = async (context) =>
  (await context.state.facet(knowingCompletion)[0]?.(context)) ?? wordsAndKeywords(context);

const wordsAndKeywords: CompletionSource = async (context) => {
  const typed = context.matchBefore(/\w+/);
  // One letter says too little, and a number is not a word.
  if (!context.explicit && !/^\D\w/.test(typed?.text ?? '')) return null;
  const found = await completeAnyWord(context);
  const own = found?.options.filter(({ label }) => !KNOWN_NAMES.has(label) && !/^\d/.test(label)) ?? [];
  return { from: typed?.from ?? context.pos, options: [...KNOWN, ...own], validFor: /^\w+$/ };
};

/** After a word that is already whole, such as `else`, Enter means a new line. */
function leaveWholeWord(view: EditorView): boolean {
  const { state } = view;
  const { head } = state.selection.main;
  const label = selectedCompletion(state)?.label;
  if (label && state.sliceDoc(Math.max(0, head - label.length), head) === label) closeCompletion(view);
  return false;
}

// The parser reuses only subtrees longer than this. At its default of 1024, a keystroke parses six times as long.
export const rustLanguage = plainRust.configure({ bufferLength: 32 });

export const rustSupport: Extension = [
  rustLanguage,
  // A lone quote is far more often a lifetime than a character.
  rustLanguage.data.of({ closeBrackets: { brackets: ['(', '[', '{', '"'] } }),
  Prec.highest(keymap.of([{ key: 'Enter', run: leaveWholeWord }])),
  closeBrackets(),
  autocompletion({
    override: [ifNotIn(['LineComment', 'BlockComment', 'String', 'RawString'], completeRust)],
    icons: false,
    filterStrict: true,
  }),
];
