import { utf8Length } from '../text/text.ts';
import { MAX_PATH_BYTES, PathSet, pathProblem, splitPath, tidyPath } from './path.ts';

/** What a file's record says about its place. Nothing about `path` can be trusted. */
export interface Claim {
  id: string;
  path: unknown;
  deleted: boolean;
}

/** Where a file is shown. */
export interface Place {
  id: string;
  path: string;
  conflict: boolean;
  claim?: string;
}

export interface Layout {
  files: Place[];
  recovery: (Place & { orphan: boolean })[];
}

export const DEFAULT_ENTRIES = ['main.rs', 'src/main.rs'];

/** Gives every record a safe path, and every live file a path of its own. The order of `claims` does not matter. */
export function layOut(claims: readonly Claim[]): Layout {
  const sorted = claims.toSorted((a, b) => compare(a.id, b.id));
  const taken = new PathSet();
  const files: Place[] = [];
  const displaced: { id: string; path: string }[] = [];
  for (const { id, path, deleted } of sorted) {
    if (deleted || !isNamed(path)) continue;
    if (isValid(path) && !taken.clash(path)) {
      taken.add(path);
      files.push({ id, path, conflict: false });
    } else displaced.push({ id, path });
  }
  for (const { id, path } of displaced) {
    const shown = conflictPath(id, path, taken);
    taken.add(shown);
    files.push({ id, path: shown, conflict: true, ...(isValid(path) && { claim: path }) });
  }
  const recovery = sorted
    .filter(({ path, deleted }) => deleted || !isNamed(path))
    .map(({ id, path }) => {
      if (!isNamed(path)) return { id, path: `orphan-${id}`, conflict: false, orphan: true };
      const shown = isValid(path) ? path : conflictPath(id, path, taken);
      return { id, path: shown, conflict: taken.clash(shown) !== undefined, orphan: false };
    });
  return { files: files.sort(byPath), recovery: recovery.sort(byPath) };
}

export function findEntry<File extends Pick<Place, 'id' | 'path'>>(
  files: readonly File[],
  entryId: string | null,
): File | undefined {
  return (
    files.find(({ id }) => id === entryId) ??
    DEFAULT_ENTRIES.flatMap((entry) => files.filter(({ path }) => path === entry))[0]
  );
}

/** Not by locale, which would differ between clients. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return compare(a.path, b.path);
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

function isNamed(path: unknown): path is string {
  return typeof path === 'string' && path !== '';
}

function isValid(path: string): boolean {
  return path.length <= MAX_PATH_BYTES && tidyPath(path) === path && !pathProblem(path);
}

/** Beside the file that won, if that is possible; otherwise at the top, under a plain name. */
function conflictPath(id: string, wanted: string, taken: PathSet): string {
  const { folder, name } = splitPath(wanted);
  const beside = `${folder}conflict-${id}-${name}`;
  if (isValid(wanted) && utf8Length(beside) <= MAX_PATH_BYTES && !taken.clash(beside)) return beside;
  const plain = name.slice(-64).replace(/[^\w.-]/g, '_');
  for (let attempt = 0; ; attempt++) {
    const path = `conflict-${id}-${attempt ? `${attempt}-` : ''}${plain}`;
    const safe = isValid(path) ? path : `${path}.txt`;
    if (!taken.clash(safe)) return safe;
  }
}
