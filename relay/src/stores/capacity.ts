import { maxFrameBytes, type RelayLimits } from '../limits.ts';

/** Charged for a room or its tombstone on top of its ciphertext, so that empty ones are bounded too. */
export const RECORD_BYTES = 1024;
/** Charged for a blob on top of its ciphertext. */
export const BLOB_RECORD_BYTES = 256;
/** Charged for each conflict key that a room has written. */
export const KEY_BYTES = 64;

/** How the memory limit is shared out, in bytes, so that no kind of flood can starve a room that already exists. */
export interface Capacity {
  /** For partly received frames, frames that wait their turn, and what readers have not taken yet. */
  buffers: number;
  /** For all rooms. */
  rooms: number;
  /** The part of `rooms` that new ones may take. The rest is for growth. */
  admission: number;
  /** Set aside for each live room, which can therefore always grow to this size. */
  reserve: number;
}

export function capacityOf(limits: RelayLimits): Capacity {
  const rooms = Math.floor(limits.maxMemoryBytes * 0.75);
  return {
    buffers: Math.max(limits.maxMemoryBytes - rooms, 2 * maxFrameBytes(limits)),
    rooms,
    admission: Math.floor(rooms * 0.8),
    reserve: Math.min(64 * 1024, limits.maxRoomBytes),
  };
}
