import * as Y from 'yjs';

/** A place in a text as JSON, which moves with the text around it. */
export function positionIn(text: Y.Text, offset: number): unknown {
  return Y.relativePositionToJSON(Y.createRelativePositionFromTypeIndex(text, offset));
}

/** Where a peer's position is in `text`, if it is there at all. */
export function offsetIn(text: Y.Text, json: unknown): number | undefined {
  try {
    // A root's name would make Yjs create that root.
    const position = Y.createRelativePositionFromJSON({ ...(json as object), tname: null });
    const found = Y.createAbsolutePositionFromRelativePosition(position, text.doc as Y.Doc, false);
    return found?.type === text && Number.isInteger(found.index) ? found.index : undefined;
  } catch {
    return undefined;
  }
}
