export { ORIGINALS_DAYS } from './disk/originals.ts';
export type { HeldFile } from './live/held.ts';
export { type FolderNotice, named } from './live/notices.ts';
export { claimFolder, type HeldSummary, LiveFolder, type LiveFolderOptions } from './live-folder.ts';
export { type ReadOptions, readFolder } from './read/read-folder.ts';
export { checkEmpty, writeFolder } from './write-folder.ts';
