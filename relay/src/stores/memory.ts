import type { Bytes, Cancel, Clock, Condition } from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import { type Capacity, capacityOf, RECORD_BYTES } from './capacity.ts';
import type { AppendResult, Claim, Lapsed, LogSlice, NewRoom, Peer, RoomEvent, RoomStore } from './store.ts';

const NOTHING: Bytes = new Uint8Array();

interface Room {
  header: Bytes;
  epoch: string;
  payer: string | undefined;
  ended: boolean;
  snapshot: Bytes;
  snapshotBy: string | undefined;
  /** The snapshot's number. */
  base: number;
  packets: Bytes[];
  updateBytes: number;
  lastCommit: number;
  seats: Map<string, Peer & { connection: string }>;
  cancelExpiry: Cancel;
}

/** A copy, since a view would keep the whole frame that it came in alive. */
function own(view: Bytes): Bytes {
  return new Uint8Array(view);
}

function peerOf({ seat, mode, presence }: Peer): Peer {
  return { seat, mode, presence };
}

export class MemoryStore implements RoomStore {
  private readonly rooms = new Map<string, Room>();
  private readonly watchers = new Map<string, Set<(event: RoomEvent) => void>>();
  private readonly payers = new Map<string, { rooms: number; bytes: number }>();
  private readonly total = { rooms: 0, bytes: 0 };
  private readonly capacity: Capacity;

  constructor(
    private readonly limits: RelayLimits,
    private readonly clock: Clock,
  ) {
    this.capacity = capacityOf(limits);
  }

  async create({
    roomId,
    header,
    expiresAt,
    epoch,
    snapshot,
    payer,
  }: NewRoom): Promise<'budget' | 'capacity' | undefined> {
    if (this.rooms.has(roomId)) return undefined;
    const bytes = RECORD_BYTES + snapshot.length;
    if (payer && (this.payers.get(payer)?.rooms ?? 0) >= this.limits.maxRoomsPerAddress) return 'budget';
    if (this.overBudget(payer, bytes)) return 'budget';
    if (this.promised() + bytes + this.capacity.reserve > this.capacity.admission) return 'capacity';
    const room: Room = {
      header: own(header),
      epoch,
      payer,
      ended: false,
      snapshot: own(snapshot),
      snapshotBy: undefined,
      base: 0,
      packets: [],
      updateBytes: 0,
      lastCommit: 0,
      seats: new Map(),
      cancelExpiry: this.clock.after(expiresAt - this.clock.now(), this.expiry(roomId)),
    };
    this.rooms.set(roomId, room);
    this.charge(payer, bytes, 1);
    return undefined;
  }

  async header(roomId: string): Promise<Bytes | 'unknown' | 'ended'> {
    const room = this.live(roomId);
    return typeof room === 'string' ? room : room.header;
  }

  async end(roomId: string): Promise<void> {
    this.empty(roomId, 'ended');
  }

  async claim({ roomId, seat, mode, connection }: Claim): Promise<Peer[] | Lapsed | 'seats'> {
    const room = this.live(roomId);
    if (typeof room === 'string') return room;
    const others = [...room.seats.values()].filter((other) => other.seat !== seat);
    const seats = mode === 'edit' ? this.limits.maxEditors : this.limits.maxViewers;
    if (others.filter((other) => other.mode === mode).length >= seats) return 'seats';
    const before = room.seats.get(seat);
    const peer = { seat, mode, presence: before?.presence ?? NOTHING };
    room.seats.set(seat, { ...peer, connection });
    this.emit(roomId, { kind: 'peer', peer, displaced: before?.connection });
    return others.map(peerOf);
  }

  async release(claim: Claim, deliberate: boolean): Promise<void> {
    const room = this.held(claim);
    if (typeof room === 'string') return;
    room.seats.delete(claim.seat);
    this.emit(claim.roomId, { kind: 'left', seat: claim.seat, deliberate });
  }

  async setPresence(claim: Claim, presence: Bytes): Promise<void> {
    const room = this.held(claim);
    if (typeof room === 'string') return;
    const peer = { seat: claim.seat, mode: claim.mode, presence: own(presence) };
    room.seats.set(claim.seat, { ...peer, connection: claim.connection });
    this.emit(claim.roomId, { kind: 'peer', peer });
  }

  async editors(roomId: string): Promise<{ seats: string[]; snapshotBy: string | undefined }> {
    const room = this.rooms.get(roomId);
    const editors = [...(room?.seats.values() ?? [])].filter(({ mode }) => mode === 'edit');
    return { seats: editors.map(({ seat }) => seat), snapshotBy: room?.snapshotBy };
  }

  async read(roomId: string, epoch: string, number: number): Promise<LogSlice | Lapsed> {
    const room = this.live(roomId);
    if (typeof room === 'string') return room;
    const resumes = epoch === room.epoch && number >= room.base && number <= room.base + room.packets.length;
    const base = resumes ? number : room.base;
    const packets = room.packets.slice(base - room.base);
    return { epoch: room.epoch, base, snapshot: resumes ? NOTHING : room.snapshot, packets };
  }

  async append(claim: Claim, condition: Condition, since: number, packet: Bytes): Promise<AppendResult> {
    const room = this.held(claim);
    if (typeof room === 'string') return { refused: room, head: 0 };
    const head = room.base + room.packets.length;
    if ((condition === 'exact' && head > since) || (condition === 'merge' && room.lastCommit > since)) {
      return { refused: 'conflict', head };
    }
    if (room.packets.length >= this.limits.maxUpdates || !this.mayGrow(room, packet.length)) {
      return { refused: 'full', head };
    }
    room.packets.push(own(packet));
    room.updateBytes += packet.length;
    if (condition !== 'always') room.lastCommit = head + 1;
    this.charge(room.payer, packet.length);
    this.emit(claim.roomId, { kind: 'entry', number: head + 1, packet, connection: claim.connection });
    return { updates: room.packets.length, updateBytes: room.updateBytes, snapshotBytes: room.snapshot.length };
  }

  async compact(claim: Claim, number: number, snapshot: Bytes): Promise<void> {
    const room = this.held(claim);
    if (typeof room === 'string' || number < room.base || number > room.base + room.packets.length) return;
    const packets = room.packets.slice(number - room.base);
    const updateBytes = packets.reduce((sum, packet) => sum + packet.length, 0);
    const growth = snapshot.length + updateBytes - room.snapshot.length - room.updateBytes;
    if (growth > 0 && !this.mayGrow(room, growth)) return;
    Object.assign(room, { snapshot: own(snapshot), snapshotBy: claim.seat, base: number, packets, updateBytes });
    this.charge(room.payer, growth);
  }

  async direct(roomId: string, to: string, frame: Bytes): Promise<void> {
    this.emit(roomId, { kind: 'direct', to, frame });
  }

  async watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel> {
    const listeners = this.watchers.get(roomId) ?? new Set();
    this.watchers.set(roomId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.watchers.delete(roomId);
    };
  }

  async usage(): Promise<{ rooms: number; bytes: number }> {
    return { ...this.total };
  }

  async close(): Promise<void> {
    for (const room of this.rooms.values()) room.cancelExpiry();
    this.rooms.clear();
  }

  private live(roomId: string): Room | 'unknown' | 'ended' {
    const room = this.rooms.get(roomId);
    if (!room) return 'unknown';
    return room.ended ? 'ended' : room;
  }

  private held({ roomId, seat, connection }: Claim): Room | Lapsed {
    const room = this.live(roomId);
    return typeof room === 'string' || room.seats.get(seat)?.connection === connection ? room : 'displaced';
  }

  /** Made apart from `create`, so that the timer does not hold on to the frame that created the room. */
  private expiry(roomId: string): () => void {
    return () => {
      this.empty(roomId, 'expired');
      this.charge(this.rooms.get(roomId)?.payer, -RECORD_BYTES);
      this.rooms.delete(roomId);
    };
  }

  private empty(roomId: string, reason: 'ended' | 'expired'): void {
    const room = this.live(roomId);
    if (typeof room === 'string') return;
    this.charge(room.payer, -room.snapshot.length - room.updateBytes, -1);
    Object.assign(room, { ended: true, snapshot: NOTHING, packets: [], updateBytes: 0, seats: new Map() });
    this.emit(roomId, { kind: 'closed', reason });
  }

  private mayGrow(room: Room, bytes: number): boolean {
    const size = room.snapshot.length + room.updateBytes + bytes;
    if (size > this.limits.maxRoomBytes || this.overBudget(room.payer, bytes)) return false;
    return size <= this.capacity.reserve || this.promised() + bytes <= this.capacity.rooms;
  }

  private overBudget(payer: string | undefined, bytes: number): boolean {
    return !!payer && (this.payers.get(payer)?.bytes ?? 0) + bytes > this.limits.maxBytesPerAddress;
  }

  private promised(): number {
    return this.total.bytes + this.total.rooms * this.capacity.reserve;
  }

  private charge(payer: string | undefined, bytes: number, rooms = 0): void {
    this.total.bytes += bytes;
    this.total.rooms += rooms;
    if (!payer) return;
    const used = this.payers.get(payer) ?? { rooms: 0, bytes: 0 };
    used.bytes += bytes;
    used.rooms += rooms;
    if (used.bytes > 0) this.payers.set(payer, used);
    else this.payers.delete(payer);
  }

  private emit(roomId: string, event: RoomEvent): void {
    for (const listener of this.watchers.get(roomId) ?? []) listener(event);
  }
}
