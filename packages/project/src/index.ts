export { BlobCache } from './content/blob-cache.ts';
export { type Content, FileBlob, NotLoaded, sameContent } from './content/content.ts';
export { decoded, decodeText, formattedLike, PLAIN, sameFormat, type TextFormat } from './content/encoding.ts';
export { TextContent } from './content/text-content.ts';
export type { EncodedCommit } from './document/commit.ts';
export { type ChangeKind, changedFiles, changesBetween, type FilePair, type ViewChange } from './document/compare.ts';
export { contentsOfDiff, diffViews } from './document/diff.ts';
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
  fileAt,
  fileById,
  filesIn,
  findFile,
  indexOfPath,
  type Original,
  type ProjectView,
} from './document/view.ts';
export { type Change, draftChanges, draftProject, type FileInput, MAX_EDITS, type Settings } from './drafts/changes.ts';
export type { Draft, FileChange, Footprint } from './drafts/draft.ts';
export { checkTyping, totalBytes, typingSlack } from './drafts/limits.ts';
export { type ByteOperation, draftOperations, type Operation } from './drafts/operations.ts';
export type { Outline } from './drafts/outline.ts';
export type { DraftOptions } from './drafts/staging.ts';
export { byPath } from './paths/layout.ts';
export { foldersOf, foldPath, normalizePath, pathProblem, quote, splitPath } from './paths/path.ts';
export { diffLines, diffText, startDeadline } from './text/diffing.ts';
export type { Edit } from './text/edit.ts';
export { commonLength } from './text/narrowing.ts';
export { applySplices, type Splice, shift } from './text/splice.ts';
export {
  checkMessage,
  checkName,
  type Growth,
  growthOf,
  lineAt,
  MAX_MESSAGE_LENGTH,
  MAX_NAME_LENGTH,
  normalizeText,
  readName,
  splitLines,
  splitsPair,
  utf8Length,
} from './text/text.ts';
