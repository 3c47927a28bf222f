import { insertBracket } from '@codemirror/autocomplete';
import { cursorCharLeft, cursorCharRight, indentMore } from '@codemirror/commands';
import type { EditorView } from '@codemirror/view';
import { ArrowLeft, ArrowRight, ArrowRightToLine, Undo2 } from 'lucide-preact';
import { yUndoManagerKeymap } from 'y-codemirror.next';
import { IconButton } from '../ui/icon-button.tsx';

const SYMBOLS = '{ } ( ) ; & :: = " ! < > [ ] _ | -> => \' : ? # * + - /'.split(' ');

/** The keys that a phone's keyboard hides two levels down. */
export function SymbolKeys({ view }: { view: EditorView }) {
  const type = (symbol: string): void => {
    const { state } = view;
    const plain = state.update(state.replaceSelection(symbol), { userEvent: 'input.type', scrollIntoView: true });
    view.dispatch(insertBracket(state, symbol) ?? plain);
    view.focus();
  };
  return (
    // Taking the focus would close the keyboard.
    <div class="symbol-keys" role="toolbar" aria-label="Symbol keys" onMouseDown={(event) => event.preventDefault()}>
      <IconButton icon={Undo2} label="Undo" onClick={() => yUndoManagerKeymap[0]?.run?.(view)} />
      <IconButton icon={ArrowRightToLine} label="Indent" onClick={() => indentMore(view)} />
      {SYMBOLS.map((symbol) => (
        <button key={symbol} type="button" class="icon-button" onClick={() => type(symbol)}>
          {symbol}
        </button>
      ))}
      <IconButton icon={ArrowLeft} label="Cursor left" onClick={() => cursorCharLeft(view)} />
      <IconButton icon={ArrowRight} label="Cursor right" onClick={() => cursorCharRight(view)} />
    </div>
  );
}
