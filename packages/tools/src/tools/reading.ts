import { readArguments, selectArguments, snapshotArguments } from '@crabrix/sdk/arguments';
import { lines, listingText, untrusted } from '../text.ts';
import { defineTool } from '../tool.ts';

export const snapshot = defineTool({
  name: 'crabrix_snapshot',
  description:
    "Every file's text at one revision; works after the room has ended too. For one file use crabrix_read_file. Next: crabrix_apply_changes with this revision.",
  input: snapshotArguments,
  effect: 'reads',
  untrusted: true,
  run: (crabrix, input) => crabrix.snapshot(input),
  text: (result) => {
    const { name, edition, entryFile, files } = result.document;
    return lines(
      `revision ${result.revision}`,
      result.ended
        ? 'The room has ended; this is its last state. It goes when you disconnect or enter another room.'
        : 'If this is cut short, page through a file with crabrix_read_file (path, startLine, lineCount).',
      untrusted(lines(`room: ${name} (edition ${edition}, entry ${entryFile ?? 'none'})`, listingText(result))),
      ...Object.entries(files).map(([path, text]) => untrusted(text, path)),
      ...result.recovery.map(({ path, text }) => text !== undefined && `deleted:\n${untrusted(text, path)}`),
    );
  },
});

export const readFile = defineTool({
  name: 'crabrix_read_file',
  description:
    'Read one file by path or id, whole or as a range of lines. Next: crabrix_apply_changes with this revision.',
  input: readArguments,
  effect: 'reads',
  untrusted: true,
  run: (crabrix, { path = '', id, ...range }) => (id ? crabrix.readById(id, range) : crabrix.read(path, range)),
  text: ({ revision, path, id, startLine, lineCount, totalLines, text }) =>
    lines(
      `revision ${revision}`,
      `${lineCount} of ${totalLines} lines from line ${startLine} (page with startLine and lineCount), id ${id}`,
      untrusted(text, path),
    ),
});

export const select = defineTool({
  name: 'crabrix_select',
  description:
    'Highlight code for the people in the room. Pass match, or anchor, head and expectedRevision. To explain it, send a message with crabrix_apply_changes.',
  input: selectArguments,
  effect: 'adds',
  idempotent: true,
  run: (crabrix, { path, match, anchor, head, expectedRevision }) =>
    match
      ? crabrix.selectMatch(path, match)
      : crabrix.select(path, anchor as number, head as number, expectedRevision as string),
  text: ({ revision, path, anchor, head }) => lines(`revision ${revision}`, `Selected ${anchor}-${head} in ${path}.`),
});
