const KIB = 1024;
const MIB = 1024 * KIB;

/** What a relay allows in one room. Clients take these from its greeting. */
export interface Limits {
  minLifetimeMinutes: number;
  defaultLifetimeMinutes: number;
  maxLifetimeMinutes: number;
  maxEditors: number;
  maxViewers: number;
  maxFiles: number;
  /** Bytes in one file. */
  maxFileBytes: number;
  /** Bytes in all files together, the recovery list aside. */
  maxProjectBytes: number;
  /** Operations in one plan. */
  maxOperations: number;
  maxRecoveryFiles: number;
  maxRecoveryBytes: number;
  /** Ciphertext in the blobs and the log. */
  maxRoomBytes: number;
  /** Ciphertext in the log: the snapshot and the updates after it. */
  maxLogBytes: number;
  /** Updates between two snapshots. */
  maxUpdates: number;
  /** One sealed presence state. */
  maxPresenceBytes: number;
  /** One sealed runtime message. */
  maxSignalBytes: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = {
  minLifetimeMinutes: 1,
  defaultLifetimeMinutes: 60,
  maxLifetimeMinutes: 24 * 60,
  maxEditors: 30,
  maxViewers: 200,
  maxFiles: 10_000,
  maxFileBytes: 4 * MIB,
  maxProjectBytes: 64 * MIB,
  maxOperations: 10_000,
  maxRecoveryFiles: 10_000,
  maxRecoveryBytes: 64 * MIB,
  maxRoomBytes: 192 * MIB,
  maxLogBytes: 32 * MIB,
  maxUpdates: 16_384,
  maxPresenceBytes: 8 * KIB,
  maxSignalBytes: 256 * KIB,
};

/** Seats beyond the limits, of either mode, that only the creator can take. */
export const CREATOR_SEATS = 8;

/** The most that a room's log may hold, and so the largest snapshot or update. */
export function logCapacity(limits: Limits): number {
  return Math.min(limits.maxLogBytes, limits.maxRoomBytes);
}

/** The flag of `crabrix relay` that sets a limit: `--max-file-bytes` for `maxFileBytes`. */
export function limitFlag(name: keyof Limits | (string & {})): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}
