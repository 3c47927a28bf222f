import type { Bytes } from '@crabrix/protocol';
import { FileBlob } from './content.ts';
import type { Descriptor } from './descriptor.ts';

/** One object for each blob of a room, so that all copies of the document share what has been fetched. */
export class BlobCache {
  readonly #blobs = new Map<string, FileBlob>();

  /** With `data` for a blob that this client has made. */
  get(fileId: string, descriptor: Descriptor, data?: Bytes): FileBlob {
    const fresh = new FileBlob(fileId, descriptor, data);
    // All of the descriptor, so that what a peer claims of a blob never depends on what it claimed before.
    const key = keyOf(fresh);
    const known = this.#blobs.get(key) ?? fresh;
    this.#blobs.set(key, known);
    return known;
  }

  delete(blob: FileBlob): void {
    this.#blobs.delete(keyOf(blob));
  }

  all(): FileBlob[] {
    return [...this.#blobs.values()];
  }
}

function keyOf({ name, hash, bytes, lines, format }: FileBlob): string {
  return `${name} ${hash} ${bytes} ${lines} ${format?.eol}${format?.bom}${format?.mixed}`;
}
