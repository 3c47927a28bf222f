import type { Content, ProjectView } from '@crabrix/project';
import { Crabrix, type CrabrixError } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import type { Admission } from '../terminal/input.ts';
import { showProgress } from '../terminal/progress.ts';

/** The room with what `pick` names loaded, by default every file. It fails, naming the files, if the room lacks any. */
export async function fetchRoom(
  { link, creatorKey }: Admission,
  pick?: (view: ProjectView) => Content[],
): Promise<ProjectView> {
  const crabrix = new Crabrix({ name: 'Command line', prefetch: false });
  const stopProgress = showProgress(crabrix);
  try {
    // The key may be left over from another room, so it is shown only to a room that is locked or full.
    await crabrix.connect(link, { readOnly: true }).catch((error: CrabrixError) => {
      if (!creatorKey || !['ACCESS_DENIED', 'PARTICIPANT_LIMIT_REACHED'].includes(error.code)) throw error;
      return crabrix.connect(link, { creatorKey, readOnly: true });
    });
    return await sessionOf(crabrix).room.loadedView({ pick });
  } finally {
    stopProgress();
    crabrix.close();
  }
}
