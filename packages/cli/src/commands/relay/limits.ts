import { CrabrixError, limitFlag } from '@crabrix/protocol';
import { DEFAULT_RELAY_LIMITS, limitFault, type RelayLimits } from '@crabrix/relay/limits';

const MEANINGS: Record<keyof RelayLimits, string> = {
  minLifetimeMinutes: 'the shortest lifetime of a room',
  defaultLifetimeMinutes: 'the lifetime when a creator chooses none',
  maxLifetimeMinutes: 'the longest lifetime of a room',
  maxEditors: 'editors in a room',
  maxViewers: 'viewers in a room',
  maxFiles: 'files in a project',
  maxFileBytes: 'one file',
  maxProjectBytes: 'all files of a project',
  maxOperations: 'operations in one plan',
  maxRecoveryFiles: 'files in the recovery list',
  maxRecoveryBytes: 'bytes in the recovery list',
  maxRoomBytes: 'ciphertext in a room',
  maxLogBytes: "ciphertext in a room's snapshot and updates",
  maxUpdates: 'updates between two snapshots',
  maxPresenceBytes: "one participant's name and cursor",
  maxSignalBytes: 'one runtime message',
  maxRoomsPerAddress: 'live rooms created from one address',
  maxBytesPerAddress: 'ciphertext in those rooms',
  maxSocketsPerAddress: 'WebSockets from one address',
  maxSockets: 'WebSockets in all',
  maxMessagesPerSecond: 'frames from one socket',
  maxJoinSeconds: 'the time to send a request, and then to join a room',
  maxMemoryBytes: 'rooms and socket buffers together',
};

const UNITS: Record<string, number> = { '': 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

export const LIMIT_SETTINGS = (Object.keys(MEANINGS) as (keyof RelayLimits)[]).map((name) => {
  const words = name.split(/(?=[A-Z])/);
  return {
    name,
    flag: limitFlag(name),
    variable: `CRABRIX_${words.join('_').toUpperCase()}`,
    isSize: words.includes('Bytes'),
    meaning: MEANINGS[name],
    byDefault: DEFAULT_RELAY_LIMITS[name],
  };
});

/** The limits that flags or, failing those, the environment set. */
export function chosenLimits(flags: Partial<Record<keyof RelayLimits, string>> = {}): Partial<RelayLimits> {
  const limits: Partial<RelayLimits> = {};
  for (const { name, flag, variable, isSize } of LIMIT_SETTINGS) {
    const text = flags[name] ?? (process.env[variable] || undefined);
    if (text === undefined) continue;
    const [, digits, unit = ''] = (isSize ? /^(\d+) ?([KMG]iB)?$/ : /^(\d+)$/).exec(text) ?? [];
    const value = Number(digits) * (UNITS[unit] ?? 1);
    const fault = limitFault(name, value);
    if (fault) {
      throw new CrabrixError('INVALID_ARGUMENT', `${name in flags ? flag : variable} must be ${fault}.`, {
        action: isSize ? 'Give a number of bytes, or a size such as 64KiB or 512MiB.' : 'Correct it and start again.',
      });
    }
    limits[name] = value;
  }
  return limits;
}
