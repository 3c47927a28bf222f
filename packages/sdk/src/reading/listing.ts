import { byPath, type FileView, type ProjectView, totalBytes } from '@crabrix/project';
import type { FileRow, FolderRow, Listing, RecoveryRow } from '../types/rooms.ts';
import { type Budget, lengthOf } from './budget.ts';

const SHARES = { blocked: 1000, recovery: 1000 };
/** No row of a file is shorter, so a list of many cannot fit and need not be measured. */
const SHORTEST_ROW = 80;

export function fileRow({ id, path, bytes, conflict, binary, executable }: FileView): FileRow {
  return { id, path, bytes, conflict, binary, executable };
}

export function recoveryRow(file: FileView): RecoveryRow {
  return { ...fileRow(file), orphan: file.orphan };
}

export type Shown = Pick<ProjectView, 'files' | 'recovery' | 'blocked'>;

export function listing({ files, recovery, blocked }: Shown): Listing {
  return { files: files.map(fileRow), recovery: recovery.map(recoveryRow), blocked: structuredClone(blocked) };
}

/** As much of a listing as `share` characters hold, with the rest of the tree summed up by folder. */
export function briefListing(shown: Shown, budget: Budget, share: number): Listing {
  const blocked = structuredClone(budget.take(shown.blocked, SHARES.blocked));
  const recovery = budget.take(
    shown.recovery.slice(0, SHARES.recovery / SHORTEST_ROW).map(recoveryRow),
    SHARES.recovery,
  );
  const { files, folders } = summarize(shown.files, Math.min(share, budget.left));
  const left = budget.left;
  const rows = files.slice(0, share / SHORTEST_ROW).map(fileRow);
  const shownFolders = budget.take(folders, Math.max(share / 2, share - lengthOf(rows)));
  const tree = { folders: shownFolders, files: budget.take(rows, share - (left - budget.left)) };
  const isWhole = tree.files.length === shown.files.length && recovery.length === shown.recovery.length;
  const totals = { files: shown.files.length, bytes: totalBytes(shown.files), recovery: shown.recovery.length };
  return { files: tree.files, recovery, blocked, ...(!isWhole && { folders: tree.folders, totals }) };
}

interface Folder extends FolderRow {
  members: readonly FileView[];
}

/** The files directly in a folder, and the folders in it. */
function open({ path: prefix, members }: Pick<Folder, 'path' | 'members'>): { files: FileView[]; folders: Folder[] } {
  const files: FileView[] = [];
  const groups = new Map<string, FileView[]>();
  for (const file of members) {
    const folder = file.path.slice(0, file.path.indexOf('/', prefix.length) + 1);
    if (folder && !groups.has(folder)) groups.set(folder, []);
    (groups.get(folder) ?? files).push(file);
  }
  const folders = [...groups].map(([path, members]) => ({
    path,
    files: members.length,
    bytes: totalBytes(members),
    members,
  }));
  return { files, folders };
}

/** Opens the fullest folders first, for as long as their contents fit. The top's own files may still be too many. */
function summarize(all: readonly FileView[], share: number): { files: readonly FileView[]; folders: FolderRow[] } {
  const rowOf = ({ members, ...row }: Folder): FolderRow => row;
  const lengthOfRows = ({ files, folders }: ReturnType<typeof open>): number =>
    files.length * SHORTEST_ROW > share ? share + 1 : lengthOf([...files.map(fileRow), ...folders.map(rowOf)]);
  if (lengthOfRows({ files: [...all], folders: [] }) <= share) return { files: all, folders: [] };
  let top = open({ path: '', members: all });
  while (top.files.length === 0 && top.folders.length === 1) top = open(top.folders[0] as Folder);
  const { files, folders: waiting } = top;
  const closed: Folder[] = [];
  let left = share - lengthOfRows(top);
  while (waiting.length > 0) {
    const folder = waiting.sort((a, b) => a.files - b.files).pop() as Folder;
    const inside = left > 0 ? open(folder) : undefined;
    const growth = inside ? lengthOfRows(inside) - lengthOf(rowOf(folder)) : 1;
    if (!inside || growth > left) closed.push(folder);
    else {
      left -= growth;
      files.push(...inside.files);
      waiting.push(...inside.folders);
    }
  }
  return { files: files.sort(byPath), folders: closed.map(rowOf).sort(byPath) };
}
