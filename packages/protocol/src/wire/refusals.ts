import { CrabrixError, type ErrorCode } from '../errors.ts';
import { limitFlag } from '../limits.ts';

type Refusal = readonly [status: number, code: ErrorCode, message: string, action?: string];

function raisedBy(...limits: string[]): string {
  return `The relay's operator can raise ${limits.map(limitFlag).join(' or ')}.`;
}

/** Every reason for which a relay refuses. */
const REFUSALS = {
  malformed: [400, 'OPERATION_FAILED', 'The relay could not read what this client sent.'],
  denied: [403, 'ACCESS_DENIED', 'The relay does not accept this link for the room.'],
  'create-token': [
    403,
    'ACCESS_DENIED',
    'This relay creates rooms only for holders of its create token.',
    "Ask the relay's operator for the token, and pass it as createToken or CRABRIX_CREATE_TOKEN.",
  ],
  'join-only': [
    403,
    'ACCESS_DENIED',
    "This address is a tunnel to someone's machine. Visitors can join its rooms, but cannot create any.",
    'Create the room on a relay of your own: leave out relay and CRABRIX_RELAY, and one starts on this machine.',
  ],
  origin: [
    403,
    'ACCESS_DENIED',
    'The relay does not answer under this address.',
    "Use the relay's public URL, or start it with --public-url set to this address.",
  ],
  lifetime: [
    403,
    'LIMIT_EXCEEDED',
    'The relay does not keep a room for that long.',
    `Choose a shorter lifetime. ${raisedBy('maxLifetimeMinutes')}`,
  ],
  'read-only': [403, 'READ_ONLY', 'A view link cannot change the room.'],
  locked: [
    403,
    'ACCESS_DENIED',
    'The creator has locked the room, so nobody new can enter.',
    'Ask the creator to unlock it. If that is you, pass your key as creatorKey or CRABRIX_CREATOR_KEY.',
  ],
  removed: [403, 'ACCESS_DENIED', 'The creator removed you from the room.', 'Ask the creator to let you in again.'],
  unknown: [
    404,
    'ROOM_NOT_FOUND',
    'The relay has no such room. If it has restarted, the room is back once an editor who was in it reconnects.',
  ],
  'first-frame': [408, 'RELAY_UNAVAILABLE', 'The relay waited too long for this client to join.'],
  conflict: [409, 'REVISION_CONFLICT', 'The room changed first.'],
  full: [
    409,
    'ROOM_BUDGET_EXCEEDED',
    'The room has used up the space that the relay gives it.',
    `Purge deleted files, or create a new room with the same files. ${raisedBy('maxRoomBytes', 'maxLogBytes', 'maxBytesPerAddress', 'maxMemoryBytes')}`,
  ],
  seats: [
    409,
    'PARTICIPANT_LIMIT_REACHED',
    'Every seat for this kind of link is taken.',
    `Wait for someone to leave, or ask for a view link. ${raisedBy('maxEditors', 'maxViewers')}`,
  ],
  displaced: [409, 'OPERATION_FAILED', 'Another connection took over this seat.'],
  expired: [410, 'ROOM_EXPIRED', 'The room has expired.'],
  ended: [410, 'ROOM_EXPIRED', 'The creator ended the room.'],
  'too-large': [
    413,
    'LIMIT_EXCEEDED',
    'The relay does not accept a message of that size.',
    `Send less. ${raisedBy('maxLogBytes', 'maxRoomBytes')}`,
  ],
  protocol: [426, 'CLIENT_UPDATE_REQUIRED', 'The relay speaks another version of the protocol.'],
  format: [426, 'CLIENT_UPDATE_REQUIRED', 'The relay does not know this room format.'],
  rate: [
    429,
    'RATE_LIMITED',
    'This client sent messages faster than the relay allows.',
    `Wait a moment and try again. ${raisedBy('maxMessagesPerSecond')}`,
  ],
  sockets: [
    429,
    'RATE_LIMITED',
    'This address has too many connections to the relay.',
    `Close one and try again. ${raisedBy('maxSocketsPerAddress')}`,
  ],
  budget: [
    429,
    'RATE_LIMITED',
    'This address has used up its share of rooms or space on the relay.',
    `End a room that you no longer need, or wait for one to expire. ${raisedBy('maxRoomsPerAddress', 'maxBytesPerAddress')}`,
  ],
  internal: [
    500,
    'RELAY_UNAVAILABLE',
    'The relay ran into a fault of its own.',
    "Try again. If it goes on, the relay's log shows its operator where.",
  ],
  capacity: [
    503,
    'RELAY_UNAVAILABLE',
    'The relay is at capacity.',
    `Try again shortly. ${raisedBy('maxMemoryBytes', 'maxSockets')}`,
  ],
  store: [503, 'RELAY_UNAVAILABLE', 'The relay cannot reach its store.'],
  'newer-room': [
    503,
    'RELAY_UNAVAILABLE',
    'A later version of Crabrix stored this room, and this relay cannot read it.',
    "Ask the relay's operator to upgrade it.",
  ],
  shutdown: [503, 'RELAY_UNAVAILABLE', 'The relay is shutting down.'],
} as const satisfies Record<string, Refusal>;

export type RefusalReason = keyof typeof REFUSALS;

export function refusalStatus(reason: RefusalReason): number {
  return REFUSALS[reason][0];
}

/** A reason that this version does not know is not repeated: it is the relay's text. */
export function refusalError(reason: RefusalReason | (string & {}), status?: number): CrabrixError {
  if (!Object.hasOwn(REFUSALS, reason)) {
    return new CrabrixError('RELAY_UNAVAILABLE', `The relay refused with status ${status}.`, { details: { status } });
  }
  const [knownStatus, code, message, action]: Refusal = REFUSALS[reason as RefusalReason];
  return new CrabrixError(code, message, { action, details: { status: knownStatus, reason } });
}
