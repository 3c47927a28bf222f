import { encode, type Limits, logCapacity, relayFrame } from '@crabrix/protocol';
import type { RoomStore } from '../stores/store.ts';
import type { Claim } from '../stores/transaction.ts';

const COMPACT = encode(relayFrame, { type: 'compact' });

/** Requests between the half-way mark and a full room. Each goes to the next editor, in case the last is slow. */
const REQUESTS = 4;

interface Fill {
  updates: number;
  updateBytes: number;
  snapshotBytes: number;
}

/** How many requests for a snapshot a room that is this full has earned. */
function requestsDue({ updates, updateBytes, snapshotBytes }: Fill, limits: Limits): number {
  const fill = Math.max(updates / limits.maxUpdates, updateBytes / Math.max(1, logCapacity(limits) - snapshotBytes));
  return fill < 0.5 ? 0 : 1 + Math.floor((fill - 0.5) * 2 * REQUESTS);
}

/** The number of the request that an update of `added` bytes has just earned, or 0. */
export function requestEarned(after: Fill, added: number, limits: Limits): number {
  const due = requestsDue(after, limits);
  if (due === 0) return 0;
  const before = { ...after, updates: after.updates - 1, updateBytes: after.updateBytes - added };
  return due > requestsDue(before, limits) ? due : 0;
}

/** The first request goes to the editor who just wrote, since that one is known to be awake. */
export async function requestSnapshot(store: RoomStore, writer: Claim, request: number): Promise<void> {
  const { seats } = await store.editors(writer.roomId);
  const seat = seats[(seats.indexOf(writer.seat) + request - 1) % seats.length];
  if (seat) await store.direct(writer.roomId, seat, COMPACT);
}

/** Asks for a snapshot in place of one that `joiner` cannot open, from another author if there is one. */
export async function replaceSnapshot(store: RoomStore, joiner: Claim, attempt: number): Promise<void> {
  const { seats, snapshotBy } = await store.editors(joiner.roomId);
  const seated = seats.filter((seat) => seat !== joiner.seat);
  const others = seated.filter((seat) => seat !== snapshotBy);
  const candidates = others.length > 0 ? others : seated;
  const seat = candidates[attempt % candidates.length];
  if (seat) await store.direct(joiner.roomId, seat, COMPACT);
}
