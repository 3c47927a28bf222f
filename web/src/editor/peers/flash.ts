import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import type * as Y from 'yjs';

export const FLASH_MS = 3000;

export type Span = [from: number, to: number];

/** Highlights the lines of these spans in an author's colour. An empty list clears the highlight. */
export const flash = StateEffect.define<{ spans: Span[]; hue: string }>();

export const flashes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lit, { changes, effects, newDoc }) {
    const asked = effects.find((effect) => effect.is(flash))?.value;
    if (!asked) return lit.map(changes);
    const starts = new Set<number>();
    for (const [from, to] of asked.spans) {
      const last = newDoc.lineAt(Math.max(from, to - 1)).number;
      for (let line = newDoc.lineAt(from).number; line <= last; line++) starts.add(newDoc.line(line).from);
    }
    const mark = Decoration.line({ class: `flash ${asked.hue}` });
    return Decoration.set([...starts].map((start) => mark.range(start)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Where the text now differs. A deletion is an empty span. */
export function spansOf(delta: Y.YTextEvent['delta']): Span[] {
  const spans: Span[] = [];
  let at = 0;
  for (const { retain, insert } of delta) {
    const length = retain ?? (typeof insert === 'string' ? insert.length : 0);
    if (!retain) spans.push([at, at + length]);
    at += length;
  }
  return spans;
}
