import { contentsOfPatch, patchOf } from '@crabrix/project/review';
import type { Admission } from '../../terminal/input.ts';
import { counted, note, printable } from '../../terminal/output.ts';
import { fetchRoom } from '../fetch-room.ts';

export async function diff(admission: Admission): Promise<void> {
  const { text, files, notes } = await patchOf(await fetchRoom(admission, contentsOfPatch));
  // Git needs the bytes as they are, and a terminal must not obey them.
  process.stdout.write(process.stdout.isTTY ? printable(text) : text);
  note(files === 0 ? 'There is nothing to put in a patch.' : `The patch changes ${counted(files, 'file')}.`);
  for (const line of notes) note(line);
}
