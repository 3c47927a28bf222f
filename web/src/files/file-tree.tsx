import type { FileView } from '@crabrix/project';
import { useSignal } from '@preact/signals';
import {
  ChevronDown,
  ChevronRight,
  Copy,
  FileCode,
  FilePlus,
  FileText,
  Flag,
  Pencil,
  Trash2,
  TriangleAlert,
} from 'lucide-preact';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { Menu } from '../ui/menu.tsx';
import { baseName } from '../wording.ts';
import type { FileActions } from './actions.tsx';
import type { Folder } from './tree.ts';

const DRAGGED = 'application/x-crabrix-path';

export interface TreeProps {
  session: Session;
  editor: Editor;
  actions: FileActions;
}

function dragging(session: Session, path: string) {
  return {
    draggable: session.canEdit.value,
    onDragStart: ({ dataTransfer }: DragEvent) => dataTransfer?.setData(DRAGGED, path),
  };
}

/** Props for an element that takes rows dragged onto it into `folder`. */
export function useDropInto(session: Session, folder: string) {
  const over = useSignal(false);
  const handle = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes(DRAGGED)) return;
    event.preventDefault();
    event.stopPropagation();
    over.value = event.type === 'dragover';
    if (event.type !== 'drop') return;
    const from = event.dataTransfer.getData(DRAGGED);
    const to = (folder && `${folder}/`) + baseName(from);
    if (to === from || folder === from) return;
    void session.attempt(
      session.at(from) ? { kind: 'move', file: { path: from }, path: to } : { kind: 'moveFolder', from, to },
    );
  };
  return { 'data-drop': over.value || undefined, onDragOver: handle, onDragLeave: handle, onDrop: handle };
}

function FileRow({ session, editor, actions, file }: TreeProps & { file: FileView }) {
  const { id, path } = file;
  const { people } = session;
  const isEntry = session.outline.value.entryFile === path;
  const isRust = path.endsWith('.rs');
  const Icon = file.conflict ? TriangleAlert : isRust ? FileCode : FileText;
  const visitors = people.all.value.filter((person) => person.fileId === id && !person.self && person.mode === 'edit');
  const open = ({ detail }: MouseEvent): void => {
    session.open(id);
    // From the keyboard the focus stays, so that one can go on browsing.
    if (detail > 0) editor.focus();
  };
  const setEntry = () => session.attempt({ kind: 'setEntry', file: { id } });
  return (
    <li class="row">
      <button
        type="button"
        class={file.conflict ? 'row-name conflict' : 'row-name'}
        aria-label={path}
        aria-description={isEntry ? 'The entry file' : undefined}
        aria-current={session.fileId.value === id}
        title={path}
        onClick={open}
        {...dragging(session, path)}
      >
        <Icon />
        <span>{baseName(path)}</span>
        {isEntry && <small data-text="entry" />}
        {visitors.map((person) => (
          <i key={person.id} class={`dot ${people.hue(person.id)}`} title={person.name} />
        ))}
      </button>
      {session.canEdit.value && (
        <Menu
          label={`Actions for ${path}`}
          items={[
            { label: 'Rename or move…', icon: Pencil, run: () => actions.move(file) },
            { label: 'Copy…', icon: Copy, run: () => actions.copy(file) },
            isRust && !isEntry && { label: 'Set as entry', icon: Flag, run: setEntry },
            { label: 'Delete', icon: Trash2, danger: true, apart: true, run: () => actions.delete(path) },
          ]}
        />
      )}
    </li>
  );
}

function FolderRow({ folder, ...props }: TreeProps & { folder: Folder }) {
  const { session, actions } = props;
  const { path } = folder;
  const open = useSignal(true);
  const toggle = (): void => {
    open.value = !open.value;
  };
  return (
    <li {...useDropInto(session, path)}>
      <div class="row">
        <button
          type="button"
          class="row-name"
          aria-label={`${path}/`}
          aria-expanded={open.value}
          title={path}
          onClick={toggle}
          {...dragging(session, path)}
        >
          {open.value ? <ChevronDown /> : <ChevronRight />}
          <span>{folder.name}</span>
        </button>
        {session.canEdit.value && (
          <Menu
            label={`Actions for ${path}/`}
            items={[
              { label: 'New file here…', icon: FilePlus, run: () => actions.create(`${path}/`) },
              { label: 'Rename or move…', icon: Pencil, run: () => actions.moveFolder(path) },
              { label: 'Delete', icon: Trash2, danger: true, apart: true, run: () => actions.delete(path) },
            ]}
          />
        )}
      </div>
      {open.value && <FileTree folder={folder} {...props} />}
    </li>
  );
}

export function FileTree({ folder, ...props }: TreeProps & { folder: Folder }) {
  return (
    <ul class="tree">
      {folder.folders.map((child) => (
        <FolderRow key={child.path} folder={child} {...props} />
      ))}
      {folder.files.map((file) => (
        <FileRow key={file.id} file={file} {...props} />
      ))}
    </ul>
  );
}
