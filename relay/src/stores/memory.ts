import type { Bytes, Cancel, Clock, Mode } from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import { RoomStore } from './store.ts';
import type { Bound, Check, Claim, Outcome, Peer, RoomEvent, Transaction, Value } from './transaction.ts';

const NOTHING: Bytes = new Uint8Array();

type Step = Transaction<unknown>;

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

function bytesAt(room: Room | undefined, field: string): Bytes {
  return (room?.fields.get(field) as Bytes | undefined) ?? NOTHING;
}

function peerAt(room: Room, seat: string, mode: Mode): Peer {
  return { seat, mode, presence: bytesAt(room, `presence:${seat}`) };
}

function seatsAlike(room: Room | undefined, sit: Claim | undefined): number {
  return [...(room?.seats ?? [])].filter(([seat, mode]) => mode === sit?.mode && seat !== sit.seat).length;
}

function addTo(usage: Usage, bytes: number, rooms: number): void {
  usage.bytes += bytes;
  usage.rooms += rooms;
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
    const { checks, open, read, measure, list, listSeats } = step;
    let room = this.rooms.get(roomId);
    const failed = checks?.find((check) => !this.holds(check, room, step))?.else;
    if (failed === undefined) {
      room ??= open && this.open(roomId, open.expiresAt, open.payer);
      if (room) this.apply(roomId, room, step);
    }
    return {
      failed,
      values: read?.map((field) => this.lookUp(field, room, step)) ?? [],
      lengths: measure?.map((field) => bytesAt(room, field).length) ?? [],
      names: list && room ? [...room.fields.keys()].filter((field) => field.startsWith(list)) : [],
      seats: listSeats && room ? [...room.seats].map(([seat, mode]) => peerAt(room, seat, mode)) : [],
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

  private holds(check: Check<unknown>, room: Room | undefined, step: Step): boolean {
    if ('field' in check) return `${this.lookUp(check.field, room, step) ?? ''}` === check.is;
    return this.isWithin(check, room, step) || (!!check.or && this.isWithin(check.or, room, step));
  }

  private isWithin({ sum, weights, atMost }: Bound, room: Room | undefined, step: Step): boolean {
    let total = 0;
    for (let at = 0; at < sum.length; at++) {
      total += (weights?.[at] ?? 1) * ((this.lookUp(sum[at] as string, room, step) as number | undefined) ?? 0);
    }
    return total <= atMost;
  }

  private lookUp(field: string, room: Room | undefined, step: Step): Value | undefined {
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
        return this.paidBy((room ?? step.open)?.payer, 'bytes');
      case 'payer.rooms':
        return this.paidBy((room ?? step.open)?.payer, 'rooms');
      case 'seats.alike':
        return seatsAlike(room, step.sit);
      default:
        return room?.fields.get(field);
    }
  }

  private paidBy(payer: string | undefined, what: keyof Usage): number | undefined {
    return payer ? this.payers.get(payer)?.[what] : Number.NEGATIVE_INFINITY;
  }

  private apply(roomId: string, room: Room, step: Step): void {
    const { clear, remove, set, add, append, charge, sit, announce } = step;
    const { fields, seats } = room;
    if (clear) {
      this.charge(room, -room.charged.bytes, -room.charged.rooms);
      for (const field of fields.keys()) if (!clear.keep.some((kept) => field.startsWith(kept))) fields.delete(field);
      seats.clear();
    }
    if (remove) for (const field of remove) fields.delete(field);
    if (set) for (const field in set) fields.set(field, own(set[field] as Value));
    if (add) for (const [field, amount] of add) fields.set(field, Number(fields.get(field) ?? 0) + amount);
    if (charge) this.charge(room, charge.bytes, charge.rooms);
    if (append) {
      const { packet, connection, stamps, stampBytes } = append;
      const number = Number(fields.get('head')) + 1;
      const before = fields.set('head', number).set(`#${number}`, own(packet)).size;
      for (const stamp of stamps) fields.set(stamp, number);
      if (fields.size > before) this.charge(room, (fields.size - before) * stampBytes);
      this.emit(roomId, { kind: 'entry', number, packet, connection });
    }
    if (sit) {
      const { seat, mode, connection } = sit;
      const displaced = fields.get(`connection:${seat}`) as string | undefined;
      seats.set(seat, mode);
      fields.set(`connection:${seat}`, connection);
      this.emit(roomId, { kind: 'peer', peer: peerAt(room, seat, mode), displaced });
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
    addTo(this.total, bytes, rooms);
    addTo(charged, bytes, rooms);
    if (!payer) return;
    const paid = this.payers.get(payer) ?? { rooms: 0, bytes: 0 };
    addTo(paid, bytes, rooms);
    if (paid.bytes > 0) this.payers.set(payer, paid);
    else this.payers.delete(payer);
  }

  private emit(roomId: string, event: RoomEvent): void {
    for (const listener of this.watchers.get(roomId) ?? []) listener(event);
  }
}
