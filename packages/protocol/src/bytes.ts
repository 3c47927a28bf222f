import { platform } from '#platform';
import type { Bytes } from './crypto/platform.ts';

export { fromHexString as fromHex, toHexString as toHex } from 'lib0/buffer';

export const { randomBytes, sha256 } = platform;

export function concat(...parts: Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** Not constant-time: compare hashes of secrets, never the secrets. */
export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
