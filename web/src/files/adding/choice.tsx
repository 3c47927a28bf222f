import type { Selection } from '@crabrix/project/folder';
import type { TransferProgress } from '@crabrix/room';
import { type ReadonlySignal, useSignal } from '@preact/signals';
import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { FormDialog } from '../../ui/dialog.tsx';
import { IconButton } from '../../ui/icon-button.tsx';
import { LongList } from '../../ui/long-list.tsx';
import { baseName, count, progressWords, size } from '../../wording.ts';
import { type Row, rowsOf, treeOf } from '../tree.ts';
import '../../styles/adding.css';

type Selected = Selection['files'][number];

/** Up to this many files, every folder starts open. */
const FEW_FILES = 12;

const sizeOf = (files: Selected[]): string => size(files.reduce((sum, file) => sum + file.size, 0));

function Skipped({ skipped }: Pick<Selection, 'skipped'>) {
  if (skipped.length === 0) return null;
  const row = ({ path, reason }: Selection['skipped'][number]) => (
    <li key={path} title={`${path}: ${reason}`}>
      <code>{path}</code> <span class="muted">{reason}</span>
    </li>
  );
  return (
    <>
      <h3>Left out, and staying on your device ({skipped.length})</h3>
      <LongList class="choice skipped" label="Left out" focusable items={skipped} row={row} />
    </>
  );
}

interface Props {
  title: string;
  verb: string;
  selection: Selection;
  /** What the person should know about sharing just these files. */
  warnings?(chosen: Selection): string[];
  submit(chosen: Selection, signal: AbortSignal): Promise<unknown>;
  progress: ReadonlySignal<TransferProgress | undefined>;
  children?: ComponentChildren;
}

/** Shows what would be shared and what would not, before anything is sent, and lets the person leave files out. */
export function ChoiceDialog({ title, verb, selection, warnings, submit, progress, children }: Props) {
  const { files } = selection;
  const tree = useMemo(() => treeOf(files), [files]);
  const unticked = useSignal(new Set<Selected>());
  const toggled = useSignal(new Set<string>());
  const chosen = useMemo(
    () => ({ ...selection, files: files.filter((file) => !unticked.value.has(file)) }),
    [unticked.value],
  );
  const notes = useMemo(() => warnings?.(chosen) ?? chosen.warnings, [chosen]);

  const draw = (row: Row<Selected>) => {
    const path = 'file' in row ? row.file.path : `${row.folder.path}/`;
    const inside = 'file' in row ? [row.file] : files.filter((file) => file.path.startsWith(path));
    const ticked = inside.filter((file) => !unticked.value.has(file)).length;
    const tick = (): void => {
      const next = new Set(unticked.value);
      for (const file of inside) next[ticked > 0 ? 'add' : 'delete'](file);
      unticked.value = next;
    };
    const toggle = (): void => {
      const next = new Set(toggled.value);
      if (!next.delete(path)) next.add(path);
      toggled.value = next;
    };
    return (
      <li key={path} style={{ '--depth': row.depth }}>
        {'folder' in row && (
          <IconButton
            icon={row.open ? ChevronDown : ChevronRight}
            label={`${row.open ? 'Close' : 'Open'} ${path}`}
            onClick={toggle}
          />
        )}
        <label title={path}>
          <input
            type="checkbox"
            aria-label={path}
            checked={ticked > 0}
            indeterminate={ticked > 0 && ticked < inside.length}
            onChange={tick}
          />
          <span>{'file' in row ? baseName(path) : `${row.folder.name}/`}</span>
        </label>
        <span class="muted">
          {'file' in row ? sizeOf(inside) : `${count(inside.length, 'file')}, ${sizeOf(inside)}`}
        </span>
      </li>
    );
  };
  const rows = rowsOf(tree, (path) => toggled.value.has(`${path}/`) !== files.length <= FEW_FILES);
  return (
    <FormDialog
      title={title}
      verb={verb}
      wide
      disabled={chosen.files.length === 0}
      submit={(signal) => submit(chosen, signal)}
      waiting={progress.value && progressWords(progress.value)}
    >
      {notes.map((warning) => (
        <p key={warning} class="note warning">
          {warning}
        </p>
      ))}
      <h3>
        To be shared: {count(chosen.files.length, 'file')}, {sizeOf(chosen.files)}
      </h3>
      {files.length > 0 && <LongList class="choice" label="To be shared" items={rows} row={draw} />}
      <Skipped skipped={selection.skipped} />
      {children}
    </FormDialog>
  );
}
