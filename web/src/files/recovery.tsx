import type { FileView } from '@crabrix/project';
import { RotateCcw, Trash2 } from 'lucide-preact';
import { useMemo } from 'preact/hooks';
import { IconButton } from '../ui/icon-button.tsx';
import { LongList } from '../ui/long-list.tsx';
import { baseName, folderOf, size } from '../wording.ts';
import type { TreeProps } from './file-tree.tsx';

/** Files that were deleted from one path are numbered. */
function numbered(recovery: readonly FileView[]): { file: FileView; suffix: string }[] {
  const seen = new Map<string, number>();
  return recovery.map((file) => {
    const number = (seen.get(file.path) ?? 0) + 1;
    seen.set(file.path, number);
    return { file, suffix: number > 1 ? ` (${number})` : '' };
  });
}

export function Recovery({ session, actions }: TreeProps) {
  const { recovery } = session.outline.value;
  const items = useMemo(() => numbered(recovery), [recovery]);
  const [openId, canEdit] = [session.fileId.value, session.canEdit.value];
  if (recovery.length === 0) return null;
  const row = ({ file, suffix }: (typeof items)[number]) => {
    const label = file.path + suffix;
    const about = [size(file.bytes), folderOf(file.path)].filter(Boolean).join(' · ');
    return (
      <li key={file.id} class="row">
        <button
          type="button"
          class="row-name"
          aria-label={`Deleted ${label}`}
          aria-description={about}
          aria-current={openId === file.id}
          title={label}
          onClick={() => session.open(file.id)}
        >
          <span>{baseName(label)}</span>
          <small data-text={about} />
        </button>
        {canEdit && (
          <>
            <IconButton icon={RotateCcw} label={`Restore ${label}`} onClick={() => actions.restore(file)} />
            <IconButton icon={Trash2} label={`Delete ${label} for good`} onClick={() => actions.purge(file)} />
          </>
        )}
      </li>
    );
  };
  return (
    <details class="recovery" open>
      <summary>
        Deleted files <span class="count">{recovery.length}</span>
      </summary>
      <LongList class="recovery-list" label="Deleted files" items={items} row={row} />
    </details>
  );
}
