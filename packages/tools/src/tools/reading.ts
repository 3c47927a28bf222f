import { readArguments, searchArguments, selectArguments, snapshotArguments } from '@crabrix/sdk/arguments';
import { lines, listingText, untrusted, withAction } from '../text.ts';
import { defineTool } from '../tool.ts';

export const snapshot = defineTool({
  name: 'crabrix_snapshot',
  description:
    'Every text file at one revision, in pages if the project is large; works after the room has ended too. To find or read code, use crabrix_search and crabrix_read_file instead. Next: crabrix_apply_changes with this revision.',
  input: snapshotArguments,
  effect: 'reads',
  untrusted: true,
  async run(crabrix, input, { signal, brief }) {
    const result = await crabrix.snapshot({ ...input, signal, brief });
    return withAction(
      result,
      result.nextCursor && 'For the next page, call again with nextCursor as cursor.',
      result.tooLarge && 'Read the files under tooLarge with crabrix_read_file.',
    );
  },
  text: (result) => {
    const { name, edition, entryFile, files } = result.document;
    return lines(
      `revision ${result.revision}`,
      result.ended
        ? 'The room has ended; this is its last state. It goes when you disconnect or enter another room.'
        : 'If this is cut short, page through a file with crabrix_read_file (path, startLine, lineCount).',
      result.action,
      untrusted(
        lines(
          `room: ${name} (edition ${edition}, entry ${entryFile ?? 'none'})`,
          result.nextCursor && `nextCursor: ${result.nextCursor}`,
          result.tooLarge && `tooLarge: ${result.tooLarge.join(', ')}`,
          listingText(result),
        ),
      ),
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
  async run(crabrix, { path = '', id, ...range }, { signal, brief }) {
    const options = { ...range, signal, brief };
    const result = await (id ? crabrix.readById(id, options) : crabrix.read(path, options));
    return withAction(
      result,
      result.lineCut && 'The line is too long, so its end is left out. crabrix_search shows any part of it.',
      !!result.nextLine && `For the rest, call again with startLine ${result.nextLine}.`,
    );
  },
  text: ({ revision, path, id, startLine, lineCount, totalLines, text, action }) =>
    lines(
      `revision ${revision}`,
      `${lineCount} of ${totalLines} lines from line ${startLine} (page with startLine and lineCount), id ${id}`,
      action,
      untrusted(text, path),
    ),
});

export const search = defineTool({
  name: 'crabrix_search',
  description:
    'Find the lines that hold a pattern, in all text files or those of a glob. Ignores case unless caseSensitive. Next: crabrix_read_file around a match, or crabrix_apply_changes with this revision.',
  input: searchArguments,
  effect: 'reads',
  untrusted: true,
  async run(crabrix, { pattern, ...options }, { signal }) {
    const result = await crabrix.search(pattern, { ...options, signal });
    return withAction(
      result,
      !!result.nextCursor && 'There may be more: narrow the search, or pass nextCursor as cursor.',
    );
  },
  text: ({ revision, matches, nextCursor, action }) => {
    const rows = matches.flatMap(({ path, line, text, before = [], after = [] }, index) => [
      path !== matches[index - 1]?.path && path,
      ...before.map((other, at) => `${line - before.length + at}-${other}`),
      `${line}:${text}`,
      ...after.map((other, at) => `${line + 1 + at}-${other}`),
    ]);
    const body = lines(...rows, !!nextCursor && `nextCursor: ${nextCursor}`);
    return lines(`revision ${revision}`, `${matches.length} matching lines`, action, body && untrusted(body));
  },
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
