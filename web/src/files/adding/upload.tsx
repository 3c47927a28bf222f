import type { Selection } from '@crabrix/project/folder';
import type { Session } from '../../room/session.ts';
import { showDialog } from '../../ui/dialog.tsx';
import { notify } from '../../ui/toasts.tsx';
import { count, folderOf } from '../../wording.ts';
import { ChoiceDialog } from './choice.tsx';
import type { Picked } from './picked.ts';
import { readPicked } from './read.ts';

/** Gives each file its path in the room. Nothing is overwritten: a file whose path is taken is left out. */
function placed({ files, skipped, warnings }: Selection, folder: string | undefined, session: Session): Selection {
  const { entryFile, paths } = session.outline.value;
  const sources = entryFile?.startsWith('src/') ? 'src/' : '';
  const into = (path: string): string =>
    (folder ? `${folder}/` : !folderOf(path) && path.endsWith('.rs') ? sources : '') + path;
  const free: Selection = { files: [], skipped: skipped.map((row) => ({ ...row, path: into(row.path) })), warnings };
  for (const file of files) {
    const path = into(file.path);
    const reason = paths.clash(path);
    if (reason) free.skipped.push({ path, reason });
    else free.files.push({ ...file, path });
  }
  return free;
}

const creating = ({ files }: Selection) => files.map(({ path, data }) => ({ kind: 'create' as const, path, data }));
const added = ({ files }: Selection): void => notify({ text: `Added ${count(files.length, 'file')}.` });

/** Adds picked files to the room, all or none. */
export async function upload(session: Session, picked: Picked): Promise<void> {
  await session.waiting.attempt('Reading your files', async (signal) => {
    const read = await readPicked(picked, session.room.limits);
    signal.throwIfAborted();
    const selection = placed(read.selection, read.folder, session);
    const { files, skipped, warnings } = selection;
    // The person has just named each of these, and there is nothing to add.
    const isPlain =
      !read.folder &&
      skipped.length + warnings.length === 0 &&
      read.selection.files.every(({ path }) => !folderOf(path));
    if (isPlain) {
      void session
        .attempt(`Add ${count(files.length, 'file')}`, ...creating(selection))
        .then((done) => done && added(selection));
      return;
    }
    const submit = async (chosen: Selection, signal: AbortSignal): Promise<void> => {
      await session.operate(creating(chosen), signal);
      added(chosen);
    };
    showDialog(
      <ChoiceDialog
        title="Add files to the room"
        verb="Add files"
        selection={selection}
        submit={submit}
        progress={session.transfer}
      />,
    );
  });
}
