import { EditorSelection, type Extension, StateEffect } from '@codemirror/state';
import { type EditorView, type LayerMarker, layer, RectangleMarker, type ViewUpdate } from '@codemirror/view';
import { offsetsOf } from '@crabrix/room';
import type * as Y from 'yjs';
import type { Session } from '../../room/session.ts';
import { isBehind } from '../binding.ts';
import { markRecent } from '../recently.ts';

/** A caret this near the top has its label below it. */
const LABEL_PX = 18;
/** How long a label stays after its caret has moved. */
const LABEL_MS = 4000;

export const cursorsMoved = StateEffect.define<null>();

class Caret implements LayerMarker {
  constructor(
    readonly box: RectangleMarker,
    readonly name: string,
  ) {}

  eq(other: Caret): boolean {
    return other.name === this.name && other.box.eq(this.box);
  }

  draw(): HTMLElement {
    const caret = this.box.draw();
    const label = caret.appendChild(document.createElement('span'));
    label.textContent = this.name;
    this.showLabel(caret);
    return caret;
  }

  update(caret: HTMLElement, before: LayerMarker): boolean {
    if (!(before instanceof Caret) || before.name !== this.name || !this.box.update(caret, before.box)) return false;
    if (!this.eq(before)) this.showLabel(caret);
    return true;
  }

  private showLabel(caret: HTMLElement): void {
    caret.classList.toggle('topmost', this.box.top < LABEL_PX);
    markRecent(caret, LABEL_MS);
  }
}

/** Others' carets and selections. They float over the text, so they never disturb a composition in it. */
export function cursors({ room, people }: Session, fileId: string, text: Y.Text): Extension {
  const markers = (view: EditorView): LayerMarker[] =>
    (room.connectionState.name === 'closed' || isBehind(view) ? [] : room.presence.others()).flatMap((peer) => {
      const offsets = peer.fileId === fileId && peer.selection && offsetsOf(peer.selection, text);
      if (!offsets) return [];
      const { anchor, head } = offsets;
      const boxes = (kind: string, from: number) =>
        RectangleMarker.forRange(view, `${kind} ${people.hue(peer.id)}`, EditorSelection.range(from, head));
      const isInSight = head >= view.viewport.from && head <= view.viewport.to;
      return [
        ...(anchor === head ? [] : boxes('peer-selection', anchor)),
        ...(isInSight ? boxes('peer-caret', head).map((box) => new Caret(box, peer.name)) : []),
      ];
    });
  const update = ({ docChanged, viewportChanged, transactions }: ViewUpdate): boolean =>
    docChanged || viewportChanged || transactions.some(({ effects }) => effects.some((one) => one.is(cursorsMoved)));
  return layer({ above: true, class: 'peers', markers, update });
}
