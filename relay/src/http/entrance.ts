import type { IncomingMessage, RequestListener, Server } from 'node:http';
import type { Socket } from 'node:net';
import { isLoopback } from '@crabrix/protocol';
import type { Monitor } from '../monitor.ts';
import type { RelayOptions } from '../options.ts';
import type { RelayContext } from '../rooms/context.ts';
import type { Addresses } from '../sockets/addresses.ts';
import { Lobby } from '../sockets/lobby.ts';
import { SocketServer } from '../sockets/socket-server.ts';
import { listen } from './listen.ts';
import { pages } from './pages.ts';
import { httpServer } from './server.ts';
import type { Site } from './site.ts';

export interface EntranceParts extends Pick<RelayOptions, 'tls' | 'playground'> {
  site: Site;
  addresses: Addresses;
  monitor: Monitor;
  toolchain?: RequestListener;
}

/** One port of a relay, with its pages and sockets. All entrances share the store. */
export class Entrance {
  readonly server: Server;
  readonly lobby: Lobby;
  readonly clients: SocketServer;
  /** Whether it listens beyond loopback. */
  exposed = false;
  private closing: Promise<void> | undefined;

  constructor(
    context: RelayContext,
    private readonly parts: EntranceParts,
  ) {
    const { site, addresses, monitor, playground, toolchain, tls } = parts;
    this.lobby = new Lobby(context.limits, addresses, monitor);
    this.clients = new SocketServer(context, { site, addresses, lobby: this.lobby, monitor });
    this.server = httpServer(context.limits, tls)
      .on('connection', (socket) => this.lobby.enter(socket))
      .on('request', (request, response) => this.lobby.serving(request.socket, response))
      .on('request', pages({ site, monitor, playground, toolchain, exposed: () => this.exposed }))
      .on('upgrade', (request, socket, head) => this.upgrade(request, socket as Socket, head));
  }

  async listen(port: number, host?: string): Promise<{ hostname: string; port: number }> {
    const bound = await listen(this.server, port, host);
    this.exposed = bound.everywhere || !isLoopback(bound.hostname);
    // An error such as running out of file descriptors is temporary, so it is only logged.
    this.server.on('error', (error) => this.parts.monitor.failed('accept', error));
    return bound;
  }

  /** Tells clients to come back, and resolves once nothing is left open. Safe to call again. */
  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private async shutDown(): Promise<void> {
    const stopped = new Promise((resolve) => this.server.close(resolve));
    await this.clients.close();
    this.lobby.close();
    this.server.closeAllConnections();
    await stopped;
  }

  protected upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    this.clients.upgrade(request, socket, head);
  }
}
