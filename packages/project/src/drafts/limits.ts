import { CrabrixError, type Limits, limitFlag } from '@crabrix/protocol';
import { type Blocker, fileById, indexOfPath, type ProjectView } from '../document/view.ts';
import { quote } from '../paths/path.ts';
import type { Growth } from '../text/text.ts';

/** Matches that one call's edits may replace. Each costs time and memory before the outcome can be measured. */
const MAX_REPLACEMENTS = 2 ** 20;
const MAX_LISTED_ROWS = 32;

export interface Totals {
  files: number;
  bytes: number;
}

interface Excess extends Blocker {
  name: keyof Limits;
  actual: number;
}

export function totalBytes(files: readonly { bytes: number }[]): number {
  let sum = 0;
  for (const { bytes } of files) sum += bytes;
  return sum;
}

export function totalsOf(files: readonly { bytes: number }[]): Totals {
  return { files: files.length, bytes: totalBytes(files) };
}

function fileExcess(path: string, bytes: number, { maxFileBytes }: Limits): Excess {
  const message = `${quote(path)} comes to ${bytes} bytes; the limit for a file is ${maxFileBytes}.`;
  return { reason: 'file-too-large', message, path, name: 'maxFileBytes', actual: bytes };
}

/** The limits that `after` passes, leaving out those which it passes by no more than `before` did. */
function excesses(before: Totals, { files, bytes }: Totals, limits: Limits): Excess[] {
  const found: Excess[] = [];
  if (files > Math.max(limits.maxFiles, before.files)) {
    const message = `The project comes to ${files} files; the limit is ${limits.maxFiles}.`;
    found.push({ reason: 'too-many-files', message, name: 'maxFiles', actual: files });
  }
  if (bytes > Math.max(limits.maxProjectBytes, before.bytes)) {
    const message = `The files come to ${bytes} bytes together; the limit is ${limits.maxProjectBytes}.`;
    found.push({ reason: 'project-too-large', message, name: 'maxProjectBytes', actual: bytes });
  }
  return found;
}

function refusal({ message, name, ...details }: Excess, limits: Limits): CrabrixError {
  const remedy = name === 'maxFileBytes' ? 'Split or shorten the file' : 'Delete or combine files';
  return new CrabrixError('LIMIT_EXCEEDED', message, {
    action: `${remedy}, or use a relay started with a higher ${limitFlag(name)}.`,
    details: { ...details, limit: limits[name] },
  });
}

/** Like the other checks, it refuses only growth: what simultaneous edits pushed past a limit may stay, or shrink. */
export function checkFileSize(path: string, before: number, after: number, limits: Limits): void {
  if (after > Math.max(limits.maxFileBytes, before)) throw refusal(fileExcess(path, after, limits), limits);
}

export function checkTotals(before: Totals, after: Totals, limits: Limits): void {
  const [excess] = excesses(before, after, limits);
  if (excess) throw refusal(excess, limits);
}

export function checkRecovery(before: ProjectView['recovery'], { files, bytes }: Totals, limits: Limits): void {
  const { maxRecoveryFiles, maxRecoveryBytes } = limits;
  const isCrowded = files > Math.max(maxRecoveryFiles, before.length);
  if (!isCrowded && bytes <= Math.max(maxRecoveryBytes, totalBytes(before))) return;
  const message =
    `The recovery list would hold ${files} files of ${bytes} bytes; ` +
    `the limits are ${maxRecoveryFiles} files and ${maxRecoveryBytes} bytes.`;
  const flag = limitFlag(isCrowded ? 'maxRecoveryFiles' : 'maxRecoveryBytes');
  throw new CrabrixError('RECOVERY_FULL', message, {
    action: `Remove a row of the recovery list for good with the purge operation, then delete again. A relay's ${flag} raises the limit.`,
    details: { recovery: before.slice(0, MAX_LISTED_ROWS).map(({ id, path, bytes }) => ({ id, path, bytes })) },
  });
}

/** Call before typing enters the document. */
export function checkTyping(view: ProjectView, fileId: string, { bytes, lines }: Growth, limits: Limits): void {
  const file = fileById(view, fileId);
  if (!file) return;
  const byteDelta = bytes + (file.format?.eol === '\r\n' ? lines : 0);
  // A file that was deleted under the typist's hands is still held to the limit for one file.
  checkFileSize(file.path, file.bytes, file.bytes + byteDelta, limits);
  const totals = totalsOf(view.files);
  if (!file.deleted) checkTotals(totals, { ...totals, bytes: totals.bytes + byteDelta }, limits);
}

/** Bytes that can be typed in any file without reaching a limit. */
export function typingSlack({ files, recovery }: ProjectView, limits: Limits): number {
  const largest = [...files, ...recovery].reduce(
    (most, { bytes, binary }) => (binary ? most : Math.max(most, bytes)),
    0,
  );
  return Math.min(limits.maxFileBytes - largest, limits.maxProjectBytes - totalBytes(files));
}

/** Why the project cannot run. `files` are in the order of their paths. */
export function blockers(
  files: readonly { path: string; bytes: number; conflict: boolean }[],
  hasEntry: boolean,
  limits: Limits,
): Blocker[] {
  const odd = files.filter(({ bytes, conflict }) => conflict || bytes > limits.maxFileBytes);
  const large = odd.flatMap(({ path, bytes }) => (bytes > limits.maxFileBytes ? fileExcess(path, bytes, limits) : []));
  const blocked: Blocker[] = [...large, ...excesses(totalsOf([]), totalsOf(files), limits)].map(
    ({ name, actual, ...blocker }) => blocker,
  );
  // Cargo finds its own targets.
  if (!hasEntry && files[indexOfPath(files, 'Cargo.toml')]?.path !== 'Cargo.toml') {
    blocked.push({ reason: 'no-entry', message: 'There is no entry file. Choose one, or create main.rs.' });
  }
  for (const { path } of odd.filter(({ conflict }) => conflict)) {
    const message = `${quote(path)} asked for a path that is taken or not allowed. Move it or delete it.`;
    blocked.push({ reason: 'path-conflict', message, path });
  }
  return blocked;
}

/** `name` is the relay's limit behind `limit`, if there is one. */
export function checkCount(what: string, actual: number, limit: number, name?: keyof Limits): void {
  if (actual <= limit) return;
  throw new CrabrixError('LIMIT_EXCEEDED', `There are ${actual} ${what}; the limit for one call is ${limit}.`, {
    action: `Spread them over several calls${name ? `, or use a relay started with a higher ${limitFlag(name)}` : ''}.`,
    details: { limit, actual },
  });
}

export function checkReplacements(count: number): void {
  checkCount('replacements', count, MAX_REPLACEMENTS);
}
