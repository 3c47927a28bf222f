import type { Bytes, Mode, RefusalReason } from '@crabrix/protocol';
import type { RoomEvent, Transaction } from '../transaction.ts';

/** Reads what a script announced: a line of words, then bytes. What it cannot read may have mattered. */
export function eventOf(message: Buffer): RoomEvent {
  const lineEnd = message.indexOf('\n');
  const [kind, first = '', second = '', third] = message.toString('latin1', 0, lineEnd).split(' ');
  const bytes = message.subarray(lineEnd + 1) as Bytes;
  switch (kind) {
    case 'entry':
      return { kind, number: Number(first), connection: second, packet: bytes };
    case 'peer':
      return { kind, peer: { seat: first, mode: second as Mode, presence: bytes }, displaced: third };
    case 'left':
      return { kind, seat: first, deliberate: second === '1' };
    case 'direct':
      return { kind, to: first, frame: bytes };
    case 'broadcast':
      return { kind, frame: bytes };
    case 'order':
      return { kind, packet: bytes };
    case 'closed':
      return { kind, reason: first as RefusalReason };
    default:
      return { kind: 'closed', reason: 'store' };
  }
}

/** What `eventOf` reads back. */
export function messageOf(event: NonNullable<Transaction['announce']>): Bytes {
  const line = (words: string, ...rest: Bytes[]): Bytes => Buffer.concat([Buffer.from(`${words}\n`), ...rest]);
  switch (event.kind) {
    case 'peer':
      return line(`peer ${event.peer.seat} ${event.peer.mode}`, event.peer.presence);
    case 'direct':
      return line(`direct ${event.to}`, event.frame);
    case 'broadcast':
      return line('broadcast', event.frame);
    case 'order':
      return line('order', event.packet);
    case 'closed':
      return line(`closed ${event.reason}`);
  }
}
