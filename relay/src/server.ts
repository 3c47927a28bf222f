import type { RequestListener, Server } from 'node:http';
import type { Server as SecureServer } from 'node:https';
import type { Socket } from 'node:net';
import { CrabrixError, isLoopback, randomBytes, relayUrl, systemClock, VERSION } from '@crabrix/protocol';
import { listen } from './http/listen.ts';
import { pages } from './http/pages.ts';
import { certificateOf, httpServer } from './http/server.ts';
import { Site } from './http/site.ts';
import { relayLimits } from './limits.ts';
import { Monitor } from './monitor.ts';
import type { Relay, RelayOptions, RelayTls } from './options.ts';
import { Addresses } from './sockets/addresses.ts';
import { Lobby } from './sockets/lobby.ts';
import { SocketServer } from './sockets/socket-server.ts';
import { MemoryStore } from './stores/memory.ts';
import type { RoomStore } from './stores/store.ts';

export interface ServerOptions extends RelayOptions {
  /** Serves `toolchain/…` to the playground. */
  toolchain?: RequestListener;
}

/** Starts a relay, and resolves once it answers. */
export async function createRelay(options: ServerOptions = {}): Promise<Relay> {
  const { clock = systemClock, createToken, tls, metrics, playground, toolchain } = options;
  if (createToken === '') {
    throw new CrabrixError('INVALID_ARGUMENT', 'The create token is empty, which would let anyone create rooms.', {
      action: 'Give a long random token, or none.',
    });
  }
  const limits = relayLimits(options.limits);
  const publicUrl = options.publicUrl ? relayUrl(options.publicUrl) : '';
  const site = new Site(publicUrl);
  site.certificate = tls && certificateOf(tls);
  const addresses = new Addresses(options.trustProxy);
  const monitor = new Monitor(options.log);
  const store: RoomStore = options.store
    ? await (await import('./stores/redis/store.ts')).RedisStore.open(options.store, limits, clock, monitor)
    : new MemoryStore(limits, clock);

  const lobby = new Lobby(limits, addresses, monitor);
  const context = { store, limits, clock, randomBytes, publicUrl, createToken };
  const clients = new SocketServer(context, { site, addresses, lobby, monitor });
  let exposed = false;
  const server = httpServer(limits, tls)
    .on('connection', (socket) => lobby.enter(socket))
    .on('request', (request, response) => lobby.serving(request.socket, response))
    .on('request', pages({ site, monitor, playground, toolchain, exposed: () => exposed }))
    .on('upgrade', (request, socket, head) => clients.upgrade(request, socket as Socket, head));
  const servers: Server[] = [server];

  let closing: Promise<void> | undefined;
  async function shutDown(): Promise<void> {
    const stopped = servers.map((each) => new Promise((resolve) => each.close(resolve)));
    await clients.close();
    lobby.close();
    for (const each of servers) each.closeAllConnections();
    await Promise.all([...stopped, store.close()]);
  }

  function renewTls(renewed: RelayTls): void {
    if (!tls) throw new CrabrixError('INVALID_ARGUMENT', 'This relay was started without TLS.');
    site.certificate = certificateOf(renewed);
    (server as SecureServer).setSecureContext({ cert: renewed.cert, key: renewed.key });
    monitor.log('info', 'tls-renewed', { validTo: site.certificate.validTo });
  }

  try {
    let metricsUrl: string | undefined;
    if (metrics) {
      const scraped = (await import('./metrics.ts')).metricsServer({ store, clients, lobby, monitor }, metrics.host);
      servers.push(scraped);
      const { hostname, port } = await listen(scraped, metrics.port, metrics.host);
      metricsUrl = `http://${hostname}:${port}/metrics`;
    }
    const { hostname, port, everywhere } = await listen(server, options.port ?? 0, options.host);
    exposed = everywhere || !isLoopback(hostname);
    // Such as running out of file descriptors, which passes.
    for (const each of servers) each.on('error', (error) => monitor.failed('accept', error));
    const certified = [options.host ?? 'localhost'].find((name) => site.certificate?.checkHost(name));
    const url = publicUrl || `${tls ? 'https' : 'http'}://${certified ?? hostname}:${port}`;
    monitor.log('info', 'listening', { url, port, metricsUrl, version: VERSION, pid: process.pid });
    if (exposed && !tls && !publicUrl) {
      const message = 'Other machines cannot join over plain http. Give the relay TLS, or a public https URL.';
      monitor.log('warn', 'no-tls', { message });
    }
    const close = (): Promise<void> => {
      closing ??= shutDown().then(() => monitor.log('info', 'stopped'));
      return closing;
    };
    return { url, port, metricsUrl, usage: () => store.usage(), renewTls, close };
  } catch (error) {
    await shutDown();
    throw error;
  }
}
