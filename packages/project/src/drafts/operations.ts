import { type Bytes, CrabrixError } from '@crabrix/protocol';
import { NotLoaded } from '../content/content.ts';
import type { TextContent } from '../content/text-content.ts';
import { type Edition, type FileRef, filesIn, type ProjectView } from '../document/view.ts';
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

/** For code that has a file's bytes, such as a folder on disk. They go in as they are, line ends included. */
export type ByteOperation =
  | { kind: 'create'; path: string; data: Bytes; executable?: boolean }
  | { kind: 'write'; file: FileRef; data: Bytes }
  /** A `TextContent` spares checking and measuring what has just been decoded. */
  | { kind: 'write'; file: FileRef; text: TextContent | string }
  | { kind: 'setExecutable'; file: FileRef; executable: boolean };

/** Each operation sees what the ones before it did. An error says which of them failed, counting from 1. */
export function draftOperations(
  view: ProjectView,
  operations: readonly (Operation | ByteOperation)[],
  options: DraftOptions,
): Draft {
  checkCount('operations', operations.length, options.limits.maxOperations, 'maxOperations');
  const staging = new Staging(view, options);
  const named = (kind: 'write' | 'copy'): FileRef[] =>
    operations.flatMap((operation) => (operation.kind === kind && 'file' in operation ? operation.file : []));
  staging.require(named('write'));
  staging.require(named('copy'), { binaries: true });
  for (const [index, operation] of operations.entries()) {
    try {
      perform(staging, operation);
    } catch (error) {
      if (!(error instanceof CrabrixError) || error instanceof NotLoaded) throw error;
      const prefix = operations.length > 1 ? `Operation ${index + 1} (${operation.kind}): ` : '';
      throw new CrabrixError(error.code, prefix + error.message, {
        action: error.action,
        details: { ...error.details, operation: index + 1 },
      });
    }
  }
  return finishDraft(staging);
}

function perform(staging: Staging, operation: Operation | ByteOperation): void {
  switch (operation.kind) {
    case 'create':
      if ('data' in operation) staging.create(normalizePath(operation.path), operation.data, operation.executable);
      else staging.create(normalizePath(operation.path), operation.text ?? '');
      break;
    case 'copy': {
      const { content, executable, seen } = staging.find(operation.file);
      staging.create(normalizePath(operation.path), content, executable).seen = seen;
      break;
    }
    case 'write':
      staging.write(staging.find(operation.file), 'data' in operation ? operation.data : operation.text);
      break;
    case 'setExecutable':
      staging.find(operation.file).executable = operation.executable;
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
      for (const row of rowsIn(staging, normalizePath(operation.path, 'folder'))) staging.delete(row);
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

function rowsIn(staging: Staging, folder: string): Row[] {
  const rows = staging.inFolder(folder);
  if (rows.length > 0) return rows;
  const { base, view } = staging;
  if (base && filesIn(base, folder).length > 0 && filesIn(view, folder).length === 0) {
    throw staging.conflict(folder, 'was moved or deleted');
  }
  throw new CrabrixError('FILE_NOT_FOUND', `No file is in the folder ${quote(folder)}.`, { details: { path: folder } });
}

function moveFolder(staging: Staging, from: string, to: string): void {
  const rows = rowsIn(staging, from);
  if (to.startsWith(`${from}/`)) {
    throw new CrabrixError('INVALID_ARGUMENT', `The folder ${quote(from)} cannot move into itself.`, {
      action: 'Move it to another name first, or move its files one by one.',
    });
  }
  staging.place(rows.map((row) => [row, normalizePath(to + row.path.slice(from.length))]));
}

function restore(staging: Staging, id: string, path: string | undefined): void {
  const row = deletedRow(staging, id);
  if (path === undefined && !row.placed && row.origin?.orphan) {
    throw new CrabrixError('INVALID_ARGUMENT', `The file ${quote(id)} has no path to go back to.`, {
      action: 'Give the restore operation a path.',
    });
  }
  staging.place([[row, path === undefined ? row.path : normalizePath(path)]]);
}

function deletedRow(staging: Staging, id: string): Row {
  const row = staging.byId(id);
  if (row?.state === 'deleted') return row;
  const live = row?.state === 'live' ? ` It belongs to ${quote(row.path)}, which is not deleted.` : '';
  throw new CrabrixError('FILE_NOT_FOUND', `Nothing in the recovery list has the ID ${quote(id)}.${live}`, {
    action: 'Take the ID from the recovery list in status.',
    details: { id },
  });
}
