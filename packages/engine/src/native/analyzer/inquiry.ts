import { type FileView, fileAt } from '@crabrix/project';
import type { Subject } from '@crabrix/runtime/analysis';
import type { Range, TextDocumentPositionParams } from 'vscode-languageserver-protocol';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Mount } from '../sandbox/command.ts';
import type { Server } from './server.ts';
import { PROJECT, pathBelow, uriOf } from './uris.ts';

/** What answering one question takes. */
export interface Inquiry extends Subject {
  server: Server;
  signal: AbortSignal;
  /** The standard library's source and Cargo's home, which no process of the room can write to. */
  shelves: [library: Mount, home: Mount];
}

const documents = new WeakMap<FileView, TextDocument>();

/** Converts between offsets and the protocol's lines and characters. */
export function documentOf(file: FileView): TextDocument {
  // rust-analyzer ends no line at a lone carriage return, though the protocol does.
  const document =
    documents.get(file) ?? TextDocument.create(uriOf(file.path), 'rust', 0, file.text.replaceAll('\r', ' '));
  documents.set(file, document);
  return document;
}

export function cursorOf({ file, offset }: Inquiry): TextDocumentPositionParams {
  return { textDocument: { uri: uriOf(file.path) }, position: documentOf(file).positionAt(offset) };
}

export function fileOf({ view }: Inquiry, uri: string): FileView | undefined {
  const path = pathBelow(PROJECT, uri);
  return path === undefined ? undefined : fileAt(view, path);
}

export function offsetsOf(file: FileView, { start, end }: Range): [from: number, to: number] {
  return [documentOf(file).offsetAt(start), documentOf(file).offsetAt(end)];
}

export function spanOf({ position }: Inquiry, file: FileView, range: Range): { from: unknown; to: unknown } {
  const [from, to] = offsetsOf(file, range);
  return { from: position(file, from), to: position(file, to) };
}
