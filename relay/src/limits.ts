import { DEFAULT_LIMITS, type Limits } from '@crabrix/protocol';

const MIB = 1024 * 1024;

/** A room's limits, and those that protect the relay itself. */
export interface RelayLimits extends Limits {
  maxRoomsPerAddress: number;
  maxBytesPerAddress: number;
  maxSocketsPerAddress: number;
  maxMessagesPerSecond: number;
  /** How long a socket may stay without joining a room. */
  maxJoinSeconds: number;
  /** What all rooms together may hold. */
  maxMemoryBytes: number;
}

export const DEFAULT_RELAY_LIMITS: Readonly<RelayLimits> = {
  ...DEFAULT_LIMITS,
  maxRoomsPerAddress: 16,
  maxBytesPerAddress: 12 * MIB,
  maxSocketsPerAddress: 128,
  maxMessagesPerSecond: 20_000,
  maxJoinSeconds: 20,
  maxMemoryBytes: 512 * MIB,
};

/** The largest frame that a client has reason to send: a full room's snapshot, with the fields around it. */
export function maxFrameBytes(limits: Limits): number {
  return Math.max(limits.maxRoomBytes, limits.maxSignalBytes, limits.maxPresenceBytes) + 4096;
}
