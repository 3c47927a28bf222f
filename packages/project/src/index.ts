export { type Change, draftChanges, draftProject, MAX_EDITS, type Settings } from './changes.ts';
export { diffViews } from './diff.ts';
export type { Draft, FileChange, Outline } from './draft.ts';
export type { Edit } from './edit.ts';
export { operationsHash, planHash } from './hash.ts';
export type { Author, CommitRecord, Message } from './journal.ts';
export { draftOperations, type Operation } from './operations.ts';
export { normalizePath, pathProblem } from './path.ts';
export { Project, type Touched } from './project.ts';
export { Revisions } from './revisions.ts';
export { checkTyping } from './size.ts';
export {
  checkMessage,
  checkName,
  lineAt,
  MAX_MESSAGE_LENGTH,
  MAX_NAME_LENGTH,
  normalizeText,
  readName,
  splitLines,
  splitsPair,
  utf8Length,
} from './text.ts';
export {
  type Blocker,
  EDITIONS,
  type Edition,
  type FileRef,
  type FileView,
  findFile,
  type ProjectView,
  type RecoveryView,
} from './view.ts';
export type { DraftOptions } from './workspace.ts';
