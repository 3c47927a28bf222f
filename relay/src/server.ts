import type { RequestListener, Server } from 'node:http';
import type { Server as SecureServer } from 'node:https';
import { CrabrixError, randomBytes, relayUrl, systemClock, VERSION } from '@crabrix/protocol';
import { Entrance } from './http/entrance.ts';
import { listen } from './http/listen.ts';
import { certificateOf } from './http/server.ts';
import { Site } from './http/site.ts';
import { TunnelEntrance } from './http/tunnel-entrance.ts';
import { relayLimits } from './limits.ts';
import { Monitor } from './monitor.ts';
import type { Relay, RelayOptions, RelayTls } from './options.ts';
import { OrderArchive } from './rooms/archive.ts';
import { Addresses } from './sockets/addresses.ts';
import { MemoryStore } from './stores/memory.ts';
import type { RoomStore } from './stores/store.ts';

export interface ServerOptions extends RelayOptions {
  /** Serves `toolchain/…` to the playground. */
  toolchain?: RequestListener;
}

export interface RelayServer extends Relay {
  /** Another entrance to the same store, which does not listen yet. */
  tunnelEntrance(permitKey: string): TunnelEntrance;
}

/** Starts a relay, and resolves once it answers. */
export async function createRelay(options: ServerOptions = {}): Promise<RelayServer> {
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

  const { ordersFolder } = options;
  const archive =
    ordersFolder && !options.store
      ? new OrderArchive(ordersFolder, clock, (error) => monitor.failed('orders', error))
      : undefined;
  const context = { store, limits, clock, randomBytes, publicUrl, createToken, archive };
  const main = new Entrance(context, { site, addresses, monitor, playground, toolchain, tls });
  const entrances = new Set([main]);
  let scraped: Server | undefined;

  let closing: Promise<void> | undefined;
  async function shutDown(): Promise<void> {
    scraped?.close().closeAllConnections();
    await Promise.all([...entrances].map((entrance) => entrance.close()));
    await store.close();
  }

  function tunnelEntrance(permitKey: string): TunnelEntrance {
    const entrance = new TunnelEntrance(context, { monitor, playground, toolchain }, permitKey);
    entrances.add(entrance);
    entrance.server.once('close', () => entrances.delete(entrance));
    return entrance;
  }

  function renewTls(renewed: RelayTls): void {
    if (!tls) throw new CrabrixError('INVALID_ARGUMENT', 'This relay was started without TLS.');
    site.certificate = certificateOf(renewed);
    (main.server as SecureServer).setSecureContext({ cert: renewed.cert, key: renewed.key });
    monitor.log('info', 'tls-renewed', { validTo: site.certificate.validTo });
  }

  try {
    let metricsUrl: string | undefined;
    if (metrics) {
      scraped = (await import('./metrics.ts')).metricsServer({ store, entrances, monitor }, metrics.host);
      const { hostname, port } = await listen(scraped, metrics.port, metrics.host);
      scraped.on('error', (error) => monitor.failed('accept', error));
      metricsUrl = `http://${hostname}:${port}/metrics`;
    }
    const { hostname, port } = await main.listen(options.port ?? 0, options.host);
    const certified = [options.host ?? 'localhost'].find((name) => site.certificate?.checkHost(name));
    const url = publicUrl || `${tls ? 'https' : 'http'}://${certified ?? hostname}:${port}`;
    monitor.log('info', 'listening', { url, port, metricsUrl, version: VERSION, pid: process.pid });
    if (main.exposed && !tls && !publicUrl) {
      const message = 'Other machines cannot join over plain http. Give the relay TLS, or a public https URL.';
      monitor.log('warn', 'no-tls', { message });
    }
    const close = (): Promise<void> => {
      closing ??= shutDown().then(() => monitor.log('info', 'stopped'));
      return closing;
    };
    return { url, port, metricsUrl, usage: () => store.usage(), renewTls, tunnelEntrance, close };
  } catch (error) {
    await shutDown();
    throw error;
  }
}
