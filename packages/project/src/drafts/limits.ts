import { CrabrixError, type Limits } from '@crabrix/protocol';
import type { Blocker, ProjectView } from '../document/view.ts';
import { quote } from '../paths/path.ts';

interface Sized {
  readonly id: string;
  readonly path: string;
  readonly bytes: number;
}

interface Excess extends Blocker {
  limit: number;
  actual: number;
}

export function totalBytes(files: readonly Pick<Sized, 'bytes'>[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The limits that `files` pass, leaving out those which they pass by no more than `before` did. */
function excesses(files: readonly Sized[], limits: Limits, before: readonly Sized[] = []): Excess[] {
  const found: Excess[] = [];
  for (const { id, path, bytes } of files) {
    if (bytes > limits.maxFileBytes && bytes > (before.find((old) => old.id === id)?.bytes ?? 0)) {
      const message = `${quote(path)} comes to ${bytes} bytes; the limit for a file is ${limits.maxFileBytes}.`;
      found.push({ reason: 'file-too-large', message, path, limit: limits.maxFileBytes, actual: bytes });
    }
  }
  if (files.length > Math.max(limits.maxFiles, before.length)) {
    const message = `The project comes to ${files.length} files; the limit is ${limits.maxFiles}.`;
    found.push({ reason: 'too-many-files', message, limit: limits.maxFiles, actual: files.length });
  }
  const bytes = totalBytes(files);
  if (bytes > Math.max(limits.maxProjectBytes, totalBytes(before))) {
    const message = `The files come to ${bytes} bytes together; the limit is ${limits.maxProjectBytes}.`;
    found.push({ reason: 'project-too-large', message, limit: limits.maxProjectBytes, actual: bytes });
  }
  return found;
}

/** Refuses growth past a limit. A project that simultaneous edits pushed past one may stay as it is, or shrink. */
export function checkGrowth(before: readonly Sized[], after: readonly Sized[], limits: Limits): void {
  const [excess] = excesses(after, limits, before);
  if (!excess) return;
  const { message, ...details } = excess;
  const remedy = excess.reason === 'file-too-large' ? 'Split or shorten the file' : 'Delete or combine files';
  throw new CrabrixError('LIMIT_EXCEEDED', message, {
    action: `${remedy}, or use a relay with higher limits.`,
    details,
  });
}

export function checkRecovery(before: readonly Sized[], after: readonly Sized[], limits: Limits): void {
  const { maxRecoveryFiles, maxRecoveryBytes } = limits;
  const bytes = totalBytes(after);
  const fits =
    after.length <= Math.max(maxRecoveryFiles, before.length) &&
    bytes <= Math.max(maxRecoveryBytes, totalBytes(before));
  if (fits) return;
  const message =
    `The recovery list would hold ${after.length} files of ${bytes} bytes; ` +
    `the limits are ${maxRecoveryFiles} files and ${maxRecoveryBytes} bytes.`;
  throw new CrabrixError('RECOVERY_FULL', message, {
    action: 'Remove a row of the recovery list for good with the purge operation, then delete again.',
    details: { recovery: before.slice(0, maxRecoveryFiles).map(({ id, path, bytes }) => ({ id, path, bytes })) },
  });
}

/** Call before typing enters the document: `byteDelta` is the UTF-8 bytes it adds, less those it removes. */
export function checkTyping(view: ProjectView, fileId: string, byteDelta: number, limits: Limits): void {
  if (byteDelta <= 0) return;
  const grow = (rows: readonly Sized[]): Sized[] =>
    rows.map(({ id, path, bytes }) => ({ id, path, bytes: id === fileId ? bytes + byteDelta : bytes }));
  checkGrowth(view.files, grow(view.files), limits);
  // A file that was deleted under the typist's hands is still held to the limit for one file.
  const deleted = view.recovery.filter(({ id }) => id === fileId);
  checkGrowth(deleted, grow(deleted), limits);
}

/** Why the project cannot run. */
export function blockers(files: readonly (Sized & { conflict: boolean })[], hasEntry: boolean, limits: Limits) {
  const blocked: Blocker[] = excesses(files, limits).map(({ limit, actual, ...blocker }) => blocker);
  if (!hasEntry) {
    blocked.push({ reason: 'no-entry', message: 'There is no entry file. Choose one, or create main.rs.' });
  }
  for (const { path } of files.filter(({ conflict }) => conflict)) {
    const message = `${quote(path)} asked for a path that is taken or not allowed. Move it or delete it.`;
    blocked.push({ reason: 'path-conflict', message, path });
  }
  return blocked;
}

export function checkCount(what: string, actual: number, limit: number): void {
  if (actual <= limit) return;
  throw new CrabrixError('LIMIT_EXCEEDED', `There are ${actual} ${what}; the limit for one call is ${limit}.`, {
    action: 'Spread them over several calls.',
    details: { limit, actual },
  });
}
