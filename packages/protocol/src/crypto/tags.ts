import { platform } from '#platform';
import { sha256, toHex } from '../bytes.ts';
import { CONFLICT_KEYS } from '../wire/frames.ts';
import { ROOM_FORMAT } from '../wire/header.ts';
import type { Bytes } from './platform.ts';

/** Names that a relay can compare and cannot read or guess, since they are hashed under a key that it lacks. */
export class Tags {
  private constructor(private readonly key: string) {}

  static async for(contentKey: Bytes): Promise<Tags> {
    return new Tags(toHex(await platform.derive(contentKey, `crabrix/${ROOM_FORMAT}/tags`)));
  }

  blobId(name: string, piece: number): string {
    return toHex(sha256(`${this.key} blob ${name} ${piece}`).subarray(0, 16));
  }

  /** Never 0, which stands for everything. Two names that share a key cost a commit one more attempt. */
  conflictKeys(names: readonly string[]): number[] {
    const keyOf = (name: string): number => {
      const [high = 0, middle = 0, low = 0] = sha256(`${this.key} conflict ${name}`);
      return 1 + (((high << 16) | (middle << 8) | low) % (CONFLICT_KEYS - 1));
    };
    // In order, so that a key's place says nothing of its kind.
    return [...new Set(names.map(keyOf))].sort((a, b) => a - b);
  }
}
