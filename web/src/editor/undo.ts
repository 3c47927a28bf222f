import { Facet } from '@codemirror/state';
import type { OwnUndo } from '@crabrix/project/yjs';

/** The open file's undo. */
export const ownUndo = Facet.define<OwnUndo, OwnUndo | undefined>({ combine: ([first]) => first });
