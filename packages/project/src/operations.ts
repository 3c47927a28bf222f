import { CrabrixError } from '@crabrix/protocol';
import { type Draft, finishDraft } from './draft.ts';
import { normalizePath, quote } from './path.ts';
import { checkCount } from './size.ts';
import type { Edition, FileRef, ProjectView } from './view.ts';
import { type DraftOptions, type Row, Workspace } from './workspace.ts';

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
  const workspace = new Workspace(view, options);
  for (const [index, operation] of operations.entries()) {
    try {
      perform(workspace, operation);
    } catch (error) {
      if (!(error instanceof CrabrixError)) throw error;
      const prefix = operations.length > 1 ? `Operation ${index + 1} (${operation.kind}): ` : '';
      throw new CrabrixError(error.code, prefix + error.message, {
        action: error.action,
        details: { ...error.details, operation: index + 1 },
      });
    }
  }
  return finishDraft(workspace);
}

function perform(workspace: Workspace, operation: Operation): void {
  switch (operation.kind) {
    case 'create':
      workspace.create(normalizePath(operation.path), operation.text ?? '');
      break;
    case 'copy': {
      const { text, seen } = workspace.find(operation.file);
      workspace.create(normalizePath(operation.path), text).seen = seen;
      break;
    }
    case 'write':
      workspace.write(workspace.find(operation.file), operation.text);
      break;
    case 'move':
      workspace.place([[workspace.find(operation.file), normalizePath(operation.path)]]);
      break;
    case 'moveFolder':
      moveFolder(workspace, normalizePath(operation.from, 'folder'), normalizePath(operation.to, 'folder'));
      break;
    case 'delete':
      workspace.delete(workspace.find(operation.file));
      break;
    case 'deleteFolder':
      for (const row of filesIn(workspace, normalizePath(operation.path, 'folder'))) workspace.delete(row);
      break;
    case 'restore':
      restore(workspace, operation.id, operation.path);
      break;
    case 'purge':
      deletedRow(workspace, operation.id).state = 'purged';
      break;
    case 'setEntry':
      workspace.setEntry(workspace.find(operation.file));
      break;
    case 'setEdition':
      workspace.setEdition(operation.edition);
      break;
    case 'setName':
      workspace.setName(operation.name);
      break;
    default:
      operation satisfies never;
      throw new CrabrixError('INVALID_ARGUMENT', 'There is no operation of that kind.');
  }
}

function filesIn(workspace: Workspace, folder: string): Row[] {
  const rows = workspace.live.filter(({ path }) => path.startsWith(`${folder}/`));
  if (rows.length > 0) return rows;
  if (workspace.base?.files.some(({ path }) => path.startsWith(`${folder}/`))) {
    if (!workspace.view.files.some(({ path }) => path.startsWith(`${folder}/`))) {
      throw workspace.conflict(folder, 'was moved or deleted');
    }
  }
  throw new CrabrixError('FILE_NOT_FOUND', `No file is in the folder ${quote(folder)}.`, { details: { path: folder } });
}

function moveFolder(workspace: Workspace, from: string, to: string): void {
  const rows = filesIn(workspace, from);
  if (to.startsWith(`${from}/`)) {
    throw new CrabrixError('INVALID_ARGUMENT', `The folder ${quote(from)} cannot move into itself.`, {
      action: 'Move it to another name first, or move its files one by one.',
    });
  }
  workspace.place(rows.map((row) => [row, normalizePath(to + row.path.slice(from.length))]));
}

function restore(workspace: Workspace, id: string, path: string | undefined): void {
  const row = deletedRow(workspace, id);
  if (path === undefined && !row.placed && workspace.view.recovery.some((old) => old.id === id && old.orphan)) {
    throw new CrabrixError('INVALID_ARGUMENT', `The file ${quote(id)} has no path to go back to.`, {
      action: 'Give the restore operation a path.',
    });
  }
  workspace.place([[row, path === undefined ? row.path : normalizePath(path)]]);
}

function deletedRow(workspace: Workspace, id: string): Row {
  const row = workspace.rows.find(({ origin }) => origin?.id === id);
  if (row?.state === 'deleted') return row;
  const live = row?.state === 'live' ? ` It belongs to ${quote(row.path)}, which is not deleted.` : '';
  throw new CrabrixError('FILE_NOT_FOUND', `Nothing in the recovery list has the ID ${quote(id)}.${live}`, {
    action: 'Take the ID from the recovery list in status.',
    details: { id },
  });
}
