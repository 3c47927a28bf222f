import type { LiveFolder } from '@crabrix/folder';
import { CrabrixError } from '@crabrix/protocol';
import type { RoomSession } from '../session/session.ts';
import type { FolderStatus, HeldAnswer } from '../types/folders.ts';

const MAX_LISTED = 100;
const MAX_BRIEF = 12;

export function folderStatus(
  { path, held, conflicts, originals, interruption }: LiveFolder,
  brief = false,
): FolderStatus {
  const most = brief ? MAX_BRIEF : MAX_LISTED;
  return {
    path,
    held: held.slice(0, most).map(({ path, reason }) => ({ path, reason })),
    ...(held.length > most && { heldCount: held.length }),
    conflicts: conflicts.slice(0, most),
    ...(originals && { originals }),
    ...(interruption && { interruption }),
  };
}

export function folderOf({ folder }: RoomSession): LiveFolder {
  if (folder) return folder;
  throw new CrabrixError('INVALID_ARGUMENT', 'This client keeps no folder in step.', {
    action: 'Give create or connect the folder option.',
  });
}

export async function answerHeld(
  session: RoomSession,
  answer: 'accept' | 'reject',
  path: string,
  hash: string,
): Promise<HeldAnswer> {
  const folder = folderOf(session);
  const isHeld = folder.held.some((file) => file.path === path && file.hash === hash);
  return { done: isHeld && (await folder[answer]([hash])).includes(path) };
}
