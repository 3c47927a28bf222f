import type { FileView } from '@crabrix/project';
import { useSignal } from '@preact/signals';
import {
  Binary,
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
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { LongList } from '../ui/long-list.tsx';
import { Menu } from '../ui/menu.tsx';
import { baseName, folderOf } from '../wording.ts';
import type { FileActions } from './actions.tsx';
import { type Folder, foldersAbove, type Row, rowsOf, treeOf } from './tree.ts';

const DRAGGED = 'application/x-crabrix-path';

/** Up to this many files, every folder starts open. */
const SMALL_TREE = 100;

export interface TreeProps {
  session: Session;
  editor: Editor;
  actions: FileActions;
}

type RowProps = TreeProps & { depth: number };

function dragging(session: Session, path: string) {
  return {
    draggable: session.canEdit.value,
    onDragStart: ({ dataTransfer }: DragEvent) => dataTransfer?.setData(DRAGGED, path),
  };
}

/** Props for an element that takes rows dragged onto it into `folder`. */
function useDropInto(session: Session, folder: string) {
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
      `Move ${from} to ${to}`,
      session.at(from) ? { kind: 'move', file: { path: from }, path: to } : { kind: 'moveFolder', from, to },
    );
  };
  return { 'data-drop': over.value || undefined, onDragOver: handle, onDragLeave: handle, onDrop: handle };
}

function FileRow({ session, editor, actions, file, depth }: RowProps & { file: FileView }) {
  const { id, path } = file;
  const { people } = session;
  const isEntry = session.outline.value.entryFile === path;
  const isRust = path.endsWith('.rs');
  const Icon = file.conflict ? TriangleAlert : file.binary ? Binary : isRust ? FileCode : FileText;
  const visitors = people.visitorsOf(id);
  const open = ({ detail }: MouseEvent): void => {
    session.open(id);
    // From the keyboard the focus stays, so that one can go on browsing.
    if (detail > 0) editor.focus();
  };
  const setEntry = () => session.attempt(`Make ${path} the entry`, { kind: 'setEntry', file: { id } });
  return (
    <li class="row" style={{ '--depth': depth }} {...useDropInto(session, folderOf(path).slice(0, -1))}>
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

function FolderRow({
  session,
  actions,
  folder,
  open,
  depth,
  toggle,
}: RowProps & { folder: Folder<FileView>; open: boolean; toggle(): void }) {
  const { path } = folder;
  return (
    <li class="row" style={{ '--depth': depth }} {...useDropInto(session, path)}>
      <button
        type="button"
        class="row-name"
        aria-label={`${path}/`}
        aria-expanded={open}
        title={path}
        onClick={toggle}
        {...dragging(session, path)}
      >
        {open ? <ChevronDown /> : <ChevronRight />}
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
    </li>
  );
}

export function FileTree({ children, ...props }: TreeProps & { children: ComponentChildren }) {
  const { session } = props;
  const { files } = session.outline.value;
  const file = session.file.value;
  const tree = useMemo(() => treeOf(files), [files]);
  const opensAll = useMemo(() => files.length <= SMALL_TREE, []);
  const chosen = useMemo(() => new Map<string, boolean>(), []);
  const toggles = useSignal(0);
  // The way to the open file is opened once, and can be closed again.
  useMemo(() => foldersAbove(file?.path ?? '').map((folder) => chosen.set(folder, true)), [file?.path]);
  const rows = useMemo(() => rowsOf(tree, (path) => chosen.get(path) ?? opensAll), [tree, file?.path, toggles.value]);
  const draw = (row: Row<FileView>) => {
    if ('file' in row) return <FileRow key={row.file.id} {...row} {...props} />;
    const toggle = (): void => {
      chosen.set(row.folder.path, !row.open);
      toggles.value++;
    };
    return <FolderRow key={`${row.folder.path}/`} {...row} toggle={toggle} {...props} />;
  };
  // A room that opens on its README still shows its folders first.
  const isFirstSight = session.recent.length === 1 && !file?.path.includes('/');
  const index = isFirstSight ? -1 : rows.findIndex((row) => 'file' in row && row.file.id === file?.id);
  return (
    <LongList
      class="file-list"
      label="Project files"
      items={rows}
      row={draw}
      reveal={{ subject: file?.path, index }}
      {...useDropInto(session, '')}
    >
      {children}
    </LongList>
  );
}
