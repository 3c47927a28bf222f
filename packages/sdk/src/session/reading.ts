import { type FileRef, findFile } from '@crabrix/project';
import { CrabrixError, ROOM_FORMAT } from '@crabrix/protocol';
import type { FileText, LineRange, Snapshot } from '../types/rooms.ts';
import type { RoomSession } from './session.ts';
import { listing } from './status.ts';

export function snapshotOf(session: RoomSession, includeRecoveryText?: boolean): Snapshot {
  const view = session.handOut();
  const { revision, name, entryFile, edition } = view;
  const files = Object.fromEntries(view.files.map(({ path, text }) => [path, text]));
  return {
    revision,
    ...(session.hasEnded && { ended: true }),
    format: ROOM_FORMAT,
    ...listing(view, includeRecoveryText),
    document: { name, entryFile, edition, files },
  };
}

function lineStarts(text: string): number[] {
  const starts: number[] = [];
  for (let start = 0; start < text.length; start = text.indexOf('\n', start) + 1 || text.length) starts.push(start);
  return starts;
}

export function readFile(session: RoomSession, file: FileRef, range: LineRange): FileText {
  const view = session.handOut();
  const { id, path, text } = findFile(view, file);
  const starts = lineStarts(text);
  const { startLine = 1 } = range;
  const totalLines = starts.length;
  if (startLine > Math.max(1, totalLines)) {
    throw new CrabrixError('INVALID_ARGUMENT', `${path} has ${totalLines} lines, so there is no line ${startLine}.`);
  }
  const lineCount = Math.min(range.lineCount ?? totalLines, totalLines - startLine + 1);
  const part = text.slice(starts[startLine - 1], starts[startLine - 1 + lineCount]);
  return { revision: view.revision, id, path, totalLines, startLine, lineCount, text: part };
}
