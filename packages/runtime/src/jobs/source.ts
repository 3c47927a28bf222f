import { sha256, toHex } from '@crabrix/protocol';
import type { SourceFile } from './engine.ts';

/** A file for a job that no room holds. */
export function sourceFile(path: string, text: string): SourceFile {
  const data = (): Uint8Array => new TextEncoder().encode(text);
  return { path, hash: toHex(sha256(text)), binary: false, executable: false, text, data };
}
