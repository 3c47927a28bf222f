import {
  type Bytes,
  barredBy,
  encode,
  type RefusalReason,
  type RelayFrame,
  readOrder,
  relayFrame,
} from '@crabrix/protocol';
import type { LogSlice } from '../stores/store.ts';
import type { Claim, RoomEvent } from '../stores/transaction.ts';

/** Every socket in a room is sent the same bytes for an event, and hears it right after the others. */
let lastEvent: RoomEvent | undefined;
let lastFrame: Bytes;

function sharedFrame(event: RoomEvent, frame: RelayFrame): Bytes {
  if (event !== lastEvent) lastFrame = encode(relayFrame, frame);
  lastEvent = event;
  return lastFrame;
}

/** Turns a room's events into one seat's frames, and keeps them in step with the log that it was sent. */
export class Feed {
  /** The last number that the client was sent. */
  head = 0;
  /** Events wait here while the log is being read. */
  private held: RoomEvent[] | undefined = [];

  constructor(
    private readonly claim: Claim,
    private readonly isCreator: boolean,
    private readonly send: (frame: Bytes) => void,
    private readonly close: (reason: RefusalReason) => void,
  ) {}

  hold(): void {
    this.held ??= [];
  }

  /** Sends the log, then what happened while it was read. */
  resume(slice: LogSlice): void {
    const held = this.held ?? [];
    this.held = undefined;
    this.head = slice.base + slice.packets.length;
    this.send(encode(relayFrame, { type: 'sync', ...slice }));
    for (const event of held) this.hear(event);
  }

  readonly hear = (event: RoomEvent): void => {
    if (this.held) {
      this.held.push(event);
      return;
    }
    const { seat, connection, mode } = this.claim;
    switch (event.kind) {
      case 'entry': {
        const { number, packet } = event;
        if (event.connection === connection) this.send(encode(relayFrame, { type: 'ack', number }));
        else if (number > this.head) this.send(sharedFrame(event, { type: 'entry', number, packet }));
        this.head = Math.max(this.head, number);
        break;
      }
      case 'peer':
        if (event.displaced === connection) this.close('displaced');
        else if (event.peer.seat !== seat) this.send(sharedFrame(event, { type: 'peer', ...event.peer }));
        break;
      case 'left':
        if (event.seat !== seat) this.send(sharedFrame(event, { type: 'left', ...event }));
        break;
      case 'direct':
        if (event.to === seat && mode === 'edit') this.send(event.frame);
        break;
      case 'broadcast':
        this.send(event.frame);
        break;
      case 'order': {
        this.send(sharedFrame(event, { type: 'order', packet: event.packet }));
        const barred = barredBy(readOrder(event.packet), seat);
        if (barred && !(barred === 'locked' && this.isCreator)) this.close(barred);
        break;
      }
      case 'closed':
        this.close(event.reason);
    }
  };
}
