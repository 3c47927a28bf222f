import { EDITIONS, type Edition } from '@crabrix/project';
import { useComputed } from '@preact/signals';
import { FilePlus, Upload } from 'lucide-preact';
import { useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import { uploading } from '../room/lazy-parts.ts';
import type { Session } from '../room/session.ts';
import { arrowKeys } from '../ui/arrow-keys.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { size } from '../wording.ts';
import { FileActions } from './actions.tsx';
import { FileTree } from './file-tree.tsx';
import { chooseFiles } from './picked.ts';
import { Recovery } from './recovery.tsx';

function Settings({ session }: { session: Session }) {
  const { edition, files } = session.outline.value;
  const { maxFiles, maxProjectBytes } = session.room.limits;
  const used = useComputed(() => size(session.view.value.files.reduce((sum, { bytes }) => sum + bytes, 0)));
  const choose = async (select: HTMLSelectElement): Promise<void> => {
    const operation = { kind: 'setEdition' as const, edition: select.value as Edition };
    if (!(await session.attempt(`Set the edition to ${select.value}`, operation))) select.value = edition;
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
  const { blocked } = session.outline.value;
  const actions = useMemo(() => new FileActions(session, editor), [session, editor]);
  const props = { session, editor, actions };
  const addFiles = () => chooseFiles('files', (picked) => uploading.use(({ upload }) => upload(session, picked)));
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
      <FileTree {...props}>
        {blocked.length > 0 && (
          <div class="note warning" role="status">
            <strong>This project cannot run yet</strong>
            {blocked.map(({ message }) => (
              <p key={message}>{message}</p>
            ))}
          </div>
        )}
      </FileTree>
      <Recovery {...props} />
      <Settings session={session} />
    </nav>
  );
}
