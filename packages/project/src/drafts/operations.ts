import { CrabrixError } from '@crabrix/protocol';
import type { Edition, FileRef, ProjectView } from '../document/view.ts';
import { normalizePath, quote } from '../paths/path.ts';
import { type Draft, finishDraft } from './draft.ts';
import { checkCount } from './limits.ts';
import { type DraftOptions, type Row, Staging } from './staging.ts';

export type Operation =
  | { kind: 'create'; path: string; text?: string }
  | { kind: 'copy'; file: FileRef; path: string }
  | { kind: 'write'; file: FileRef; text: string }
  | { kind: 'move'; file: FileRef; path: string }
  | { kind: 'moveFolder'; from: string; to: string }
  | { kind: 'delete'; file: FileRef }
  | { kind: 'deleteFolder'; path: string }
  | { kind: 'restore'; id: string; path?: string }
  | { kind: 'purge'; id: string }
  | { kind: 'setEntry'; file: FileRef }
  | { kind: 'setEdition'; edition: Edition }
  | { kind: 'setName'; name: string };

/** Each operation sees what the ones before it did. An error says which of them failed, counting from 1. */
export function draftOperations(view: ProjectView, operations: readonly Operation[], options: DraftOptions): Draft {
  checkCount('operations', operations.length, options.limits.maxOperations);
  const staging = new Staging(view, options);
  for (const [index, operation] of operations.entries()) {
    try {
      perform(staging, operation);
    } catch (error) {
      if (!(error instanceof CrabrixError)) throw error;
      const prefix = operations.length > 1 ? `Operation ${index + 1} (${operation.kind}): ` : '';
      throw new CrabrixError(error.code, prefix + error.message, {
        action: error.action,
        details: { ...error.details, operation: index + 1 },
      });
    }
  }
  return finishDraft(staging);
}

function perform(staging: Staging, operation: Operation): void {
  switch (operation.kind) {
    case 'create':
      staging.create(normalizePath(operation.path), operation.text ?? '');
      break;
    case 'copy': {
      const { text, seen } = staging.find(operation.file);
      staging.create(normalizePath(operation.path), text).seen = seen;
      break;
    }
    case 'write':
      staging.write(staging.find(operation.file), operation.text);
      break;
    case 'move':
      staging.place([[staging.find(operation.file), normalizePath(operation.path)]]);
      break;
    case 'moveFolder':
      moveFolder(staging, normalizePath(operation.from, 'folder'), normalizePath(operation.to, 'folder'));
      break;
    case 'delete':
      staging.delete(staging.find(operation.file));
      break;
    case 'deleteFolder':
      for (const row of filesIn(staging, normalizePath(operation.path, 'folder'))) staging.delete(row);
      break;
    case 'restore':
      restore(staging, operation.id, operation.path);
      break;
    case 'purge':
      deletedRow(staging, operation.id).state = 'purged';
      break;
    case 'setEntry':
      staging.setEntry(staging.find(operation.file));
      break;
    case 'setEdition':
      staging.setEdition(operation.edition);
      break;
    case 'setName':
      staging.setName(operation.name);
      break;
    default:
      operation satisfies never;
      throw new CrabrixError('INVALID_ARGUMENT', 'There is no operation of that kind.');
  }
}

function filesIn(staging: Staging, folder: string): Row[] {
  const rows = staging.live.filter(({ path }) => path.startsWith(`${folder}/`));
  if (rows.length > 0) return rows;
  if (staging.base?.files.some(({ path }) => path.startsWith(`${folder}/`))) {
    if (!staging.view.files.some(({ path }) => path.startsWith(`${folder}/`))) {
      throw staging.conflict(folder, 'was moved or deleted');
    }
  }
  throw new CrabrixError('FILE_NOT_FOUND', `No file is in the folder ${quote(folder)}.`, { details: { path: folder } });
}

function moveFolder(staging: Staging, from: string, to: string): void {
  const rows = filesIn(staging, from);
  if (to.startsWith(`${from}/`)) {
    throw new CrabrixError('INVALID_ARGUMENT', `The folder ${quote(from)} cannot move into itself.`, {
      action: 'Move it to another name first, or move its files one by one.',
    });
  }
  staging.place(rows.map((row) => [row, normalizePath(to + row.path.slice(from.length))]));
}

function restore(staging: Staging, id: string, path: string | undefined): void {
  const row = deletedRow(staging, id);
  if (path === undefined && !row.placed && staging.view.recovery.some((old) => old.id === id && old.orphan)) {
    throw new CrabrixError('INVALID_ARGUMENT', `The file ${quote(id)} has no path to go back to.`, {
      action: 'Give the restore operation a path.',
    });
  }
  staging.place([[row, path === undefined ? row.path : normalizePath(path)]]);
}

function deletedRow(staging: Staging, id: string): Row {
  const row = staging.rows.find(({ origin }) => origin?.id === id);
  if (row?.state === 'deleted') return row;
  const live = row?.state === 'live' ? ` It belongs to ${quote(row.path)}, which is not deleted.` : '';
  throw new CrabrixError('FILE_NOT_FOUND', `Nothing in the recovery list has the ID ${quote(id)}.${live}`, {
    action: 'Take the ID from the recovery list in status.',
    details: { id },
  });
}
