import { type ChangeSpec, EditorSelection, type SelectionRange, type StateCommand, type Text } from '@codemirror/state';
import type { KeyBinding } from '@codemirror/view';

/** Neighbouring lines that move together, with the selections in them. */
interface Block {
  from: number;
  to: number;
  ranges: SelectionRange[];
}

function blocksOf(doc: Text, ranges: readonly SelectionRange[]): Block[] {
  const blocks: Block[] = [];
  for (const range of ranges) {
    const { from } = doc.lineAt(range.from);
    // A selection that ends at the start of a line leaves that line out.
    const { to } = doc.lineAt(range.empty ? range.to : range.to - 1);
    const last = blocks.at(-1);
    if (last && last.to + 1 >= from) Object.assign(last, { to, ranges: [...last.ranges, range] });
    else blocks.push({ from, to, ranges: [range] });
  }
  return blocks;
}

/** CodeMirror's own command deletes and retypes the line that is passed, and with it a peer's place in that line. */
function moveLines(down: boolean): StateCommand {
  return ({ state, dispatch }) => {
    const { doc, selection, readOnly } = state;
    const blocks = blocksOf(doc, selection.ranges);
    if (readOnly || blocks.some(({ from, to }) => (down ? to === doc.length : from === 0))) return true;
    const changes: ChangeSpec[] = [];
    const moved = blocks.flatMap(({ from, to, ranges }) => {
      const text = doc.sliceString(from, to);
      const passed = doc.lineAt(down ? to + 1 : from - 1);
      changes.push(to < doc.length ? { from, to: to + 1 } : { from: from - 1, to });
      if (down && passed.to === doc.length) changes.push({ from: passed.to, insert: `\n${text}` });
      else changes.push({ from: down ? passed.to + 1 : passed.from, insert: `${text}\n` });
      const shift = (offset: number): number => Math.min(doc.length, offset + (passed.length + 1) * (down ? 1 : -1));
      return ranges.map(({ anchor, head }) => EditorSelection.range(shift(anchor), shift(head)));
    });
    const after = EditorSelection.create(moved, selection.mainIndex);
    dispatch(state.update({ changes, selection: after, scrollIntoView: true, userEvent: 'move.line' }));
    return true;
  };
}

export const moveLinesKeymap: KeyBinding[] = [
  { key: 'Alt-ArrowUp', run: moveLines(false) },
  { key: 'Alt-ArrowDown', run: moveLines(true) },
];
