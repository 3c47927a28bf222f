export { diffViews } from './document/diff.ts';
export { operationsHash, planHash } from './document/hash.ts';
export type { Author, CommitRecord, Message } from './document/journal.ts';
export { Project, type Touched } from './document/project.ts';
export { Revisions } from './document/revisions.ts';
export {
  type Blocker,
  EDITIONS,
  type Edition,
  type FileRef,
  type FileView,
  findFile,
  type ProjectView,
  type RecoveryView,
} from './document/view.ts';
export { type Change, draftChanges, draftProject, MAX_EDITS, type Settings } from './drafts/changes.ts';
export type { Draft, FileChange, Outline } from './drafts/draft.ts';
export { checkTyping } from './drafts/limits.ts';
export { draftOperations, type Operation } from './drafts/operations.ts';
export type { DraftOptions } from './drafts/staging.ts';
export { normalizePath, pathProblem } from './paths/path.ts';
export type { Edit } from './text/edit.ts';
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
} from './text/text.ts';
