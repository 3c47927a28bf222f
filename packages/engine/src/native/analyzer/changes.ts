import type { FileView } from '@crabrix/project';
import { type ProjectChange, type SpanEdit, Unanswerable } from '@crabrix/runtime/analysis';
import { TextDocumentEdit, type TextEdit, type WorkspaceEdit } from 'vscode-languageserver-protocol';
import { fileOf, type Inquiry, offsetsOf, spanOf } from './inquiry.ts';
import { PROJECT, pathBelow } from './uris.ts';

const OUTSIDE = 'That would change code outside the room.';

/** In the order of the text. */
export function editsOf(inquiry: Inquiry, file: FileView, edits: TextEdit[]): SpanEdit[] {
  return edits
    .map((edit) => ({ ...edit, offsets: offsetsOf(file, edit.range) }))
    .sort((a, b) => a.offsets[0] - b.offsets[0] || a.offsets[1] - b.offsets[1])
    .map(({ range, newText, offsets }) => ({
      ...spanOf(inquiry, file, range),
      was: file.text.slice(...offsets),
      text: newText,
    }));
}

function pathOf(uri: string): string {
  const path = pathBelow(PROJECT, uri);
  if (path === undefined) throw new Unanswerable(OUTSIDE);
  return path.replace(/\/$/, '');
}

/** All of it, or an error: half a rename would break the project. */
export function changeOf(inquiry: Inquiry, { documentChanges = [] }: WorkspaceEdit): ProjectChange {
  const change: ProjectChange = { edits: [], moves: [], created: [] };
  const edits = new Map<FileView, TextEdit[]>();
  for (const step of documentChanges) {
    if (TextDocumentEdit.is(step)) {
      const { uri } = step.textDocument;
      const given = step.edits as TextEdit[];
      const created = change.created.find(({ path }) => path === pathOf(uri));
      const file = fileOf(inquiry, uri);
      if (created) created.text += given.map(({ newText }) => newText).join('');
      else if (file) edits.set(file, [...(edits.get(file) ?? []), ...given]);
      else throw new Unanswerable(OUTSIDE);
    } else if (step.kind === 'rename') change.moves.push({ from: pathOf(step.oldUri), to: pathOf(step.newUri) });
    else if (step.kind === 'create') change.created.push({ path: pathOf(step.uri), text: '' });
    else throw new Unanswerable('That would delete a file.');
  }
  for (const [file, given] of edits) change.edits.push({ fileId: file.id, edits: editsOf(inquiry, file, given) });
  return change;
}
