import { fromHex, toHex } from '../bytes.ts';
import type { Bytes } from '../crypto/platform.ts';
import { DEFAULT_LIMITS, type Limits } from '../limits.ts';
import {
  below,
  bytes,
  type Field,
  fixed,
  flag,
  list,
  mapped,
  oneOf,
  record,
  text,
  uint,
  union,
  type ValueOf,
} from './codec.ts';

export const PROTOCOL_VERSION = 2;

/** Conflict keys are below this. */
export const CONFLICT_KEYS = 65_536;
/** One sealed piece of a file: 128 KiB, and what sealing adds. */
export const MAX_BLOB_BYTES = 129 * 1024;
/** One sealed question. */
export const MAX_QUESTION_BYTES = 4096;
/** The packets and IDs in one `put`, which every relay reads whatever its limits. */
export const MAX_PUT_BYTES = 1024 * 1024;
/** The blobs that one `get` may name. */
export const MAX_GET_IDS = 256;
/** The blobs that one `put`, `lacks` or `drop` may name. */
export const MAX_BLOB_IDS = 4096;

const hex = (length: number): Field<string> => mapped(fixed(length), toHex, (value) => fromHex(value) as Bytes);

export const roomIdField = hex(16);
export const seatIdField = hex(8);
export const epochField = hex(8);

const mode = oneOf('edit', 'view');
const token = fixed(16);
const seatSecret = fixed(16);
const conflictKeys = list(below(CONFLICT_KEYS), CONFLICT_KEYS);
const blobId = hex(16);
const blobIds = list(blobId, MAX_BLOB_IDS);
const blob = record({ id: blobId, packet: bytes });
const joining = { roomId: roomIdField, token, seatSecret, epoch: epochField, number: uint };
const piece = { last: flag, data: bytes };
const peer = { seat: seatIdField, mode, presence: bytes };

// Limits travel by name, so that a relay can gain one without a new protocol version.
const limits: Field<Limits> = mapped(
  list(record({ name: text, value: uint })),
  (given) => ({ ...DEFAULT_LIMITS, ...Object.fromEntries(given.map(({ name, value }) => [name, value])) }),
  (values) => (Object.keys(DEFAULT_LIMITS) as (keyof Limits)[]).map((name) => ({ name, value: values[name] })),
);

/** What a client says. A frame is one binary WebSocket message: its position in this list, then its fields. */
export const clientFrame = union({
  /** Takes a seat and asks for the log after `number` of `epoch`. */
  join: joining,
  /** Creates or restores a room unless it exists, then joins it. `credential` is a create token or a permit. */
  create: { header: bytes, token, seatSecret, credential: text, snapshot: bytes },
  /** Adds an update: `always`, or if after `since` none came (`exact`), or none wrote key 0 or one of `reads` (`merge`). */
  append: {
    condition: oneOf('always', 'exact', 'merge'),
    since: uint,
    reads: conflictKeys,
    writes: conflictKeys,
    packet: bytes,
  },
  /** Replaces the log up to `number`. */
  snapshot: { number: uint, packet: bytes },
  /** Asks again for the log after `number`, and says whether the snapshot last sent could not be opened. */
  catchUp: { epoch: epochField, number: uint, unreadable: flag },
  /** Replaces this seat's sealed state. */
  presence: { packet: bytes },
  /** A sealed runtime message for one other editor. Not stored. */
  signal: { to: seatIdField, packet: bytes },
  /** Asks for a `pong`, to notice a link that has gone silent. */
  ping: {},
  /** Gives up the seat on purpose. */
  leave: {},
  /** Shows the creator's signed end. It needs no seat, and `credential` only if the relay does not know the room. */
  end: { header: bytes, credential: text, order: bytes },
  /** Stores all of these blobs or none. An ID keeps its first packet. */
  put: { blobs: list(blob, MAX_BLOB_IDS) },
  /** Asks for blobs. */
  get: { ids: list(blobId, MAX_GET_IDS) },
  /** Asks which of these blobs the room lacks. */
  lacks: { ids: blobIds },
  /** Forgets blobs. Not answered. */
  drop: { ids: blobIds },
  /** Part of a large frame. */
  piece,
  /** Says that this client is still reading, since the relay's own ping may be far back in its queue. */
  progress: {},
  /** As `join`, but for a viewer's seat whatever the token. */
  watch: joining,
  /** A signed order of the creator's: a door, or ahead of a join also the creator's pass. */
  order: { packet: bytes },
  /** A viewer's sealed question for everyone. Not stored. */
  ask: { packet: bytes },
});

/** What a relay says. */
export const relayFrame = union({
  /** A refusal. First in the list and the same in every version, so that any client can read a 426. */
  refusal: { status: uint, reason: text, head: uint },
  /** Opens every connection. `epoch` is that of a room which it creates; `joinOnly` says that it can only restore one. */
  greeting: { now: uint, epoch: epochField, publicUrl: text, limits, joinOnly: flag },
  /** The seat is taken. A `sync` follows. */
  welcome: { header: bytes, permit: text, peers: list(record(peer)) },
  /** The updates after number `base`, behind the snapshot at `base` if the client needs it. */
  sync: { epoch: epochField, base: uint, snapshot: bytes, packets: list(bytes) },
  /** Someone else's update. */
  entry: { number: uint, packet: bytes },
  /** The client's own update is entry `number`. */
  ack: { number: uint },
  /** Asks this editor for a snapshot. */
  compact: { urgent: flag },
  /** A seat was taken, or its state changed. */
  peer,
  /** A seat is free: given up, or its socket was lost. */
  left: { seat: seatIdField, deliberate: flag },
  /** A runtime message from another editor. */
  signal: { from: seatIdField, packet: bytes },
  /** Answers `ping`, behind all that the room had accepted by then, with the last number sent on this socket. */
  pong: { head: uint },
  /** Answers `put`. Not accepted means that there is no space. */
  stored: { accepted: flag },
  /** Answers `get` with the first of its blobs, at least one. An absent one is empty. */
  blobs: { packets: list(bytes, MAX_GET_IDS) },
  /** Answers `lacks`. */
  lacking: { ids: blobIds },
  /** Part of a large frame. */
  piece,
  /** Another piece's worth of bytes has arrived. */
  progress: {},
  /** The room's door, or its end. */
  order: { packet: bytes },
  /** A viewer's question. */
  question: { from: seatIdField, packet: bytes },
  /** Answers `ask`. Not accepted means that there have been too many. */
  asked: { accepted: flag },
  /** Blobs of a small room, unasked, ahead of a newcomer's `sync`. */
  preload: { blobs: list(blob, MAX_BLOB_IDS) },
});

export type Mode = 'edit' | 'view';
export type ClientFrame = ValueOf<typeof clientFrame>;
export type RelayFrame = ValueOf<typeof relayFrame>;
export type ClientFrameOf<Type extends ClientFrame['type']> = Extract<ClientFrame, { type: Type }>;
export type RelayFrameOf<Type extends RelayFrame['type']> = Extract<RelayFrame, { type: Type }>;
export type SealedBlob = ValueOf<typeof blob>;
export type Condition = ClientFrameOf<'append'>['condition'];

/** The epoch of a client that holds no log yet. */
export const NO_EPOCH = '0'.repeat(16);
