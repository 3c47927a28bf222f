import { type Bytes, encode, type Limits, logCapacity, relayFrame } from '@crabrix/protocol';
import type { RoomStore } from '../stores/store.ts';
import type { Claim } from '../stores/transaction.ts';

const compact = (urgent: boolean): Bytes => encode(relayFrame, { type: 'compact', urgent });

/** Requests between the half-way mark and a full room. Each goes to the next editor, in case the last is slow. */
const REQUESTS = 4;
/** What an entry costs a joiner on top of its bytes. */
const ENTRY_BYTES = 16;
/** About 128 keystrokes. Below this, a tail is not worth replacing. */
const FLOOR_BYTES = 20 * 1024;
/** A snapshot is due when the tail costs this share of it, so snapshots never cost much more than the updates do. */
const TAIL_SHARE = 0.8;
/** While none comes, another editor is asked each time the tail has grown by this factor. */
const GROWTH = 1.5;

interface Fill {
  updates: number;
  updateBytes: number;
  snapshotBytes: number;
}

export interface SnapshotRequest {
  /** From 1, since the last snapshot. */
  number: number;
  /** The log is filling up, so the editor should not wait for a lull. */
  urgent: boolean;
}

function shareOfLog({ updates, updateBytes, snapshotBytes }: Fill, limits: Limits): number {
  return Math.max(updates / limits.maxUpdates, updateBytes / Math.max(1, logCapacity(limits) - snapshotBytes));
}

/** How many requests for a snapshot a room that is this full has earned. */
function requestsDue(room: Fill, limits: Limits): number {
  const [{ updates, updateBytes, snapshotBytes }, fill] = [room, shareOfLog(room, limits)];
  const cost = (updateBytes + updates * ENTRY_BYTES) / Math.max(FLOOR_BYTES, TAIL_SHARE * snapshotBytes);
  const forSpace = fill < 0.5 ? 0 : 1 + Math.floor((fill - 0.5) * 2 * REQUESTS);
  const forCost = cost < 1 ? 0 : 1 + Math.floor(Math.log(cost) / Math.log(GROWTH));
  return forSpace + forCost;
}

/** The request that an update of `added` bytes has just earned, if any. */
export function requestEarned(after: Fill, added: number, limits: Limits): SnapshotRequest | undefined {
  const due = requestsDue(after, limits);
  if (due === 0) return undefined;
  const before = { ...after, updates: after.updates - 1, updateBytes: after.updateBytes - added };
  const made = requestsDue(before, limits);
  return due > made ? { number: made + 1, urgent: shareOfLog(after, limits) >= 0.5 } : undefined;
}

/** The first request goes to the editor who just wrote, since that one is known to be awake. */
export async function requestSnapshot(store: RoomStore, writer: Claim, request: SnapshotRequest): Promise<void> {
  const { seats } = await store.editors(writer.roomId);
  const seat = seats[(seats.indexOf(writer.seat) + request.number - 1) % seats.length];
  if (seat) await store.direct(writer.roomId, seat, compact(request.urgent));
}

/** Asks for a snapshot in place of one that `joiner` cannot open, from another author if there is one. */
export async function replaceSnapshot(store: RoomStore, joiner: Claim, attempt: number): Promise<void> {
  const { seats, snapshotBy } = await store.editors(joiner.roomId);
  const seated = seats.filter((seat) => seat !== joiner.seat);
  const others = seated.filter((seat) => seat !== snapshotBy);
  const candidates = others.length > 0 ? others : seated;
  const seat = candidates[attempt % candidates.length];
  if (seat) await store.direct(joiner.roomId, seat, compact(true));
}
