import {
  type Bytes,
  type Cancel,
  type ClientFrameOf,
  CREATOR_SEATS,
  logCapacity,
  type Mode,
  type RelayFrameOf,
  type SealedBlob,
} from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import { BLOB_RECORD_BYTES, type Capacity, capacityOf, KEY_BYTES, RECORD_BYTES } from './capacity.ts';
import type { Bound, Check, Claim, Outcome, Peer, RoomEvent, Transaction, Value } from './transaction.ts';

export type LogSlice = Omit<RelayFrameOf<'sync'>, 'type'>;
export type Append = Omit<ClientFrameOf<'append'>, 'type'>;

interface Lease {
  roomId: string;
  expiresAt: number;
  /** The address whose budget the room counts against, if any. */
  payer: string | undefined;
}

export interface NewRoom extends Lease {
  header: Bytes;
  epoch: string;
  snapshot: Bytes;
}

/** Why a room cannot be served. */
type Absent = 'unknown' | 'newer-room' | 'ended';
/** Why a claim no longer counts. */
export type Lapsed = Absent | 'displaced';

export type AppendResult =
  | { refused: Lapsed | 'conflict' | 'full'; head: number }
  | { refused?: undefined; updates: number; updateBytes: number; snapshotBytes: number };

/** The store cannot be reached, or refuses to work. */
export class StoreError extends Error {}

interface LogState {
  epoch: string;
  /** The snapshot's number. */
  base: number;
  head: number;
  snapshotBytes: number;
  frozen: boolean;
  /** Holds while the entries up to `head` are still there. */
  unchanged: Check<'changed'>[];
}

const NOTHING: Bytes = new Uint8Array();
/** The rest is kept for the log, so that a room full of files can still record a purge. */
const BLOB_SHARE = 7 / 8;
const BLOB_REPLY_BYTES = 256 * 1024;
/** The most that a newcomer is sent unasked. It holds 128 KiB of source, in many files. */
const PRELOAD_BYTES = 64 * 1024;

/**
 * What a record's fields mean. One from 0.1.0 has no `version` and a subset of these fields, and gets it with its next
 * claim, which every write to it needs. A record with a higher version is neither read nor changed.
 */
const VERSION = 2;

const LIVE: Check<Absent>[] = [
  { field: 'exists', is: '1', else: 'unknown' },
  { sum: ['version'], atMost: VERSION, else: 'newer-room' },
  { field: 'ended', is: '', else: 'ended' },
];
const THAWED: Check<'unknown'> = { field: 'frozen', is: '', else: 'unknown' };
const LOG_BYTES = ['snapshotBytes', 'updateBytes'];
const ROOM_BYTES = [...LOG_BYTES, 'blobBytes'];

const numberOf = (value: Value | undefined): number => (typeof value === 'number' ? value : Number(String(value ?? 0)));
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const BLOB = 'blob:';
const blobField = (id: string): string => BLOB + id;
/** Holds the number of the last entry that wrote the key. Rooms from 0.1.0 have key 0 under this name. */
const keyField = (key: number): string => (key === 0 ? 'lastCommit' : `key:${key}`);
const entryFields = (after: number, last: number): string[] =>
  Array.from({ length: last - after }, (_, index) => `#${after + 1 + index}`);

function held({ seat, connection }: Claim): Check<Lapsed>[] {
  return [...LIVE, { field: `connection:${seat}`, is: connection, else: 'displaced' }];
}

/** Holds while nothing that the condition watches has been written after `since`. */
function unopposed({ condition, since, reads }: Append): Check<'conflict'>[] {
  if (condition === 'always') return [];
  const watched = condition === 'exact' ? ['head'] : [0, ...reads].map(keyField);
  return watched.map((field) => ({ sum: [field], atMost: since, else: 'conflict' }));
}

function blobsGrow(bytes: number): Pick<Transaction, 'add' | 'charge'> {
  return { add: Object.entries({ blobBytes: bytes, blobChanges: 1 }), charge: { bytes } };
}

function tombstone(order: Bytes): Omit<Transaction, 'checks'> {
  return {
    clear: { keep: [] },
    set: { version: VERSION, ended: 1, order },
    charge: { bytes: RECORD_BYTES },
    announce: { kind: 'order', packet: order },
  };
}

/** Holds while the fields are as they were read. A step that fails it starts over. */
function unchanged(fields: Record<string, Value | undefined>): Check<'changed'>[] {
  return Object.entries(fields).map(([field, value]) => ({ field, is: String(value ?? ''), else: 'changed' }));
}

/**
 * The rules by which rooms are kept, as transactions that a subclass applies to memory or to Redis.
 * Each method is atomic, and a room vanishes at its expiry. A method rejects only with a `StoreError`.
 *
 * A store that may have lost its latest writes freezes its rooms. Their logs can still be read, but they are
 * `unknown` to whoever would add to them, so that an editor restores them under a new epoch.
 */
export abstract class RoomStore {
  private readonly capacity: Capacity;

  constructor(private readonly limits: RelayLimits) {
    this.capacity = capacityOf(limits);
  }

  protected abstract transact<Reason = never>(roomId: string, step: Transaction<Reason>): Promise<Outcome<Reason>>;
  /** Frees a seat that the claim still holds. A store does the same for the seats of a relay that has died. */
  abstract release(claim: Claim, deliberate: boolean): Promise<void>;
  /** Resolves once no later event can be missed. If one may have been, the listener hears `closed`. */
  abstract watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel>;
  /** Resolves once this relay's watchers have heard of all that has happened so far, through any relay. */
  abstract flush(): Promise<void>;
  /** Live rooms, and the bytes that count against the memory limit. */
  abstract usage(): Promise<{ rooms: number; bytes: number }>;
  abstract close(): Promise<void>;

  /** Does nothing if the room was ended, or exists and is not frozen. */
  async create(room: NewRoom): Promise<'budget' | 'capacity' | undefined> {
    const { failed, values } = await this.transact(room.roomId, {
      checks: this.admission(RECORD_BYTES + room.snapshot.length),
      ...this.opening(room, [], 0),
      read: ['frozen'],
    });
    if (failed !== 'exists') return failed;
    if (numberOf(values[0])) await this.thaw(room);
    return undefined;
  }

  async header(roomId: string): Promise<Bytes | Absent> {
    const { failed, values } = await this.transact(roomId, { checks: LIVE, read: ['header'] });
    return failed ?? (values[0] as Bytes);
  }

  /** Drops the room's content and leaves a tombstone, with the creator's order, until its expiry. */
  async end(roomId: string, order: Bytes): Promise<void> {
    await this.transact(roomId, { checks: LIVE, ...tombstone(order) });
  }

  /** Leaves a tombstone for a room that the store does not know. Does nothing if it knows it. */
  async bury({ roomId, ...open }: Lease, order: Bytes): Promise<'budget' | 'capacity' | undefined> {
    const { failed } = await this.transact(roomId, { checks: this.admission(RECORD_BYTES), open, ...tombstone(order) });
    return failed === 'exists' ? undefined : failed;
  }

  /** The creator's standing order: the room's end, or its latest door. */
  async order(roomId: string): Promise<Bytes | undefined> {
    return (await this.transact(roomId, { read: ['order'] })).values[0] as Bytes | undefined;
  }

  /** Does nothing unless the serial is the highest yet. A door fits in a room's reserve, so a full room can be locked. */
  async setDoor(roomId: string, serial: number, packet: Bytes): Promise<void> {
    await this.transact<Lapsed | 'older'>(roomId, {
      checks: [...LIVE, { sum: ['orderSerial'], atMost: serial - 1, else: 'older' }],
      set: { order: packet, orderSerial: serial },
      announce: { kind: 'order', packet },
    });
  }

  /** Takes or takes over a seat, which keeps its presence, and gives the other seats. */
  async claim(claim: Claim, isCreator = false): Promise<Peer[] | Lapsed | 'seats'> {
    const { maxEditors, maxViewers } = this.limits;
    const places = (claim.mode === 'edit' ? maxEditors : maxViewers) + (isCreator ? CREATOR_SEATS : 0);
    const { failed, seats } = await this.transact<Lapsed | 'seats'>(claim.roomId, {
      checks: [...LIVE, { sum: ['seats.alike'], atMost: places - 1, else: 'seats' }],
      set: { version: VERSION },
      sit: claim,
      listSeats: true,
    });
    return failed ?? seats.filter(({ seat }) => seat !== claim.seat);
  }

  async setPresence(claim: Claim, presence: Bytes): Promise<void> {
    const { roomId, seat, mode } = claim;
    await this.transact(roomId, {
      checks: held(claim),
      set: { [`presence:${seat}`]: presence },
      announce: { kind: 'peer', peer: { seat, mode, presence } },
    });
  }

  /** The editors' seats, and the seat that wrote the snapshot. */
  async editors(roomId: string): Promise<{ seats: string[]; snapshotBy: string | undefined }> {
    const { seats, values } = await this.transact(roomId, { read: ['snapshotBy'], listSeats: true });
    const editors = seats.filter(({ mode }) => mode === 'edit');
    return { seats: editors.map(({ seat }) => seat), snapshotBy: values[0]?.toString() };
  }

  /** What a client that holds the log up to `number` of `epoch` lacks. */
  async read(roomId: string, epoch: string, number: number, mode: Mode = 'view'): Promise<LogSlice | Lapsed> {
    const log = await this.logOf(roomId, LIVE);
    if (typeof log === 'string') return log;
    const holdsSnapshot = epoch === log.epoch && number >= log.base;
    // This editor may have seen updates that the store lost, and has all that is needed to restore the room.
    if (log.frozen && holdsSnapshot && mode === 'edit') return 'unknown';
    const resumes = holdsSnapshot && number <= log.head;
    const base = resumes ? number : log.base;
    const read = [...entryFields(base, log.head), ...(resumes ? [] : ['snapshot'])];
    const { failed, values } = await this.transact(roomId, { checks: log.unchanged, read });
    if (failed) return this.read(roomId, epoch, number, mode);
    const snapshot = resumes ? NOTHING : (values.pop() as Bytes);
    return { epoch: log.epoch, base, snapshot, packets: values as Bytes[] };
  }

  async append(claim: Claim, append: Append): Promise<AppendResult> {
    const { packet } = append;
    const stamps = append.writes.map(keyField);
    const checks: Check<Lapsed | 'conflict' | 'full'>[] = held(claim);
    const { failed, values } = await this.transact(claim.roomId, {
      checks: checks.concat(
        THAWED,
        unopposed(append),
        { sum: ['head', 'base'], weights: [1, -1], atMost: this.limits.maxUpdates - 1, else: 'full' },
        this.logHolds(packet.length),
        this.space(packet.length, stamps.length * KEY_BYTES),
      ),
      add: [['updateBytes', packet.length]],
      append: { packet, connection: claim.connection, stamps, stampBytes: KEY_BYTES },
      charge: { bytes: packet.length },
      read: ['head', 'base', 'updateBytes', 'snapshotBytes'],
    });
    const head = numberOf(values[0]);
    if (failed) return { refused: failed, head };
    return {
      updates: head - numberOf(values[1]),
      updateBytes: numberOf(values[2]),
      snapshotBytes: numberOf(values[3]),
    };
  }

  /** Ignores a snapshot that is older than the stored one, ahead of the log, or too large to keep. */
  async compact(claim: Claim, number: number, snapshot: Bytes): Promise<void> {
    const log = await this.logOf(claim.roomId, held(claim));
    if (typeof log === 'string' || number < log.base || number > log.head) return;
    const replaced = entryFields(log.base, number);
    const { lengths } = await this.transact(claim.roomId, { measure: replaced });
    const growth = snapshot.length - log.snapshotBytes - sum(lengths);
    const { failed } = await this.transact<Lapsed | 'changed' | 'full'>(claim.roomId, {
      checks: [
        ...held(claim),
        ...log.unchanged,
        ...unchanged({ snapshotBytes: log.snapshotBytes }),
        ...(growth > 0 ? [this.logHolds(growth), ...this.space(growth)] : []),
      ],
      remove: replaced,
      set: { snapshot, snapshotBytes: snapshot.length, snapshotBy: claim.seat, base: number },
      add: [['updateBytes', -sum(lengths)]],
      charge: { bytes: growth },
    });
    if (failed === 'changed') await this.compact(claim, number, snapshot);
  }

  /** Stores all the blobs that the room lacks, or none. */
  async putBlobs(claim: Claim, blobs: SealedBlob[]): Promise<Lapsed | 'full' | undefined> {
    const given = [...new Map(blobs.toReversed().map(({ id, packet }) => [blobField(id), packet]))];
    const measure = given.map(([field]) => field);
    const { lengths, values } = await this.transact(claim.roomId, { measure, read: ['blobChanges'] });
    const fresh = given.filter((_, index) => lengths[index] === 0);
    const bytes = sum(fresh.map(([, packet]) => packet.length + BLOB_RECORD_BYTES));
    const fits: Check<'full'> = {
      sum: ROOM_BYTES,
      atMost: this.limits.maxRoomBytes * BLOB_SHARE - bytes,
      else: 'full',
    };
    const { failed } = await this.transact<Lapsed | 'changed' | 'full'>(claim.roomId, {
      checks: [
        ...held(claim),
        THAWED,
        ...unchanged({ blobChanges: values[0] }),
        ...(bytes > 0 ? [fits, ...this.space(bytes)] : []),
      ],
      set: Object.fromEntries(fresh),
      ...blobsGrow(bytes),
    });
    return failed === 'changed' ? this.putBlobs(claim, blobs) : failed;
  }

  /** The first blobs of `ids`: as many as fit in one reply, and at least one. An absent one is empty. */
  async getBlobs(roomId: string, ids: string[]): Promise<Bytes[] | Lapsed> {
    const fields = ids.map(blobField);
    const { lengths } = await this.transact(roomId, { measure: fields });
    let bytes = 0;
    const read = fields.filter((_, index) => {
      bytes += lengths[index] ?? 0;
      return index === 0 || bytes <= BLOB_REPLY_BYTES;
    });
    const { failed, values } = await this.transact(roomId, { checks: LIVE, read });
    return failed ?? values.map((packet) => (packet as Bytes | undefined) ?? NOTHING);
  }

  /** A small room's blobs, the smallest first, as far as they and the log fit in one short answer. */
  async smallBlobs(roomId: string): Promise<SealedBlob[]> {
    const { values } = await this.transact(roomId, { read: ROOM_BYTES });
    const [snapshotBytes = 0, updateBytes = 0, blobBytes = 0] = values.map(numberOf);
    // The log counts twice: it holds the edited files, whose blobs a newcomer can do without.
    let spare = PRELOAD_BYTES - 2 * (snapshotBytes + updateBytes);
    if (spare <= 0 || blobBytes === 0 || blobBytes > PRELOAD_BYTES) return [];
    const { names } = await this.transact(roomId, { list: BLOB });
    const { lengths } = await this.transact(roomId, { measure: names });
    const read: string[] = [];
    for (const [at, length] of [...lengths.entries()].sort(([, a], [, b]) => a - b)) {
      spare -= length;
      if (spare >= 0) read.push(names[at] as string);
    }
    const { values: packets } = await this.transact(roomId, { read });
    return read.flatMap((field, at) =>
      packets[at] ? { id: field.slice(BLOB.length), packet: packets[at] as Bytes } : [],
    );
  }

  async lackedBlobs(roomId: string, ids: string[]): Promise<string[] | Lapsed> {
    const { failed, lengths } = await this.transact(roomId, { checks: LIVE, measure: ids.map(blobField) });
    return failed ?? ids.filter((_, index) => lengths[index] === 0);
  }

  async dropBlobs(claim: Claim, ids: string[]): Promise<void> {
    const fields = [...new Set(ids)].map(blobField);
    const { lengths, values } = await this.transact(claim.roomId, { measure: fields, read: ['blobChanges'] });
    const bytes = sum(lengths.map((length) => length && length + BLOB_RECORD_BYTES));
    const { failed } = await this.transact<Lapsed | 'changed'>(claim.roomId, {
      checks: [...held(claim), ...unchanged({ blobChanges: values[0] })],
      remove: fields,
      ...blobsGrow(-bytes),
    });
    if (failed === 'changed') await this.dropBlobs(claim, ids);
  }

  /** Passes a frame to an editor's seat, wherever its socket is. */
  async direct(roomId: string, to: string, frame: Bytes): Promise<void> {
    await this.transact(roomId, { announce: { kind: 'direct', to, frame } });
  }

  /** Passes a frame to everyone in the room, if `allow` turns the time that it gave last into a new one. */
  async broadcast(claim: Claim, frame: Bytes, allow: (last: number) => number | undefined): Promise<boolean> {
    const [last] = (await this.transact(claim.roomId, { read: ['busyUntil'] })).values;
    const next = allow(numberOf(last));
    if (next === undefined) return false;
    const { failed } = await this.transact<Lapsed | 'changed'>(claim.roomId, {
      checks: [...held(claim), ...unchanged({ busyUntil: last })],
      set: { busyUntil: next },
      announce: { kind: 'broadcast', frame },
    });
    return failed === 'changed' ? this.broadcast(claim, frame, allow) : !failed;
  }

  private admission(bytes: number): Check<'exists' | 'budget' | 'capacity'>[] {
    const { limits, capacity } = this;
    return [
      { field: 'exists', is: '', else: 'exists' },
      { sum: ['payer.rooms'], atMost: limits.maxRoomsPerAddress - 1, else: 'budget' },
      { sum: ['payer.bytes'], atMost: limits.maxBytesPerAddress - bytes, else: 'budget' },
      { ...this.promised(capacity.admission - capacity.reserve - bytes), else: 'capacity' },
    ];
  }

  private async logOf<Reason extends string>(roomId: string, checks: Check<Reason>[]): Promise<LogState | Reason> {
    const read = ['epoch', 'base', 'head', 'snapshotBytes', 'frozen'];
    const { failed, values } = await this.transact(roomId, { checks, read });
    if (failed) return failed;
    const epoch = String(values.shift());
    const [base = 0, head = 0, snapshotBytes = 0, frozen] = values.map(numberOf);
    return { epoch, base, head, snapshotBytes, frozen: !!frozen, unchanged: unchanged({ epoch, base }) };
  }

  /** Starts a room's log afresh, with the entries and the blobs that it had. */
  private opening(room: NewRoom, carried: Bytes[], blobBytes: number): Omit<Transaction, 'checks'> {
    const { header, expiresAt, epoch, snapshot, payer } = room;
    const [head, updateBytes] = [carried.length, sum(carried.map(({ length }) => length))];
    const entries = Object.fromEntries(carried.map((packet, index) => [`#${index + 1}`, packet]));
    const log = { epoch, base: 0, head, snapshot, snapshotBytes: snapshot.length, updateBytes };
    return {
      open: { expiresAt, payer },
      clear: { keep: ['blob', 'order'] },
      // Nothing is known of what the carried entries wrote, so they count as writing the key that every merge reads.
      set: { version: VERSION, header, ...log, ...entries, [keyField(0)]: head },
      charge: { bytes: RECORD_BYTES + snapshot.length + updateBytes + blobBytes, rooms: 1 },
      // Whoever still watches knows the room under another epoch.
      announce: { kind: 'closed', reason: 'store' },
    };
  }

  /** The editor may lack the last of a frozen room's entries. They are signed without their numbers, and harmless twice. */
  private async thaw(room: NewRoom): Promise<void> {
    const log = await this.logOf(room.roomId, LIVE);
    if (typeof log === 'string' || !log.frozen) return;
    const { values } = await this.transact(room.roomId, { read: ['blobBytes', ...entryFields(log.base, log.head)] });
    const [blobBytes, ...entries] = values;
    const { failed } = await this.transact(room.roomId, {
      checks: [...log.unchanged, ...unchanged({ blobBytes })],
      ...this.opening(room, entries.filter(Boolean) as Bytes[], numberOf(blobBytes)),
    });
    if (failed) await this.thaw(room);
  }

  private logHolds(more: number): Check<'full'> {
    return { sum: LOG_BYTES, atMost: logCapacity(this.limits) - more, else: 'full' };
  }

  /** Holds while the room, its payer and the relay have space for `bytes` more. A crowded relay keeps the room's reserve. */
  private space(bytes: number, overhead = 0): Check<'full'>[] {
    const { limits, capacity } = this;
    const charged = bytes + overhead;
    if (charged === 0) return [];
    const reserved = RECORD_BYTES + capacity.reserve - charged;
    return [
      { sum: ROOM_BYTES, atMost: limits.maxRoomBytes - bytes, else: 'full' },
      { sum: ['payer.bytes'], atMost: limits.maxBytesPerAddress - charged, else: 'full' },
      { sum: ['room.bytes'], atMost: reserved, or: this.promised(capacity.rooms - charged), else: 'full' },
    ];
  }

  /** A bound on what rooms hold, and what is set aside for each. */
  private promised(atMost: number): Bound {
    return { sum: ['total.bytes', 'total.rooms'], weights: [1, this.capacity.reserve], atMost };
  }
}
