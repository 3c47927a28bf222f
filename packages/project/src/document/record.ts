import * as Y from 'yjs';
import type { BlobCache } from '../content/blob-cache.ts';
import type { Content, FileBlob } from '../content/content.ts';
import { readDescriptor, readFormat } from '../content/descriptor.ts';
import { PLAIN, sameFormat } from '../content/encoding.ts';
import { TextContent } from '../content/text-content.ts';
import { type Claim, isValidPath } from '../paths/layout.ts';
import type { TextRuns } from '../text/text.ts';
import type { Original } from './view.ts';

/*
 * A file's record is a Y.Map. Peers can put anything in it, and what makes no sense is read as absent.
 *
 *   path, deleted       where the file is
 *   blob                the descriptor of its first content, which never changes
 *   text                a Y.Text, from its first edit on; a small file that was added later has only this
 *   replacement         a later blob: a binary file's content, or the model for a text's mixed line ends
 *   format              a text's line ends and byte order mark, if not those of `blob`
 *   executable          its mode bit
 *   added               the room did not begin with it
 *   from, wasExecutable its first path and mode, once they have changed
 */

export const FILE_ID = /^[\w-]{1,64}$/;

export interface FileRecord extends Claim {
  content: Content;
  executable: boolean;
  original: Original | undefined;
  /** All that the relay holds for it. */
  blobs: FileBlob[];
}

export interface RecordSources {
  blobs: BlobCache;
  read(text: Y.Text): TextRuns;
}

export function textOf(record: Y.Map<unknown>): Y.Text | undefined {
  const text = record.get('text');
  return text instanceof Y.Text ? text : undefined;
}

/** `before` lends its content if that is the same, so that a rename does not hash the text again. */
export function readRecord(
  id: string,
  record: Y.Map<unknown>,
  sources: RecordSources,
  before: FileRecord | undefined,
): FileRecord | undefined {
  const blobAt = (key: string): FileBlob | undefined => {
    const descriptor = readDescriptor(record.get(key));
    return descriptor && sources.blobs.get(id, descriptor);
  };
  const first = blobAt('blob');
  const replacement = blobAt('replacement');
  const shared = textOf(record);
  let content: Content | undefined = first?.binary && replacement?.binary ? replacement : first;
  if (shared) {
    const { text, bytes, runs } = sources.read(shared);
    const flags = record.get('format');
    const format = typeof flags === 'number' ? readFormat(flags) : (first?.format ?? PLAIN);
    const fresh = new TextContent(text, { format, blob: replacement ?? first }, bytes, runs);
    const old = before?.content;
    const isSame = old instanceof TextContent && old.blob === fresh.blob && sameFormat(old.format, fresh.format);
    content = isSame && old.bytes === fresh.bytes && fresh.hasText(old.text) ? old : fresh;
  }
  if (!content) return undefined;
  const path = record.get('path');
  const executable = record.get('executable') === true;
  const firstPath = record.get('from') ?? path;
  const hasValidPath = isValidPath(path);
  const original = first && !record.has('added') && (firstPath === path ? hasValidPath : isValidPath(firstPath));
  return {
    id,
    path,
    hasValidPath,
    deleted: record.get('deleted') === true,
    content,
    executable,
    original: original
      ? { path: firstPath as string, executable: (record.get('wasExecutable') ?? executable) === true, content: first }
      : undefined,
    blobs: [first, replacement].filter((blob) => !!blob),
  };
}
