import { type Bytes, type CreatorKeys, type DoorOrder, openOrder, signOrder } from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';

/** The creator's orders that this client has heard. It shows them to a relay that may have forgotten. */
export class Orders extends Emitter<{ door: DoorOrder }> {
  door: (DoorOrder & { packet: Bytes }) | undefined;
  end: Bytes | undefined;

  /** One that the creator did not sign is passed over, as is a door older than the one known. */
  async hear(given: Bytes, header: Bytes): Promise<void> {
    const packet = new Uint8Array(given);
    const order = await openOrder(packet, header);
    if (order?.type === 'end') this.end = packet;
    if (order?.type !== 'door' || order.serial <= (this.door?.serial ?? -1)) return;
    this.door = { ...order, packet };
    this.emit('door', order);
  }

  /** What goes ahead of a join: the door, and the creator's pass for this seat. */
  async toShow(roomId: string, seat: string, creator: CreatorKeys | undefined): Promise<Bytes[]> {
    const pass = creator && (await signOrder({ type: 'enter', seat }, roomId, creator));
    return [this.door?.packet, pass].filter((packet) => !!packet);
  }
}
