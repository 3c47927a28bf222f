import type { Operation } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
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
    const { folder, entries, skipped } = await picking;
    const { skipReason } = await import('@crabrix/project/folder');
    const { maxFileBytes } = room.limits;
    const sources = outline.value.entryFile?.startsWith('src/') ? 'src/' : '';
    const operations: Operation[] = [];
    for (const { path, size, read } of entries) {
      const reason = skipReason(path);
      if (!reason && size > maxFileBytes) {
        throw new CrabrixError(
          'LIMIT_EXCEEDED',
          `"${path}" has ${size} bytes; the limit for a file is ${maxFileBytes}.`,
        );
      }
      const text = reason ? '' : new TextDecoder().decode(await read());
      const into = folder ? `${folder}/` : /^[^/]+\.rs$/.test(path) ? sources : '';
      if (reason || /[\0\uFFFD]/.test(text)) skipped.push({ path, reason: reason ?? 'it is not UTF-8 text' });
      else operations.push({ kind: 'create', path: into + path, text });
    }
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
