import { type FileRef, fileAt, findFile, type ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type { RoomSession } from '../session/session.ts';
import type { FileText, ReadOptions } from '../types/rooms.ts';
import { Budget } from './budget.ts';

/** The offset `count` lines on from `start`, and how many lines that really passed. */
function skipLines(text: string, start: number, count: number): [offset: number, lines: number] {
  let [offset, lines] = [start, 0];
  for (; lines < count && offset < text.length; lines++) offset = text.indexOf('\n', offset) + 1 || text.length;
  return [offset, lines];
}

/** Fetches a text file by the path that it has so far. Whether there is one is left for the read to say. */
export async function fetchAhead({ room }: RoomSession, path: string, { signal }: ReadOptions): Promise<void> {
  const pick = (view: ProjectView) => [fileAt(view, path) ?? []].flat().filter(({ binary }) => !binary);
  if (room.connectionState.name === 'connected') await room.loadedView({ pick, signal });
}

export async function readFile(session: RoomSession, ref: FileRef, options: ReadOptions): Promise<FileText> {
  const pick = (view: ProjectView) => [findFile(view, ref)].filter(({ binary }) => !binary);
  const view = session.handOut(await session.room.loadedView({ pick, signal: options.signal }));
  const { id, path, text, lines: totalLines } = findFile(view, ref);
  const { startLine = 1, lineCount: asked = Number.POSITIVE_INFINITY } = options;
  if (startLine > Math.max(1, totalLines)) {
    throw new CrabrixError('INVALID_ARGUMENT', `${path} has ${totalLines} lines, so there is no line ${startLine}.`);
  }
  const [start] = skipLines(text, 0, startLine - 1);
  const budget = Budget.for(options.brief, view);
  const [end, wanted] = skipLines(text, start, Math.min(asked, budget?.left ?? asked));
  let number = startLine;
  const range = text.slice(start, end);
  const whole = options.numbered ? range.replace(/[^\n]*\n|[^\n]+/g, (line) => `${number++}\t${line}`) : range;
  const part = budget?.clip(whole) ?? whole;
  const result = { revision: view.revision, id, path, totalLines, startLine };
  if (part.length === whole.length) return { ...result, lineCount: wanted, text: whole };
  const [, lineCount] = skipLines(part, 0, wanted);
  const rest = startLine + lineCount <= totalLines && { nextLine: startLine + lineCount };
  return { ...result, lineCount, ...rest, ...(!part.endsWith('\n') && { lineCut: true }), text: part };
}
