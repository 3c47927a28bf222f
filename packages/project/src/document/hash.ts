import { type Bytes, sha256, toHex } from '@crabrix/protocol';
import { FILE_DIGEST_BYTES, type PlacedFile } from './file.ts';

export function digest(data: Bytes | string, hexDigits = 32): string {
  return toHex(sha256(data).subarray(0, hexDigits / 2));
}

export function revisionOf(settings: unknown[], files: readonly PlacedFile[], recovery: readonly PlacedFile[]): string {
  const head = sha256(JSON.stringify(settings));
  const all = new Uint8Array(head.length + FILE_DIGEST_BYTES * (files.length + recovery.length));
  all.set(head);
  let at = head.length;
  for (const list of [files, recovery]) {
    for (const file of list) {
      all.set(file.digest, at);
      at += FILE_DIGEST_BYTES;
    }
  }
  return digest(all);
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

/** Short, since the document keeps them all: it only has to tell a retry from a reused operation ID. */
export function operationsHash(operations: unknown): string {
  return digest(canonical(operations), 12);
}
