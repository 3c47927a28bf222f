import {
  type Completion,
  type CompletionSource,
  insertBracket,
  insertCompletionText,
  pickedCompletion,
} from '@codemirror/autocomplete';
import { type Completion as Offered, type SpanEdit, splicesOf } from '@crabrix/runtime/analysis';
import { isBehind } from '../editor/binding.ts';
import { type Analysis, explained } from './analysis.ts';

/** Types edits into the open file, so that they are undone like any typing. */
export function typeEdits(analysis: Analysis, fileId: string, edits: SpanEdit[]): void {
  try {
    const splices = splicesOf(analysis.session.live.peek().project, fileId, edits);
    analysis.view.dispatch({
      changes: splices.map(({ from, to, text }) => ({ from, to, insert: text })),
      userEvent: 'input',
    });
  } catch (error) {
    explained(error);
  }
}

function addImport(analysis: Analysis, offset: number, path: string): void {
  const { session, editor } = analysis;
  const question = analysis.question('import', offset, { path });
  const { fileId } = question.at;
  void session.waiting.attempt(`Import ${path}`, async (signal) => {
    const edits = await analysis.ask(question, signal);
    if (editor.shown.peek()?.fileId === fileId) typeEdits(analysis, fileId, edits);
    else await analysis.client.commit({ edits: [{ fileId, edits }], moves: [], created: [] }, signal).catch(explained);
  });
}

/** `typed` is the length of the word before the cursor. A few completions replace more than that. */
function optionOf(analysis: Analysis, offered: Offered, typed: number, rank: number): Completion {
  const { label, detail, text, cursor = text.length, replaces } = offered;
  return {
    label,
    detail,
    sortText: String(rank).padStart(3, '0'),
    apply(view, completion, wordStart, to) {
      const from = Math.max(0, wordStart - (replaces - typed));
      const isCall = text.slice(cursor - 1) === '()';
      const name = isCall ? text.slice(0, -2) : text;
      view.dispatch({
        ...insertCompletionText(view.state, name, from, to),
        ...(cursor < name.length && { selection: { anchor: from + cursor } }),
        annotations: pickedCompletion.of(completion),
      });
      // As if typed, so that typing the closing bracket steps over it.
      if (isCall) view.dispatch(insertBracket(view.state, '(') ?? view.state.update(view.state.replaceSelection('(')));
      if (offered.import) addImport(analysis, from + (/^[\w#]+/.exec(text)?.[0].length ?? 0), offered.import);
    },
  };
}

/** Gives null, and so leaves it to the file's own words, when rust-analyzer is away or slow. */
export function completionFrom(analysis: Analysis): CompletionSource {
  return async (context) => {
    const word = context.matchBefore(/[\p{L}\p{N}_]*/u) ?? { from: context.pos, text: '' };
    const isAfterPath = /(?<![.\d])\.$|::$/.test(context.state.sliceDoc(Math.max(0, word.from - 2), word.from));
    const isWanted = context.explicit || isAfterPath || /^\D./.test(word.text);
    if (!isWanted || (context.view && isBehind(context.view))) return null;
    const found = await analysis.glance('completions', context.pos);
    if (!found) return null;
    const options = found.items.map((item, rank) => optionOf(analysis, item, word.text.length, rank));
    // Names to import come only once a few letters have been typed.
    const isAll = !found.more && word.text.length >= 3;
    return { from: word.from, options, validFor: (text) => isAll && text.startsWith(word.text) && /^\w+$/.test(text) };
  };
}
