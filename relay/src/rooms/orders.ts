import {
  type Bytes,
  barredBy,
  type ClientFrameOf,
  type DoorOrder,
  decode,
  openOrder,
  type RefusalReason,
  roomHeader,
  roomIdOf,
} from '@crabrix/protocol';
import { refusalToKeep } from './admission.ts';
import type { RelayContext } from './context.ts';

/** What the orders that come with a join or a create say about its seat. */
export interface Papers {
  isCreator: boolean;
  /** The latest door among them. */
  door?: { order: DoorOrder; packet: Bytes };
  barred?: RefusalReason;
}

/** An order that does not verify counts for nothing: a client may hold the creator key of another room. */
export async function checkPapers(packets: Bytes[], header: Bytes, seat: string): Promise<Papers> {
  const papers: Papers = { isCreator: false };
  for (const packet of packets) {
    const order = await openOrder(packet, header);
    if (order?.type === 'enter' && order.seat === seat) papers.isCreator = true;
    if (order?.type === 'door' && order.serial > (papers.door?.order.serial ?? -1)) papers.door = { order, packet };
  }
  return papers.isCreator ? papers : { ...papers, barred: barredBy(papers.door?.order, seat) };
}

/** Makes a door stand, unless a later one does. The archive comes first, so that nobody is told of a door that a crash would lose. */
export async function keepDoor(
  { store, archive }: RelayContext,
  roomId: string,
  expiresAt: number,
  { order, packet }: NonNullable<Papers['door']>,
): Promise<void> {
  archive?.keep(roomId, expiresAt, packet);
  await store.setDoor(roomId, order.serial, packet);
}

/** Ends a room. One that the relay does not know gets a tombstone, under the rules for creating it. */
export async function endRoom(
  relay: RelayContext,
  frame: ClientFrameOf<'end'>,
  address: string,
): Promise<RefusalReason | undefined> {
  const { store, archive, createToken } = relay;
  const header = decode(roomHeader, frame.header);
  if (!header || (await openOrder(frame.order, frame.header))?.type !== 'end') return 'denied';
  const [roomId, { expiresAt }] = [roomIdOf(frame.header), header];
  const stored = await store.header(roomId);
  if (stored === 'newer-room') return stored;
  if (stored === 'unknown') {
    const payer = createToken ? undefined : address;
    const refused =
      refusalToKeep(relay, roomId, header, frame.credential) ??
      (await store.bury({ roomId, expiresAt, payer }, frame.order));
    if (refused) return refused;
  }
  archive?.keep(roomId, expiresAt, frame.order);
  return void (await store.end(roomId, frame.order));
}
