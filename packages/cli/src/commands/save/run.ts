import { join } from 'node:path';
import { checkEmpty, writeFolder } from '@crabrix/folder';
import type { ProjectView } from '@crabrix/project';
import { planSave } from '@crabrix/project/folder';
import { Crabrix } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import { counted, note, printableLine } from '../../terminal/output.ts';
import { showProgress } from '../../terminal/progress.ts';

const MAX_DELETED_SHOWN = 20;

/** It fails, naming the files, if the room lacks the content of any. */
async function fetchRoom(link: string): Promise<ProjectView> {
  const crabrix = new Crabrix({ name: 'Command line', prefetch: false });
  const stopProgress = showProgress(crabrix);
  try {
    await crabrix.connect(link, { readOnly: true });
    return await sessionOf(crabrix).room.loadedView();
  } finally {
    stopProgress();
    crabrix.close();
  }
}

export async function save(link: string, folder: string): Promise<void> {
  await checkEmpty(folder);
  const view = await fetchRoom(link);
  const { files, notes } = planSave(view.files);
  await writeFolder(folder, files);
  for (const { path } of files) console.log(printableLine(join(folder, path)));
  const { name, entryFile, edition, recovery } = view;
  note(`Saved ${counted(files.length, 'file')} of "${name}" (entry ${entryFile ?? 'none'}, edition ${edition}).`);
  for (const line of notes) note(line);
  if (recovery.length === 0) return;
  const deleted = recovery.slice(0, MAX_DELETED_SHOWN).map(({ path }) => path);
  const more = recovery.length > deleted.length ? ` and ${recovery.length - deleted.length} more` : '';
  note(`Not saved, since deleted in the room: ${deleted.join(', ')}${more}.`);
}
