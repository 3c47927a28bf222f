import type { Socket } from 'node:net';
import { type Addresses, payerOf } from './addresses.ts';
import type { RelayLimits } from './limits.ts';
import type { Monitor } from './monitor.ts';
import { Roster } from './roster.ts';

/** Low limits on sockets must still leave a browser its connections for the page. */
const MIN_PLACES = 32;

/** The same for a TCP socket and the TLS socket on top of it. */
function keyOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
}

/**
 * Connections that are not admitted WebSockets: silent, fetching pages, or being refused. They are limited apart,
 * and the oldest makes way for a new one, so that idle connections cannot keep anyone from the door.
 */
export class Lobby {
  private readonly roster = new Roster<Socket>();
  private readonly byKey = new Map<string, { socket: Socket; leave(): void }>();

  constructor(
    private readonly limits: RelayLimits,
    private readonly addresses: Addresses,
    private readonly monitor: Monitor,
  ) {}

  get size(): number {
    return this.roster.size;
  }

  enter(socket: Socket): void {
    const { remoteAddress } = socket;
    if (!remoteAddress) return void socket.destroy();
    const [key, address] = [keyOf(socket), payerOf(remoteAddress) ?? remoteAddress];
    const { roster, limits } = this;
    const crowds = roster.count(address) >= Math.max(MIN_PLACES, limits.maxSocketsPerAddress);
    if (crowds && !this.addresses.isProxy(remoteAddress)) this.crowdOut(roster.oldest(address));
    else if (roster.size >= Math.max(MIN_PLACES, limits.maxSockets / 4)) this.crowdOut(roster.oldest());

    const leave = (): void => {
      socket.off('close', leave);
      roster.delete(socket);
      if (this.byKey.get(key)?.socket === socket) this.byKey.delete(key);
    };
    socket.on('close', leave);
    roster.add(socket, address);
    this.byKey.set(key, { socket, leave });
  }

  leave(socket: Socket): void {
    this.byKey.get(keyOf(socket))?.leave();
  }

  close(): void {
    for (const socket of this.roster) socket.destroy();
  }

  private crowdOut(socket: Socket | undefined): void {
    if (!socket) return;
    this.monitor.ended('crowded-out', this.roster.delete(socket) ?? '');
    socket.destroy();
  }
}
