import type { Extension } from '@codemirror/state';
import { ViewPlugin } from '@codemirror/view';
import { CodeMirror, getCM, vim } from '@replit/codemirror-vim';
import { yUndoManagerKeymap } from 'y-codemirror.next';
import { ownUndo } from './undo.ts';

// Vim's own undo would use CodeMirror's history, which cannot tell one's own edits from a peer's.
const [undo, redo] = yUndoManagerKeymap;
CodeMirror.commands.undo = ({ cm6 }) => void (cm6.state.readOnly || undo?.run?.(cm6));
CodeMirror.commands.redo = ({ cm6 }) => void (cm6.state.readOnly || redo?.run?.(cm6));

/** A step is one command with the insertion that it begins, however fast or slowly it is typed. */
const undoByCommand = ViewPlugin.define(
  (view) => {
    const steps = view.state.facet(ownUndo);
    const usual = steps?.captureTimeout;
    if (steps) steps.captureTimeout = Number.POSITIVE_INFINITY;
    return { destroy: () => void (steps && Object.assign(steps, { captureTimeout: usual })) };
  },
  {
    eventObservers: {
      keydown(_event, view) {
        if (!getCM(view)?.state.vim?.insertMode) view.state.facet(ownUndo)?.stopCapturing();
      },
    },
  },
);

export const vimKeys: Extension = [undoByCommand, vim({ status: true })];
