import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { PROTOCOL_VERSION, type RefusalReason } from '@crabrix/protocol';
import { type Server, type ServerOptions, WebSocketServer } from 'ws';
import type { Site } from '../http/site.ts';
import { maxFrameBytes } from '../limits.ts';
import type { Monitor } from '../monitor.ts';
import type { RelayContext } from '../rooms/context.ts';
import { capacityOf } from '../stores/capacity.ts';
import type { Addresses } from './addresses.ts';
import { Buffers } from './buffers.ts';
import { Client, ClientWebSocket, MAX_CONTROL_FRAMES_PER_BEAT } from './client.ts';
import type { Lobby } from './lobby.ts';
import { Roster } from './roster.ts';

const BEAT_MS = 20_000;
/** How long a peer has to answer a close. */
const CLOSE_MS = 2000;
/** Networks cut a frame into pieces of hundreds of bytes at least. */
const SMALLEST_PIECE_BYTES = 256;

/** A relay's WebSockets: who gets one, how many there may be, and which are still alive. */
export class SocketServer {
  readonly buffers: Buffers;
  private readonly roster = new Roster<Client>();
  /** Those that had no seat when last looked at, oldest first. */
  private readonly newcomers = new Set<Client>();
  private readonly server: Server<typeof ClientWebSocket>;
  private readonly beats: NodeJS.Timeout;
  private emptied: (() => void) | undefined;

  constructor(
    private readonly context: RelayContext,
    private readonly door: { site: Site; addresses: Addresses; lobby: Lobby; monitor: Monitor },
  ) {
    const maxPayload = maxFrameBytes(context.limits);
    const pieces = Math.max(1024, Math.ceil(maxPayload / SMALLEST_PIECE_BYTES));
    this.buffers = new Buffers(capacityOf(context.limits).buffers);
    this.server = new WebSocketServer({
      WebSocket: ClientWebSocket,
      noServer: true,
      clientTracking: false,
      skipUTF8Validation: true,
      maxPayload,
      maxBufferedChunks: pieces,
      maxFragments: Math.ceil(pieces / 8),
      // Past this, `ws` would cut the socket before the client is told why.
      maxPendingAutoPongs: 2 * MAX_CONTROL_FRAMES_PER_BEAT,
      closeTimeout: CLOSE_MS,
    } as ServerOptions<typeof ClientWebSocket>);
    this.beats = setInterval(() => {
      for (const client of this.roster) client.beat();
    }, BEAT_MS).unref();
  }

  get size(): number {
    return this.roster.size;
  }

  /** A browser cannot read why an upgrade failed, so a refused client gets its WebSocket and the reason on that. */
  upgrade(request: IncomingMessage, tcp: Socket, head: Buffer): void {
    const { site, addresses, lobby, monitor } = this.door;
    const { path, query } = site.locate(request);
    if (path !== '/socket') {
      tcp.on('error', () => {}).write('HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n');
      tcp.destroySoon();
      return;
    }
    this.server.handleUpgrade(request, tcp, head, (socket) => {
      const client = new Client(socket, tcp, addresses.of(request), this.buffers, monitor);
      socket.on('close', this.remove.bind(this, client));
      const refusal = this.refusalFor(request, query, client.address);
      if (refusal) return client.refuse(refusal);
      lobby.leave(tcp);
      this.roster.add(client, client.address);
      this.newcomers.add(client);
      client.admit(this.context);
    });
  }

  /** Tells everyone to come back, and resolves once they have gone. */
  async close(): Promise<void> {
    clearInterval(this.beats);
    // `ws` sets no deadline for a peer that closed its half and stopped reading.
    const deadline = setTimeout(() => {
      for (const client of this.roster) client.evict();
    }, CLOSE_MS);
    await new Promise<void>((resolve) => {
      this.emptied = resolve;
      if (this.roster.size === 0) resolve();
      for (const client of this.roster) client.refuse('shutdown');
    });
    clearTimeout(deadline);
  }

  private refusalFor(request: IncomingMessage, query: string, address: string): RefusalReason | undefined {
    const { site } = this.door;
    const { limits } = this.context;
    if (!site.knowsHost(request) || !site.knowsOrigin(request)) return 'origin';
    if (new URLSearchParams(query).get('protocol') !== String(PROTOCOL_VERSION)) return 'protocol';
    if (this.emptied) return 'shutdown';
    if (this.roster.count(address) >= limits.maxSocketsPerAddress && !this.dismissWitness(address)) return 'sockets';
    return this.roster.size >= limits.maxSockets && !this.makeWay() ? 'capacity' : undefined;
  }

  /** Closes a socket that only repeats a room's end, so that such sockets cannot use up their address's limit. */
  private dismissWitness(address: string): boolean {
    const witness = this.roster.at(address).find((client) => client.isWitness);
    witness?.evict();
    return !!witness && !!this.roster.delete(witness);
  }

  /** Ends the socket that has been longest without a seat, so that idle ones cannot fill the relay. */
  private makeWay(): boolean {
    for (const client of this.newcomers) {
      this.newcomers.delete(client);
      if (client.seated) continue;
      client.evict();
      this.roster.delete(client);
      return true;
    }
    return false;
  }

  private remove(client: Client): void {
    client.gone();
    this.roster.delete(client);
    this.newcomers.delete(client);
    if (this.roster.size === 0) this.emptied?.();
  }
}
