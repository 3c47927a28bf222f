import type { Bytes, Cancel, Condition, Mode, RefusalReason, RelayFrameOf } from '@crabrix/protocol';

/** One socket's hold on a seat. A later claim on the seat fences it: the store then refuses its writes. */
export interface Claim {
  roomId: string;
  seat: string;
  mode: Mode;
  /** Unique to the socket, across relays. */
  connection: string;
}

export type Peer = RelayFrameOf<'welcome'>['peers'][number];
export type LogSlice = Omit<RelayFrameOf<'sync'>, 'type'>;

export interface NewRoom {
  roomId: string;
  header: Bytes;
  expiresAt: number;
  epoch: string;
  snapshot: Bytes;
  /** The address whose budget the room counts against, if any. */
  payer: string | undefined;
}

/** What the watchers of a room hear, in the order in which it happened. */
export type RoomEvent =
  | { kind: 'entry'; number: number; packet: Bytes; connection: string }
  | { kind: 'peer'; peer: Peer; displaced?: string }
  | { kind: 'left'; seat: string; deliberate: boolean }
  | { kind: 'direct'; to: string; frame: Bytes }
  | { kind: 'closed'; reason: RefusalReason };

/** Why a claim no longer counts. */
export type Lapsed = 'unknown' | 'ended' | 'displaced';

export type AppendResult =
  | { refused: Lapsed | 'conflict' | 'full'; head: number }
  | { refused?: undefined; updates: number; updateBytes: number; snapshotBytes: number };

/**
 * Where rooms live. Each method is atomic, and a room vanishes at its expiry.
 * A method rejects only when the store cannot be reached.
 *
 * A store that may have lost its latest writes freezes its rooms. Their logs can still be read, but they are
 * `unknown` to whoever would add to them, so that an editor restores them under a new epoch.
 */
export interface RoomStore {
  /** Does nothing if the room was ended, or exists and is not frozen. */
  create(room: NewRoom): Promise<'budget' | 'capacity' | undefined>;
  header(roomId: string): Promise<Bytes | 'unknown' | 'ended'>;
  /** Drops the room's content and leaves a tombstone until its expiry. */
  end(roomId: string): Promise<void>;

  /** Takes or takes over a seat, which keeps its presence, and gives the other seats. */
  claim(claim: Claim): Promise<Peer[] | Lapsed | 'seats'>;
  release(claim: Claim, deliberate: boolean): Promise<void>;
  setPresence(claim: Claim, presence: Bytes): Promise<void>;
  /** The editors' seats, and the seat that wrote the snapshot. */
  editors(roomId: string): Promise<{ seats: string[]; snapshotBy: string | undefined }>;

  /** What a client that holds the log up to `number` of `epoch` lacks. */
  read(roomId: string, epoch: string, number: number, mode?: Mode): Promise<LogSlice | Lapsed>;
  append(claim: Claim, condition: Condition, since: number, packet: Bytes): Promise<AppendResult>;
  /** Ignores a snapshot that is older than the stored one, ahead of the log, or too large to keep. */
  compact(claim: Claim, number: number, snapshot: Bytes): Promise<void>;

  /** Passes a frame to an editor's seat, wherever its socket is. */
  direct(roomId: string, to: string, frame: Bytes): Promise<void>;
  /** Resolves once no later event can be missed. If one may have been, the listener hears `closed`. */
  watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel>;

  /** Live rooms, and the bytes that count against the memory limit. */
  usage(): Promise<{ rooms: number; bytes: number }>;
  close(): Promise<void>;
}
