import { CrabrixError, DEFAULT_LIMITS, type Limits, logCapacity, MAX_PUT_BYTES } from '@crabrix/protocol';

const MIB = 1024 * 1024;

export const UNLIMITED = Number.MAX_SAFE_INTEGER;

/** A room's limits, and those that protect the relay itself. */
export interface RelayLimits extends Limits {
  maxRoomsPerAddress: number;
  maxBytesPerAddress: number;
  maxSocketsPerAddress: number;
  maxSockets: number;
  maxMessagesPerSecond: number;
  /** How long a socket may stay without joining a room. */
  maxJoinSeconds: number;
  /** What rooms and the buffers of sockets may hold together. */
  maxMemoryBytes: number;
}

export const DEFAULT_RELAY_LIMITS: Readonly<RelayLimits> = {
  ...DEFAULT_LIMITS,
  maxRoomsPerAddress: 64,
  maxBytesPerAddress: 256 * MIB,
  maxSocketsPerAddress: 512,
  maxSockets: 10_000,
  maxMessagesPerSecond: 20_000,
  maxJoinSeconds: 20,
  maxMemoryBytes: 1024 * MIB,
};

const MAY_BE_ZERO: (keyof RelayLimits)[] = ['minLifetimeMinutes', 'maxViewers', 'maxRecoveryFiles', 'maxRecoveryBytes'];

/** Timers and the WebSocket parser count in 31 bits. */
const CEILINGS: Partial<RelayLimits> = {
  maxLifetimeMinutes: 24 * 24 * 60,
  maxJoinSeconds: 3600,
  maxLogBytes: 1024 * MIB,
  maxSignalBytes: 1024 * MIB,
  maxPresenceBytes: 1024 * MIB,
};

/** What a limit must be, if `value` is not that. */
export function limitFault(name: keyof RelayLimits, value: number): string | undefined {
  const [least, most] = [MAY_BE_ZERO.includes(name) ? 0 : 1, CEILINGS[name]];
  if (Number.isSafeInteger(value) && value >= least && value <= (most ?? value)) return undefined;
  return most ? `a whole number from ${least} to ${most}` : `a whole number of at least ${least}`;
}

/** The defaults with an operator's changes. */
export function relayLimits(changes: Partial<RelayLimits> = {}): RelayLimits {
  const invalid = (message: string): CrabrixError =>
    new CrabrixError('INVALID_ARGUMENT', message, { action: 'Correct it; docs/hosting.md lists the limits.' });
  const limits = { ...DEFAULT_RELAY_LIMITS };
  for (const [name, value] of Object.entries(changes) as [keyof RelayLimits, number | undefined][]) {
    if (!Object.hasOwn(limits, name)) throw invalid(`A relay has no limit named ${name}.`);
    limits[name] = value ?? limits[name];
    const fault = limitFault(name, limits[name]);
    if (fault) throw invalid(`The limit ${name} must be ${fault}.`);
  }
  // Sockets must have space for two whole logs, which a low memory limit would otherwise not bound.
  if (!changes.maxLogBytes) limits.maxLogBytes = Math.min(limits.maxLogBytes, Math.ceil(limits.maxMemoryBytes / 10));
  if (limits.minLifetimeMinutes > limits.maxLifetimeMinutes) {
    throw invalid('The shortest lifetime of a room is longer than the longest.');
  }
  return limits;
}

/** How far a reader may fall behind: a full log, or the largest other frame that a room of this size sends. */
export function maxBacklogBytes(limits: Limits): number {
  const blobs = Math.min(limits.maxRoomBytes, MAX_PUT_BYTES);
  return Math.max(logCapacity(limits), blobs, limits.maxSignalBytes, limits.maxPresenceBytes) + 4096;
}

/** The largest frame that a client has reason to send. Blobs that the room has no space for still get an answer. */
export function maxFrameBytes(limits: Limits): number {
  return Math.max(maxBacklogBytes(limits), MAX_PUT_BYTES + 4096);
}

/** A door that names every seat twice over, and those who were removed. */
export function maxOrderBytes(limits: Limits): number {
  return 16 * (limits.maxEditors + limits.maxViewers) + 2048;
}
