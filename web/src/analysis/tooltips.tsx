import { highlightingFor } from '@codemirror/language';
import { type EditorState, type Extension, StateEffect, StateField, Transaction } from '@codemirror/state';
import { EditorView, type HoverTooltipSource, hoverTooltip, keymap, showTooltip, type Tooltip } from '@codemirror/view';
import { highlightCode } from '@lezer/highlight';
import { type ComponentChildren, render } from 'preact';
import { isBehind } from '../editor/binding.ts';
import { rustLanguage } from '../editor/languages/rust.ts';
import type { Analysis } from './analysis.ts';

function tooltipAt(pos: number, name: string, content: ComponentChildren): Tooltip {
  return {
    pos,
    above: true,
    create() {
      const dom = Object.assign(document.createElement('div'), { className: `insight ${name}` });
      render(content, dom);
      return { dom };
    },
  };
}

function highlighted(state: EditorState, code: string): ComponentChildren {
  const parts: ComponentChildren[] = [];
  highlightCode(
    code,
    rustLanguage.parser.parse(code),
    { style: (tags) => highlightingFor(state, tags) },
    (text, classes) => parts.push(<span class={classes}>{text}</span>),
    () => parts.push('\n'),
  );
  return <pre>{parts}</pre>;
}

/** Documentation is anyone's text, so only its paragraphs and backticks count, and all else stays as it is written. */
function prose(text: string): ComponentChildren {
  return text.split(/\n\s*\n/).map((paragraph) => {
    const joined = paragraph.replace(/\n(?!\s*([-*|]|\d+\.) )/g, ' ');
    const [, heading] = /^#+ (.*)/.exec(joined) ?? [];
    const parts = joined.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part));
    return <p>{heading ? <b>{heading}</b> : parts}</p>;
  });
}

/** A click leaves the pointer on the code, so a key puts the hover away until the pointer moves again. */
export function hovers(analysis: Analysis): Extension {
  let isTyping = false;
  const source: HoverTooltipSource = async (view, pos) => {
    const word = !isTyping && view.state.wordAt(pos);
    const parts = word && !isBehind(view) && (await analysis.glance('hover', Math.max(word.from + 1, pos)));
    if (!parts || parts.length === 0 || isTyping) return null;
    const content = parts.map(({ isCode, text }) => (isCode ? highlighted(view.state, text) : prose(text)));
    return { ...tooltipAt(word.from, 'hover', content), end: word.to };
  };
  const typed = (): void => {
    isTyping = true;
  };
  return [
    // Others' typing leaves it open.
    hoverTooltip(source, {
      hideOn: (transaction) => isTyping && transaction.annotation(Transaction.userEvent) !== undefined,
    }),
    EditorView.domEventObservers({
      keydown: typed,
      beforeinput: typed,
      mousemove() {
        isTyping = false;
      },
    }),
  ];
}

const setSignature = StateEffect.define<Tooltip | null>();

const signature = StateField.define<Tooltip | null>({
  create: () => null,
  update(shown, { effects, changes }) {
    const set = effects.findLast((effect) => effect.is(setSignature));
    return set ? set.value : shown && (changes.empty ? shown : { ...shown, pos: changes.mapPos(shown.pos) });
  },
  provide: (field) => showTooltip.from(field),
});

/** It opens at a call's bracket or comma, and follows the cursor until that leaves the call. */
export function signatures(analysis: Analysis): Extension {
  let latest = 0;
  /** Shown, or on its way. */
  let isOpen = false;
  const hide = (view: EditorView): boolean => {
    latest++;
    isOpen = false;
    if (view.state.field(signature, false)) view.dispatch({ effects: setSignature.of(null) });
    return false;
  };
  const show = async (view: EditorView): Promise<void> => {
    const turn = ++latest;
    isOpen = true;
    const found = await analysis.glance('signature', view.state.selection.main.head);
    if (turn !== latest) return;
    if (!found) return void hide(view);
    const { text, active: [from, to] = [0, 0] } = found;
    const content = (
      <pre>
        {text.slice(0, from)}
        <b>{text.slice(from, to)}</b>
        {text.slice(to)}
      </pre>
    );
    view.dispatch({ effects: setSignature.of(tooltipAt(view.state.selection.main.head, 'signature', content)) });
  };
  return [
    signature,
    keymap.of([{ key: 'Escape', run: hide }]),
    EditorView.domEventObservers({ blur: (_, view) => void setTimeout(hide, 0, view) }),
    EditorView.updateListener.of(({ state, view, selectionSet, transactions }) => {
      if (!selectionSet || isBehind(view)) return;
      const { head } = state.selection.main;
      const hasOpened =
        transactions.some((each) => each.isUserEvent('input')) && /[(,]/.test(state.sliceDoc(head - 1, head));
      if (hasOpened || isOpen) void show(view);
    }),
  ];
}
