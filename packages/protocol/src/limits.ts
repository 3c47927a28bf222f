const KIB = 1024;

/** What a relay allows in one room. Clients take these from its greeting. */
export interface Limits {
  minLifetimeMinutes: number;
  defaultLifetimeMinutes: number;
  maxLifetimeMinutes: number;
  maxEditors: number;
  maxViewers: number;
  maxFiles: number;
  /** UTF-8 bytes in one file. */
  maxFileBytes: number;
  /** UTF-8 bytes in all files together, the recovery list aside. */
  maxProjectBytes: number;
  /** Operations in one plan. */
  maxOperations: number;
  maxRecoveryFiles: number;
  maxRecoveryBytes: number;
  /** Ciphertext in the snapshot and the updates after it. */
  maxRoomBytes: number;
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
  maxEditors: 4,
  maxViewers: 50,
  maxFiles: 16,
  maxFileBytes: 64 * KIB,
  maxProjectBytes: 128 * KIB,
  maxOperations: 32,
  maxRecoveryFiles: 32,
  maxRecoveryBytes: 256 * KIB,
  maxRoomBytes: 1_900_000,
  maxUpdates: 256,
  maxPresenceBytes: 8 * KIB,
  maxSignalBytes: 256 * KIB,
};
