export type { Change, Edition, FileInput, FileRef, Operation } from '@crabrix/project';
export { CrabrixError, type ErrorCode, type ErrorData, type Mode, type Reach } from '@crabrix/protocol';
export { Crabrix } from './crabrix.ts';
export type * from './types/folders.ts';
export type * from './types/jobs.ts';
export type * from './types/rooms.ts';
