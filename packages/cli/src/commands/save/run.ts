import { join } from 'node:path';
import { checkEmpty, writeFolder } from '@crabrix/folder';
import { planSave } from '@crabrix/project/folder';
import type { Admission } from '../../terminal/input.ts';
import { counted, note, printableLine } from '../../terminal/output.ts';
import { fetchRoom } from '../fetch-room.ts';

const MAX_DELETED_SHOWN = 20;

export async function save(admission: Admission, folder: string): Promise<void> {
  await checkEmpty(folder);
  const view = await fetchRoom(admission);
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
