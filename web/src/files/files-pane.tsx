import { EDITIONS, type Edition } from '@crabrix/project';
import { useComputed } from '@preact/signals';
import { FileDiff, FilePlus, FileSearch, TextSearch, Upload } from 'lucide-preact';
import { useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import { finding, reviewing, uploading } from '../room/lazy-parts.ts';
import type { Session } from '../room/session.ts';
import { SHORTCUTS } from '../room/shortcuts.ts';
import { arrowKeys } from '../ui/arrow-keys.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { count, size } from '../wording.ts';
import { FileActions } from './actions.tsx';
import { chooseFiles } from './adding/picked.ts';
import { FileTree } from './file-tree.tsx';
import { Recovery } from './recovery.tsx';

const MAX_BLOCKERS = 10;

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
      {/* With a manifest, the room's own edition counts for nothing. */}
      {!session.at('Cargo.toml') && (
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
      )}
      <p title={`This relay takes ${count(maxFiles, 'file')} and ${size(maxProjectBytes)}`}>
        {count(files.length, 'file')} · {used}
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
        <IconButton
          icon={FileSearch}
          label="Go to file"
          shortcut={SHORTCUTS['Go to file']}
          onClick={() => finding.use(({ goToFile }) => goToFile(session, editor))}
        />
        <IconButton
          icon={TextSearch}
          label="Search in all files"
          shortcut={SHORTCUTS['Search in all files']}
          onClick={() => finding.use(({ searchAll }) => searchAll(session, editor))}
        />
        <IconButton
          icon={FileDiff}
          label="Changes"
          onClick={() => reviewing.use(({ showChanges }) => showChanges(session))}
        />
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
            {blocked.slice(0, MAX_BLOCKERS).map(({ message }) => (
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
