import { findFile, normalizeText, splitsPair } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type * as z from 'zod';
import type { selectArguments } from '../arguments/rooms.ts';
import type { Selected } from '../types/rooms.ts';
import { onConflict } from './editing.ts';
import type { RoomSession } from './session.ts';

type Request = z.output<typeof selectArguments>;

function matchIn(text: string, { path, match = '' }: Request): [number, number] {
  const wanted = normalizeText(match).text;
  const start = text.indexOf(wanted);
  if (start >= 0) return [start, start + wanted.length];
  throw new CrabrixError('EDIT_NOT_APPLICABLE', `That text is not in ${path}.`, {
    action: 'Read the file, and copy match from it exactly.',
  });
}

function offsetsIn(text: string, { anchor, head }: Request): [number, number] {
  const isBoundary = (offset: number): boolean => offset <= text.length && !splitsPair(text, offset);
  if (anchor !== undefined && head !== undefined && isBoundary(anchor) && isBoundary(head)) return [anchor, head];
  const message = `anchor and head must be UTF-16 offsets from 0 to ${text.length}, never inside a surrogate pair.`;
  throw new CrabrixError('INVALID_ARGUMENT', message);
}

export async function select(session: RoomSession, request: Request): Promise<Selected> {
  const { room } = session;
  const { expectedRevision } = request;
  await session.catchUp(expectedRevision);
  const view = session.handOut(await room.loadedView({ pick: (view) => [findFile(view, request)] }));
  if (!request.match) {
    if (!expectedRevision) {
      throw new CrabrixError('INVALID_ARGUMENT', 'Give match, or anchor, head and expectedRevision.');
    }
    const action = 'Select by match, which needs no revision, or read the file again and count anew.';
    onConflict(action, () => session.revisions.base(view, expectedRevision, false));
  }
  const { id, path, text } = findFile(view, { path: request.path });
  const [anchor, head] = (request.match ? matchIn : offsetsIn)(text, request);
  const selection = { anchor: room.project.position(id, anchor), head: room.project.position(id, head) };
  room.presence.set({ fileId: id, selection });
  return { revision: view.revision, name: room.presence.self.name, path, anchor, head };
}
