import { type FileView, filesIn, normalizePath, type Operation } from '@crabrix/project';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { FormDialog, Prompt, showDialog } from '../ui/dialog.tsx';
import { notify } from '../ui/toasts.tsx';
import { baseName, folderOf } from '../wording.ts';

const FOLDER_HINT = 'A slash makes a folder, as in src/shapes/circle.rs.';

/** The name without its folder and extension, which is what one mostly wants to replace. */
function stemOf(path: string): [from: number, to: number] {
  const from = folderOf(path).length;
  const dot = path.lastIndexOf('.');
  return [from, dot >= from ? dot : path.length];
}

function Visitors({ session, fileId }: { session: Session; fileId: string }) {
  const names = session.people.visitorsOf(fileId).map(({ name }) => name);
  if (names.length === 0) return null;
  return (
    <p class="note warning">
      {new Intl.ListFormat('en').format(names)} {names.length > 1 ? 'have' : 'has'} this file open, and may be typing in
      it.
    </p>
  );
}

/** What a person can do to files, with the dialogs that it takes. */
export class FileActions {
  constructor(
    private readonly session: Session,
    private readonly editor: Editor,
  ) {}

  create(folder = folderOf(this.session.outline.value.entryFile ?? '')): void {
    this.askPath('New file', 'Create', `${folder}untitled.rs`, (path) => ({ kind: 'create', path }));
  }

  copy({ id, path: from }: FileView): void {
    const initial = from.replace(/(\.\w+)?$/, '_copy$1');
    this.askPath('Copy file', 'Copy', initial, (path) => ({ kind: 'copy', file: { id }, path }));
  }

  move({ id, path: from }: FileView): void {
    this.askPath('Rename or move', 'Save', from, (path) => ({ kind: 'move', file: { id }, path }));
  }

  moveFolder(from: string): void {
    this.askPath('Rename or move folder', 'Save', from, (to) => ({ kind: 'moveFolder', from, to }));
  }

  restore({ id, path: from, conflict, orphan }: FileView): void {
    if (conflict || orphan) {
      this.askPath('Restore under another path', 'Restore', from, (path) => ({ kind: 'restore', id, path }));
    } else void this.session.attempt(`Restore ${from}`, { kind: 'restore', id });
  }

  /** A file or a folder. Nothing is asked, since it can be undone. */
  async delete(path: string): Promise<void> {
    const { session } = this;
    const file = session.at(path);
    const gone = file ? [file] : filesIn(session.outline.value, path);
    const operation: Operation = file ? { kind: 'delete', file: { id: file.id } } : { kind: 'deleteFolder', path };
    const open = session.fileId.value;
    const wasAway = session.connectionState.value.name !== 'connected';
    if (!(await session.attempt(`Delete ${path}`, operation))) return;
    // After a long wait one may be typing again, and the keys must not land in another file.
    if (!wasAway && open === session.fileId.value && gone.some(({ id }) => id === open)) session.openEntry();
    const run = () => session.attempt(`Restore ${path}`, ...gone.map(({ id }) => ({ kind: 'restore' as const, id })));
    notify({ text: `Deleted ${baseName(path)}.`, action: { label: 'Undo', run } });
  }

  purge({ id, path }: FileView): void {
    const { session } = this;
    const submit = (signal: AbortSignal) => session.operate([{ kind: 'purge', id }], signal);
    const done = () => session.fileId.value === id && session.openEntry();
    showDialog(
      <FormDialog title="Delete for good?" verb="Delete for good" danger submit={submit} done={done}>
        <p>
          Nobody will be able to restore <code>{path}</code>.
        </p>
        <Visitors session={session} fileId={id} />
      </FormDialog>,
    );
  }

  private askPath(title: string, verb: string, initial: string, operationFor: (path: string) => Operation): void {
    const { session, editor } = this;
    let made: string | undefined;
    const submit = async (path: string, signal: AbortSignal): Promise<void> => {
      const operation = operationFor(path);
      await session.operate([operation], signal);
      if (operation.kind === 'create' || operation.kind === 'copy') made = normalizePath(path);
    };
    const done = () => made && editor.goTo(made, 1);
    const prompt = { title, verb, initial, submit, done };
    showDialog(<Prompt {...prompt} label="Path" hint={FOLDER_HINT} selected={stemOf(initial)} />);
  }
}
