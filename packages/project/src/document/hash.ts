import { sha256, toHex } from '@crabrix/protocol';
import type { FileView, ProjectView } from './view.ts';

export function digest(text: string, hexDigits = 32): string {
  return toHex(sha256(text).subarray(0, hexDigits / 2));
}

const fileDigests = new WeakMap<FileView, string>();

function fileDigest(file: FileView): string {
  const known = fileDigests.get(file) ?? JSON.stringify([file.id, file.path, file.conflict, digest(file.text)]);
  fileDigests.set(file, known);
  return known;
}

export function revisionOf({ name, entryFile, edition, files, recovery }: Omit<ProjectView, 'revision'>): string {
  return digest(`${JSON.stringify([name, entryFile, edition])}${files.map(fileDigest)}|${recovery.map(fileDigest)}`);
}

/** JSON in which neither the order of keys nor an absent field makes a difference. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item;
    const entries = Object.entries(item).filter(([, field]) => field !== null);
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function planHash(revision: string, operations: readonly unknown[]): string {
  return digest(canonical([revision, operations]));
}

/** Short, since the document keeps hundreds: it only has to tell a retry from a reused operation ID. */
export function operationsHash(operations: unknown): string {
  return digest(canonical(operations), 12);
}
