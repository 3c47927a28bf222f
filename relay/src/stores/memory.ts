import type { Bytes, Cancel, Clock, Mode } from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import { RoomStore } from './store.ts';
import type { Check, Claim, Outcome, RoomEvent, Transaction, Value } from './transaction.ts';

const NOTHING: Bytes = new Uint8Array();

interface Usage {
  rooms: number;
  bytes: number;
}

interface Room {
  fields: Map<string, Value>;
  seats: Map<string, Mode>;
  payer: string | undefined;
  charged: Usage;
  cancelExpiry: Cancel;
}

/** Bytes are copied, since a view would keep the whole frame that it came in alive. */
function own(value: Value): Value {
  return typeof value === 'object' ? new Uint8Array(value) : value;
}

/** Rooms in this process. They are never frozen: what it loses, it loses whole. */
export class MemoryStore extends RoomStore {
  private readonly rooms = new Map<string, Room>();
  private readonly watchers = new Map<string, Set<(event: RoomEvent) => void>>();
  private readonly payers = new Map<string, Usage>();
  private readonly total: Usage = { rooms: 0, bytes: 0 };

  constructor(
    limits: RelayLimits,
    private readonly clock: Clock,
  ) {
    super(limits);
  }

  protected async transact<Reason>(roomId: string, step: Transaction<Reason>): Promise<Outcome<Reason>> {
    const failed = step.checks?.find((check) => !this.holds(check, this.rooms.get(roomId), step))?.else;
    if (failed === undefined) this.apply(roomId, step);
    const room = this.rooms.get(roomId);
    const bytesOf = (field: string): Bytes => (room?.fields.get(field) as Bytes | undefined) ?? NOTHING;
    const seats = step.listSeats && room ? [...room.seats] : [];
    return {
      failed,
      values: step.read?.map((field) => this.lookUp(field, room, step)) ?? [],
      lengths: step.measure?.map((field) => bytesOf(field).length) ?? [],
      seats: seats.map(([seat, mode]) => ({ seat, mode, presence: bytesOf(`presence:${seat}`) })),
    };
  }

  async release({ roomId, seat, connection }: Claim, deliberate: boolean): Promise<void> {
    const room = this.rooms.get(roomId);
    if (room?.fields.get(`connection:${seat}`) !== connection) return;
    room.seats.delete(seat);
    room.fields.delete(`connection:${seat}`);
    room.fields.delete(`presence:${seat}`);
    this.emit(roomId, { kind: 'left', seat, deliberate });
  }

  async watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel> {
    const listeners = this.watchers.get(roomId) ?? new Set();
    this.watchers.set(roomId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.watchers.delete(roomId);
    };
  }

  async flush(): Promise<void> {
    // Events reach their watchers as they happen.
  }

  async usage(): Promise<Usage> {
    return { ...this.total };
  }

  async close(): Promise<void> {
    for (const room of this.rooms.values()) room.cancelExpiry();
    this.rooms.clear();
  }

  private holds(check: Check<unknown>, room: Room | undefined, step: Transaction<unknown>): boolean {
    if ('field' in check) return String(this.lookUp(check.field, room, step) ?? '') === check.is;
    let sum = 0;
    for (const field in check.sum) sum += (check.sum[field] as number) * Number(this.lookUp(field, room, step) ?? 0);
    return sum <= check.atMost;
  }

  private lookUp(field: string, room: Room | undefined, { open, sit }: Transaction<unknown>): Value | undefined {
    const payer = (room ?? open)?.payer;
    switch (field) {
      case 'exists':
        return room && 1;
      case 'room.bytes':
        return room?.charged.bytes;
      case 'total.bytes':
        return this.total.bytes;
      case 'total.rooms':
        return this.total.rooms;
      case 'payer.bytes':
        return payer ? this.payers.get(payer)?.bytes : Number.NEGATIVE_INFINITY;
      case 'payer.rooms':
        return payer ? this.payers.get(payer)?.rooms : Number.NEGATIVE_INFINITY;
      case 'seats.alike':
        return [...(room?.seats ?? [])].filter(([seat, mode]) => mode === sit?.mode && seat !== sit.seat).length;
      default:
        return room?.fields.get(field);
    }
  }

  private apply(roomId: string, step: Transaction<unknown>): void {
    const { open, clear, remove = [], set = {}, add = {}, append, charge, sit, announce } = step;
    const room = this.rooms.get(roomId) ?? (open && this.open(roomId, open.expiresAt, open.payer));
    if (!room) return;
    const { fields, seats } = room;
    if (clear) {
      this.charge(room, -room.charged.bytes, -room.charged.rooms);
      for (const field of fields.keys()) if (!clear.keep.some((kept) => field.startsWith(kept))) fields.delete(field);
      seats.clear();
    }
    for (const field of remove) fields.delete(field);
    for (const [field, value] of Object.entries(set)) fields.set(field, own(value));
    for (const [field, amount] of Object.entries(add)) fields.set(field, Number(fields.get(field) ?? 0) + amount);
    if (charge) this.charge(room, charge.bytes, charge.rooms);
    if (append) {
      const { packet, connection, stamps, stampBytes } = append;
      const number = Number(fields.get('head')) + 1;
      const before = fields.set('head', number).set(`#${number}`, own(packet)).size;
      for (const stamp of stamps) fields.set(stamp, number);
      this.charge(room, (fields.size - before) * stampBytes);
      this.emit(roomId, { kind: 'entry', number, packet, connection });
    }
    if (sit) {
      const { seat, mode, connection } = sit;
      const displaced = fields.get(`connection:${seat}`) as string | undefined;
      const presence = (fields.get(`presence:${seat}`) as Bytes | undefined) ?? NOTHING;
      seats.set(seat, mode);
      fields.set(`connection:${seat}`, connection);
      this.emit(roomId, { kind: 'peer', peer: { seat, mode, presence }, displaced });
    }
    if (announce) this.emit(roomId, announce);
  }

  private open(roomId: string, expiresAt: number, payer: string | undefined): Room {
    const cancelExpiry = this.clock.after(expiresAt - this.clock.now(), () => {
      const wasLive = room.charged.rooms > 0;
      this.charge(room, -room.charged.bytes, -room.charged.rooms);
      this.rooms.delete(roomId);
      if (wasLive) this.emit(roomId, { kind: 'closed', reason: 'expired' });
    });
    const room: Room = { fields: new Map(), seats: new Map(), payer, charged: { rooms: 0, bytes: 0 }, cancelExpiry };
    this.rooms.set(roomId, room);
    return room;
  }

  private charge({ payer, charged }: Room, bytes: number, rooms = 0): void {
    const paid = this.payers.get(payer ?? '') ?? { rooms: 0, bytes: 0 };
    for (const usage of [this.total, charged, paid]) {
      usage.bytes += bytes;
      usage.rooms += rooms;
    }
    if (payer && paid.bytes > 0) this.payers.set(payer, paid);
    else if (payer) this.payers.delete(payer);
  }

  private emit(roomId: string, event: RoomEvent): void {
    for (const listener of this.watchers.get(roomId) ?? []) listener(event);
  }
}
