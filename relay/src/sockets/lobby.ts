import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { RelayLimits } from '../limits.ts';
import type { Monitor } from '../monitor.ts';
import { type Addresses, payerOf } from './addresses.ts';
import { Roster } from './roster.ts';

/** Low limits on sockets must still leave a browser its connections for the page. */
const MIN_PLACES = 32;

/** The same for a TCP socket and the TLS socket on top of it. */
function keyOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
}

/**
 * Connections that are not admitted WebSockets: silent, fetching pages, or being refused. They are limited apart,
 * and an old one makes way for a new one, so that they cannot keep anyone from connecting.
 */
export class Lobby {
  private readonly idle = new Roster<Socket>();
  private readonly busy = new Roster<Socket>();
  private readonly byKey = new Map<string, { socket: Socket; leave(): void }>();

  constructor(
    private readonly limits: RelayLimits,
    private readonly addresses: Addresses,
    private readonly monitor: Monitor,
  ) {}

  get size(): number {
    return this.idle.size + this.busy.size;
  }

  enter(socket: Socket): void {
    const { remoteAddress } = socket;
    if (!remoteAddress) return void socket.destroy();
    const [key, address] = [keyOf(socket), payerOf(remoteAddress) ?? remoteAddress];
    if (!this.addresses.isProxy(remoteAddress)) this.makeWay(this.limits.maxSocketsPerAddress, address);
    this.makeWay(this.limits.maxSockets / 4);

    const leave = (): void => {
      socket.off('close', leave);
      this.remove(socket);
      if (this.byKey.get(key)?.socket === socket) this.byKey.delete(key);
    };
    socket.on('close', leave);
    this.idle.add(socket, address);
    this.byKey.set(key, { socket, leave });
  }

  serving(connection: Socket, response: ServerResponse): void {
    const socket = this.byKey.get(keyOf(connection))?.socket;
    if (!socket) return;
    this.idle.move(socket, this.busy);
    response.once('finish', () => this.busy.move(socket, this.idle));
  }

  leave(connection: Socket): void {
    this.byKey.get(keyOf(connection))?.leave();
  }

  close(): void {
    for (const socket of [...this.idle, ...this.busy]) socket.destroy();
  }

  /** Idle ones go first, but keep a quarter of the places: a newcomer is idle until its request arrives. */
  private makeWay(limit: number, address?: string): void {
    const [places, idle] = [Math.max(MIN_PLACES, limit), this.idle.count(address)];
    if (idle + this.busy.count(address) < places) return;
    const socket = (idle >= places / 4 ? this.idle : this.busy).oldest(address);
    if (!socket) return;
    this.monitor.ended('crowded-out', this.remove(socket) ?? '');
    socket.destroy();
  }

  private remove(socket: Socket): string | undefined {
    return this.idle.delete(socket) ?? this.busy.delete(socket);
  }
}
