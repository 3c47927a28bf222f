import { type Bytes, sha256, toHex } from '@crabrix/protocol';

export function digest(data: Bytes | string, hexDigits = 32): string {
  return toHex(sha256(data).subarray(0, hexDigits / 2));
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
