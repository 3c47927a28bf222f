import type { Session } from '../room/session.ts';
import { Dialog, showDialog } from '../ui/dialog.tsx';
import { notify, report } from '../ui/toasts.tsx';
import { count } from '../wording.ts';
import type { Picked } from './picked.ts';
import { Skipped } from './skipped.tsx';

/** Adds picked files to the room, all or none. It never overwrites: a path that is taken is a refusal. */
export async function upload(session: Session, picking: Promise<Picked>): Promise<void> {
  const { room, outline } = session;
  try {
    const { folder, entries } = await picking;
    const { selectFiles } = await import('@crabrix/project/folder');
    const { files, skipped } = await selectFiles(entries, { limits: room.limits });
    const sources = outline.value.entryFile?.startsWith('src/') ? 'src/' : '';
    const operations = files.map(({ path, data }) => {
      const into = folder ? `${folder}/` : /^[^/]+\.rs$/.test(path) ? sources : '';
      return { kind: 'create', path: into + path, data } as const;
    });
    if (operations.length > 0 && !(await session.attempt(`Add ${count(operations.length, 'file')}`, ...operations)))
      return;
    const added = `Added ${count(operations.length, 'file')}`;
    if (skipped.length === 0) return notify({ text: `${added}.` });
    showDialog(
      <Dialog title={added}>
        <Skipped skipped={skipped} />
      </Dialog>,
    );
  } catch (error) {
    report(error);
  }
}
