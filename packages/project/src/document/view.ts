import { CrabrixError } from '@crabrix/protocol';
import type { Content } from '../content/content.ts';
import { foldPath, lowerBound, normalizePath, quote, splitPath } from '../paths/path.ts';
import type { PathSet } from '../paths/path-set.ts';

export const EDITIONS = ['2015', '2018', '2021', '2024'] as const;
export type Edition = (typeof EDITIONS)[number];

export type FileRef = { id: string } | { path: string };

/** A file as the room began with it. */
export interface Original {
  readonly path: string;
  readonly executable: boolean;
  readonly content: Content;
}

/** Its content is read through getters, which spreading it would lose. */
export interface FileView extends Content {
  readonly id: string;
  readonly path: string;
  readonly executable: boolean;
  /** The file cannot have the path it asked for. In the recovery list: restoring it needs another path. */
  readonly conflict: boolean;
  /** The path it asked for, when that is a valid one which another file holds. */
  readonly claim?: string;
  /** It is in the recovery list. */
  readonly deleted: boolean;
  /** Its record has no path at all. */
  readonly orphan: boolean;
  /** Absent for a file that was added later, and in a room that 0.1.0 made. */
  readonly original?: Original;
}

export interface Blocker {
  readonly reason: 'no-entry' | 'path-conflict' | 'too-many-files' | 'file-too-large' | 'project-too-large';
  readonly message: string;
  readonly path?: string;
}

/** The project at one moment. It never changes, and shares unchanged files with its neighbours. */
export interface ProjectView {
  readonly revision: string;
  readonly name: string;
  readonly entryFile: string | null;
  /** The file last chosen as the entry. While that one is deleted, `entryFile` is the default, if there is one. */
  readonly entryId: string | null;
  readonly edition: Edition;
  /** Both in the order of their paths. */
  readonly files: readonly FileView[];
  readonly recovery: readonly FileView[];
  /** Files that the room began with and that are gone for good, under their first paths. */
  readonly purged: readonly { id: string; path: string }[];
  /** False in a room that 0.1.0 made, whose files have no `original`. */
  readonly knowsStart: boolean;
  /** Those of `files`. Change only a copy. */
  readonly paths: PathSet;
  readonly blocked: readonly Blocker[];
  /** Marks a merge base of which only the revision is known. */
  readonly forgotten?: true;
}

type Files = Pick<ProjectView, 'files'>;

const pathOf = ({ path }: { path: string }): string => path;

/** Where `path` is, or would go, in a list in the order of paths. */
export function indexOfPath(files: readonly { path: string }[], path: string): number {
  return lowerBound(files, path, pathOf);
}

export function fileAt({ files }: Files, path: string): FileView | undefined {
  const file = files[indexOfPath(files, path)];
  return file?.path === path ? file : undefined;
}

/** At any depth. */
export function filesIn({ files }: Files, folder: string): FileView[] {
  // "0" is the character after "/".
  return files.slice(indexOfPath(files, `${folder}/`), indexOfPath(files, `${folder}0`));
}

/** Scanning a list costs less than indexing it, until it has been done this often. */
const MAX_SCANS = 16;
const indexes = new WeakMap<readonly FileView[], number | Map<string, FileView>>();

function findId(files: readonly FileView[], id: string): FileView | undefined {
  const index = indexes.get(files) ?? 0;
  if (typeof index !== 'number') return index.get(id);
  indexes.set(files, index < MAX_SCANS ? index + 1 : new Map(files.map((file) => [file.id, file])));
  return files.find((file) => file.id === id);
}

/** A file, or a row of the recovery list. */
export function fileById(view: Pick<ProjectView, 'files' | 'recovery'>, id: string): FileView | undefined {
  return findId(view.files, id) ?? findId(view.recovery, id);
}

/** What `file` is in another view, wherever it has gone. */
export function counterpart(view: ProjectView, file: FileView): FileView | undefined {
  const unmoved = fileAt(view, file.path);
  return unmoved?.id === file.id ? unmoved : fileById(view, file.id);
}

/** Finds a file by path or ID. An ID also finds a row of the recovery list. */
export function findFile(view: ProjectView, given: FileRef): FileView {
  const ref = 'id' in given ? given : { path: normalizePath(given.path) };
  const file = 'id' in ref ? fileById(view, ref.id) : fileAt(view, ref.path);
  if (!file) throw fileNotFound(view, ref);
  return file;
}

type Listing = readonly Pick<FileView, 'id' | 'path'>[];

export function fileNotFound({ files, recovery }: { files: Listing; recovery: Listing }, ref: FileRef): CrabrixError {
  if ('id' in ref) {
    return new CrabrixError('FILE_NOT_FOUND', `No file has the ID ${quote(ref.id)}.`, { details: { id: ref.id } });
  }
  const { path } = ref;
  const deleted = recovery.find((row) => row.path === path);
  if (deleted) {
    return new CrabrixError('FILE_NOT_FOUND', `${quote(path)} was deleted and is in the recovery list.`, {
      action: `Read it by its ID, ${deleted.id}, or bring it back with the restore operation.`,
      details: { path, recoveryId: deleted.id },
    });
  }
  const stem = (of: string): string => foldPath(splitPath(of).name).replace(/\.[^.]*$/, '');
  const paths = files.map((file) => file.path);
  const alike = paths.filter((other) => stem(other) === stem(path) || other.startsWith(`${path}/`));
  const near = (alike.length > 0 ? alike : paths).slice(0, 16);
  const list = near.map(quote).join(', ');
  const hint = alike.length > 0 ? `Did you mean ${list}?` : `The project has ${list || 'no files'}.`;
  return new CrabrixError('FILE_NOT_FOUND', `There is no file ${quote(path)}. ${hint}`, { details: { path, near } });
}
