import type { Draft, ProjectView } from '@crabrix/project';
import {
  contentsOfPatch,
  type Difference,
  draftHunkRevert,
  draftRevert,
  type Hunk,
  patchOf,
} from '@crabrix/project/review';
import { CrabrixError } from '@crabrix/protocol';
import { Explained } from '../explanation.ts';
import type { Session } from '../room/session.ts';
import { whenConnected } from '../room/waiting.ts';
import { offerFile } from '../ui/offer-file.ts';
import { count } from '../wording.ts';

// Each gives a sentence on what it did.

async function commit({ room }: Session, draft: (view: ProjectView) => Draft, signal: AbortSignal): Promise<string> {
  let files: Draft['files'] = [];
  const explained = (view: ProjectView): Draft => {
    try {
      return draft(view);
    } catch (error) {
      const noLongerApplies = error instanceof CrabrixError && error.code === 'REVISION_CONFLICT';
      throw noLongerApplies ? new Explained(error.message) : error;
    }
  };
  await whenConnected(room, signal, async () => {
    files = (await room.commit({ merge: true, draft: explained, signal })).draft?.files ?? [];
  });
  if (files.length === 0) return 'That had already been reverted.';
  return `Reverted in ${files.length === 1 ? files[0]?.path : count(files.length, 'file')}.`;
}

export function revertFiles(session: Session, differences: Difference[], signal: AbortSignal): Promise<string> {
  return commit(session, (view) => draftRevert(view, differences, session.room.limits), signal);
}

export function revertHunk(session: Session, difference: Difference, hunk: Hunk, signal: AbortSignal): Promise<string> {
  return commit(session, (view) => draftHunkRevert(view, difference, hunk, session.room.limits), signal);
}

export async function downloadPatch(session: Session, signal: AbortSignal): Promise<string> {
  const view = session.currentView();
  await session.room.load(contentsOfPatch(view), { signal });
  const { text, files, notes } = await patchOf(view);
  if (files === 0) return ['There is nothing to put in a patch.', ...notes].join(' ');
  offerFile('changes.patch', new Blob([text], { type: 'text/x-diff' }));
  const how = 'Apply it with git apply, and add --directory=PATH if the project is below the top of its repository.';
  return [`changes.patch changes ${count(files, 'file')}.`, how, ...notes].join(' ');
}
