import { CrabrixError } from '@crabrix/protocol';
import { foldPath, normalizePath, quote, splitPath } from '../paths/path.ts';

export const EDITIONS = ['2021', '2024'] as const;
export type Edition = (typeof EDITIONS)[number];

export type FileRef = { id: string } | { path: string };

export interface FileView {
  readonly id: string;
  readonly path: string;
  readonly text: string;
  /** In UTF-8. */
  readonly bytes: number;
  /** The file cannot have the path it asked for. In the recovery list: restoring it needs another path. */
  readonly conflict: boolean;
  /** The path it asked for, when that is a valid one which another file holds. */
  readonly claim?: string;
}

export interface RecoveryView extends FileView {
  /** The record has no path at all. */
  readonly orphan: boolean;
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
  readonly files: readonly FileView[];
  readonly recovery: readonly RecoveryView[];
  readonly blocked: readonly Blocker[];
  /** Marks a merge base of which only the revision is known. */
  readonly forgotten?: true;
}

/** Finds a file by path or ID. An ID also finds a row of the recovery list. */
export function findFile(view: ProjectView, ref: FileRef): FileView {
  const path = 'id' in ref ? undefined : normalizePath(ref.path);
  const file =
    'id' in ref
      ? [...view.files, ...view.recovery].find(({ id }) => id === ref.id)
      : view.files.find((file) => file.path === path);
  if (!file) throw fileNotFound(view, path === undefined ? ref : { path });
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
