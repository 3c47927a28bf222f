import type { Bytes, Mode, RefusalReason, RelayFrameOf } from '@crabrix/protocol';

/** One socket's hold on a seat. A later claim on the seat fences it: the store then refuses its writes. */
export interface Claim {
  roomId: string;
  seat: string;
  mode: Mode;
  /** Unique to the socket, across relays. */
  connection: string;
}

export type Peer = RelayFrameOf<'welcome'>['peers'][number];

/** What the watchers of a room hear, in the order in which it happened. */
export type RoomEvent =
  | { kind: 'entry'; number: number; packet: Bytes; connection: string }
  | { kind: 'peer'; peer: Peer; displaced?: string }
  | { kind: 'left'; seat: string; deliberate: boolean }
  | { kind: 'direct'; to: string; frame: Bytes }
  | { kind: 'broadcast'; frame: Bytes }
  | { kind: 'order'; packet: Bytes }
  | { kind: 'closed'; reason: RefusalReason };

export type Value = Bytes | string | number;

/**
 * A condition on a room's fields, and what to report if it does not hold. An absent field is '' or 0.
 * Beside the stored fields there are these, which the store works out:
 *
 *   exists, frozen            1 if the room has a record, and if that may lack its latest writes
 *   room.bytes                what this room is charged
 *   total.bytes, total.rooms  what all rooms are charged
 *   payer.bytes, payer.rooms  what this room's payer is charged; minus infinity if it has none
 *   seats.alike               the other seats of the mode that `sit` asks for
 */
export type Check<Reason> = { else: Reason } & ({ field: string; is: string } | (Bound & { or?: Bound }));

/** Holds while the fields, each times its weight or 1, add up to no more than `atMost`. */
export interface Bound {
  sum: string[];
  weights?: number[];
  atMost: number;
}

/** One atomic step on one room's record of named fields. Its parts take effect in this order, or none does. */
export interface Transaction<Reason = never> {
  checks?: Check<Reason>[];
  /** Starts a record that vanishes at `expiresAt`, or thaws a frozen one, which keeps its payer. */
  open?: { expiresAt: number; payer: string | undefined };
  /** Gives back all that the room is charged, and removes its seats and the fields with none of these prefixes. */
  clear?: { keep: string[] };
  remove?: string[];
  set?: Record<string, Value>;
  add?: [field: string, amount: number][];
  /**
   * Adds one to `head`, stores the packet as `#<head>`, sets each of `stamps` to that number and announces the entry.
   * A stamp that was absent is charged `stampBytes`.
   */
  append?: { packet: Bytes; connection: string; stamps: string[]; stampBytes: number };
  charge?: { bytes: number; rooms?: number };
  /** Sets `connection:<seat>`, keeps `presence:<seat>`, and announces the peer. */
  sit?: Claim;
  announce?: Exclude<RoomEvent, { kind: 'entry' | 'left' }>;
  /** What to give back, also when a check fails: fields, their lengths, the names with a prefix, and the seats. */
  read?: string[];
  measure?: string[];
  list?: string;
  listSeats?: boolean;
}

export interface Outcome<Reason> {
  /** The reason of the first check that did not hold. */
  failed: Reason | undefined;
  /** Text and numbers may come as bytes that `String` decodes. */
  values: (Value | undefined)[];
  lengths: number[];
  names: string[];
  seats: Peer[];
}
