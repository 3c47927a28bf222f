import { utf8Length } from '../text/text.ts';
import { compare, MAX_PATH_BYTES, pathProblem, splitPath, tidyPath } from './path.ts';
import { PathSet } from './path-set.ts';

/** What a file's record says about its place. Nothing about `path` can be trusted. */
export interface Claim {
  id: string;
  path: unknown;
  hasValidPath: boolean;
  deleted: boolean;
}

/** Where a file is shown. */
export interface Place {
  id: string;
  path: string;
  conflict: boolean;
  claim?: string;
  deleted: boolean;
  orphan: boolean;
}

export interface Layout {
  files: Place[];
  recovery: Place[];
  paths: PathSet;
}

export const DEFAULT_ENTRIES = ['main.rs', 'src/main.rs'];

const LIVE = { deleted: false, orphan: false };

/** Gives every record a safe path, and every live file a path of its own. The order of `claims` does not matter. */
export function layOut(claims: readonly Claim[]): Layout {
  const sorted = claims.toSorted((a, b) => compare(a.id, b.id));
  const live = sorted.filter((claim): claim is Claim & { path: string } => !claim.deleted && isNamed(claim.path));
  // Mostly nothing clashes, which one sort shows.
  const wanted = new PathSet(live.filter(({ hasValidPath }) => hasValidPath).map(({ path }) => path));
  const { isSound } = wanted;
  const taken = isSound ? wanted : new PathSet();
  const files: Place[] = [];
  const displaced: typeof live = [];
  for (const claim of live) {
    const { id, path, hasValidPath } = claim;
    if (hasValidPath && (isSound || !taken.clash(path))) {
      if (!isSound) taken.add(path);
      files.push({ id, path, conflict: false, ...LIVE });
    } else displaced.push(claim);
  }
  for (const { id, path, hasValidPath } of displaced) {
    const shown = conflictPath(id, path, taken);
    taken.add(shown);
    files.push({ id, path: shown, conflict: true, ...(hasValidPath && { claim: path }), ...LIVE });
  }
  const recovery = sorted
    .filter(({ path, deleted }) => deleted || !isNamed(path))
    .map(({ id, path, hasValidPath }) => {
      if (!isNamed(path)) return { id, path: `orphan-${id}`, conflict: false, deleted: true, orphan: true };
      const shown = hasValidPath ? path : conflictPath(id, path, taken);
      return { id, path: shown, conflict: taken.clash(shown) !== undefined, deleted: true, orphan: false };
    });
  return { files: files.sort(byPath), recovery: recovery.sort(byPath), paths: taken };
}

/** The file that was chosen, while it is a live Rust file, and otherwise the default. */
export function findEntry<File extends { path: string }>(
  chosen: File | undefined,
  at: (path: string) => File | undefined,
): File | undefined {
  return chosen?.path.endsWith('.rs') ? chosen : DEFAULT_ENTRIES.map(at).find(Boolean);
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return compare(a.path, b.path);
}

function isNamed(path: unknown): path is string {
  return typeof path === 'string' && path !== '';
}

export function isValidPath(path: unknown): path is string {
  return isNamed(path) && path.length <= MAX_PATH_BYTES && tidyPath(path) === path && !pathProblem(path);
}

/** Beside the file that won, if that is possible; otherwise at the top, under a plain name. */
function conflictPath(id: string, wanted: string, taken: PathSet): string {
  const { folder, name } = splitPath(wanted);
  const beside = `${folder}conflict-${id}-${name}`;
  if (isValidPath(wanted) && utf8Length(beside) <= MAX_PATH_BYTES && !taken.clash(beside)) return beside;
  const plain = name.slice(-64).replace(/[^\w.-]/g, '_');
  for (let attempt = 0; ; attempt++) {
    const path = `conflict-${id}-${attempt ? `${attempt}-` : ''}${plain}`;
    const safe = isValidPath(path) ? path : `${path}.txt`;
    if (!taken.clash(safe)) return safe;
  }
}
