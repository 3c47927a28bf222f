import type { Blocker, Edition, FileView } from '../document/view.ts';
import { byPath, findEntry, isValidPath, layOut } from '../paths/layout.ts';
import { blockers } from './limits.ts';
import type { Row, Staging } from './staging.ts';

/** The project as a draft would leave it. */
export interface Outline {
  name: string;
  entryFile: string | null;
  edition: Edition;
  files: { path: string; bytes: number }[];
  recovery: { path: string; bytes: number }[];
  blocked: Blocker[];
}

type Listed = Pick<FileView, 'id' | 'path' | 'bytes' | 'conflict'>;

export function outline(staging: Staging, entryId: string | null): Outline {
  const { view, name, edition, limits } = staging;
  const isPlain = !view.files.some(({ conflict }) => conflict) && !view.recovery.some(({ conflict }) => conflict);
  const { files, recovery } = isPlain ? withRows(staging) : laidOut(staging);
  const chosen = files.find(({ id }) => id === entryId);
  const entryFile = findEntry(chosen, (path) => files.find((file) => file.path === path))?.path ?? null;
  const sized = ({ path, bytes }: Listed) => ({ path, bytes });
  const blocked = blockers(files, entryFile !== null, limits);
  return { name, edition, entryFile, files: files.map(sized), recovery: recovery.map(sized), blocked };
}

/** With no conflict, every file that the draft does not name stays where it is. */
function withRows({ view, rows }: Staging): Record<'files' | 'recovery', Listed[]> {
  const named = new Set(rows.map(({ origin }) => origin));
  const list = (files: readonly FileView[], state: Row['state']): Listed[] => {
    const all: Listed[] = files.filter((file) => !named.has(file));
    for (const { id, path, content } of rows.filter((row) => row.state === state)) {
      all.push({ id, path, bytes: content.bytes, conflict: false });
    }
    return all.sort(byPath);
  };
  return { files: list(view.files, 'live'), recovery: list(view.recovery, 'deleted') };
}

function laidOut(staging: Staging): Record<'files' | 'recovery', Listed[]> {
  const rows = staging.everything().filter(({ state }) => state !== 'purged');
  const kept = new Map(rows.map((row) => [row.id, row]));
  const claim = ({ origin, path, placed, state }: Row): string =>
    placed || state !== 'live' ? path : (origin?.claim ?? path);
  const layout = layOut(
    rows.map((row) => ({
      id: row.id,
      path: claim(row),
      hasValidPath: isValidPath(claim(row)),
      deleted: row.state !== 'live',
    })),
  );
  const listed = ({ id, path, conflict }: Omit<Listed, 'bytes'>): Listed => {
    const { origin, placed, content } = kept.get(id) as Row;
    const badPath = !placed && origin?.conflict === true && origin.claim === undefined;
    return { id, path, bytes: content.bytes, conflict: conflict || badPath };
  };
  return { files: layout.files.map(listed), recovery: layout.recovery.map(listed) };
}
