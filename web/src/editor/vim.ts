import type { Extension } from '@codemirror/state';
import { CodeMirror, vim } from '@replit/codemirror-vim';
import { yUndoManagerKeymap } from 'y-codemirror.next';

// Vim's own undo would use CodeMirror's history, which cannot tell one's own edits from a peer's.
const [undo, redo] = yUndoManagerKeymap;
CodeMirror.commands.undo = ({ cm6 }) => void (cm6.state.readOnly || undo?.run?.(cm6));
CodeMirror.commands.redo = ({ cm6 }) => void (cm6.state.readOnly || redo?.run?.(cm6));

export const vimKeys: Extension = vim({ status: true });
