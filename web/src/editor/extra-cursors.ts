import type { Extension } from '@codemirror/state';
import { layer, RectangleMarker } from '@codemirror/view';

/**
 * The browser shows the main cursor and selection, and this draws any others. Drawing the main one too, as
 * `drawSelection` does, costs each key a second layout.
 */
export const extraCursors: Extension = layer({
  above: true,
  class: 'extra-cursors',
  markers(view) {
    const { ranges, main } = view.state.selection;
    return ranges
      .filter((range) => range !== main)
      .flatMap((range) => RectangleMarker.forRange(view, range.empty ? 'extra-caret' : 'extra-selection', range));
  },
  update: ({ selectionSet, viewportChanged }) => selectionSet || viewportChanged,
});
