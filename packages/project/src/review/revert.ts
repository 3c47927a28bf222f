import { CrabrixError, type Limits } from '@crabrix/protocol';
import { requireLoaded, sameContent } from '../content/content.ts';
import type { ProjectView } from '../document/view.ts';
import { type Draft, finishDraft } from '../drafts/draft.ts';
import { type Row, Staging } from '../drafts/staging.ts';
import { quote } from '../paths/path.ts';
import { applySplices } from '../text/splice.ts';
import { contentsOf, type Difference, type Side } from './differences.ts';
import type { Hunk } from './hunks.ts';

function noLongerApplies(path: string, why: string): CrabrixError {
  return new CrabrixError('REVISION_CONFLICT', `${quote(path)} ${why}, so nothing was reverted.`, {
    retryable: false,
    action: 'Look at the file as it is now.',
  });
}

/** A file that was in the project afterwards must still be there, and then merges from what it held. */
function rowOf(staging: Staging, { id, path, after, purged }: Difference): Row {
  const row = purged ? undefined : staging.byId(id);
  if (!row) throw noLongerApplies(path, 'has been deleted for good');
  if (after && row.state !== 'live') throw noLongerApplies(path, 'has been deleted since');
  if (after) row.seen = after.content;
  return row;
}

function write(staging: Staging, row: Row, input: Parameters<Staging['write']>[1]): void {
  try {
    staging.write(row, input);
  } catch (error) {
    const isConflict = error instanceof CrabrixError && error.code === 'REVISION_CONFLICT';
    throw isConflict ? noLongerApplies(row.path, 'has been changed in the same place since') : error;
  }
}

/**
 * Takes differences back, all or none, and keeps whatever else has happened to their files since.
 * A deleted file comes back as it last was.
 */
export function draftRevert(view: ProjectView, differences: readonly Difference[], limits: Limits): Draft {
  const staging = new Staging(view, { limits });
  const all = differences.map((difference) => ({ ...difference, row: rowOf(staging, difference) }));
  const edited = all.filter(({ before, after }) => before && after && !sameContent(before.content, after.content));
  requireLoaded(edited.flatMap((difference) => [...contentsOf(difference), difference.row.content]));
  const moves: [Row, string][] = [];
  for (const { before, after, row } of all) {
    if (!before && !sameContent(row.content, (after as Side).content))
      throw noLongerApplies(row.path, 'has been changed since');
    if (!before) staging.delete(row);
    else if (after ? after.path !== before.path : row.state !== 'live') moves.push([row, before.path]);
    if (before && after && before.executable !== after.executable) row.executable = before.executable;
  }
  staging.place(moves);
  for (const { before, row } of edited) write(staging, row, (before as Side).content.data());
  return finishDraft(staging);
}

export function draftHunkRevert(view: ProjectView, difference: Difference, hunk: Hunk, limits: Limits): Draft {
  const staging = new Staging(view, { limits });
  const row = rowOf(staging, difference);
  write(staging, row, applySplices((difference.after as Side).content.text, [hunk.revert]));
  return finishDraft(staging);
}
