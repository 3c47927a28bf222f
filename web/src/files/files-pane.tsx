import { EDITIONS, type Edition } from '@crabrix/project';
import { useComputed } from '@preact/signals';
import { FilePlus, RotateCcw, Trash2, Upload } from 'lucide-preact';
import { useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { arrowKeys } from '../ui/arrow-keys.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { baseName, size } from '../wording.ts';
import { FileActions } from './actions.tsx';
import { FileTree, type TreeProps, useDropInto } from './file-tree.tsx';
import { chooseFiles } from './picked.ts';
import { treeOf } from './tree.ts';
import { upload } from './upload.tsx';

function Recovery({ session, actions }: TreeProps) {
  const { recovery } = session.outline.value;
  if (recovery.length === 0) return null;
  return (
    <details class="recovery" open>
      <summary>
        Deleted files <span class="count">{recovery.length}</span>
      </summary>
      <ul>
        {recovery.map((row) => (
          <li key={row.id} class="row">
            <button
              type="button"
              class="row-name"
              aria-label={`Deleted ${row.path}`}
              aria-current={session.fileId.value === row.id}
              title={row.path}
              onClick={() => session.open(row.id)}
            >
              <span>{baseName(row.path)}</span>
            </button>
            {session.canEdit.value && (
              <>
                <IconButton icon={RotateCcw} label={`Restore ${row.path}`} onClick={() => actions.restore(row)} />
                <IconButton icon={Trash2} label={`Delete ${row.path} for good`} onClick={() => actions.purge(row)} />
              </>
            )}
          </li>
        ))}
      </ul>
    </details>
  );
}

function Settings({ session }: { session: Session }) {
  const { edition, files } = session.outline.value;
  const { maxFiles, maxProjectBytes } = session.room.limits;
  const used = useComputed(() => size(session.view.value.files.reduce((sum, { bytes }) => sum + bytes, 0)));
  const choose = async (select: HTMLSelectElement): Promise<void> => {
    if (!(await session.attempt({ kind: 'setEdition', edition: select.value as Edition }))) select.value = edition;
  };
  return (
    <div class="project-settings">
      <label class="field inline">
        Edition
        <select
          value={edition}
          disabled={!session.canEdit.value}
          onChange={({ currentTarget }) => choose(currentTarget)}
        >
          {EDITIONS.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      </label>
      <p>
        {files.length} of {maxFiles} files · {used} of {size(maxProjectBytes)}
      </p>
    </div>
  );
}

export function FilesPane({ session, editor }: { session: Session; editor: Editor }) {
  const { files, blocked } = session.outline.value;
  const actions = useMemo(() => new FileActions(session, editor), [session, editor]);
  const props = { session, editor, actions };
  const addFiles = () => chooseFiles('files', (picked) => upload(session, picked));
  return (
    <nav class="pane files-pane" aria-label="Files" onKeyDown={arrowKeys('.row-name')}>
      <div class="pane-head">
        <h2>Files</h2>
        {session.canEdit.value && (
          <>
            <IconButton icon={Upload} label="Add files from this device" onClick={addFiles} />
            <IconButton icon={FilePlus} label="New file" onClick={() => actions.create()} />
          </>
        )}
      </div>
      <div class="file-list" {...useDropInto(session, '')}>
        <FileTree folder={treeOf(files)} {...props} />
        {blocked.length > 0 && (
          <div class="note warning" role="status">
            <strong>This project cannot run yet</strong>
            {blocked.map(({ message }) => (
              <p key={message}>{message}</p>
            ))}
          </div>
        )}
      </div>
      <Recovery {...props} />
      <Settings session={session} />
    </nav>
  );
}
