import { createServer, type Server } from 'node:http';
import { isLoopback } from '@crabrix/protocol';
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Entrance } from './http/entrance.ts';
import { Site } from './http/site.ts';
import type { Monitor } from './monitor.ts';
import type { RoomStore } from './stores/store.ts';

interface Sources {
  store: RoomStore;
  entrances: Set<Entrance>;
  monitor: Monitor;
}

/** The relay counts in plain numbers. They become metrics only when someone asks. */
function registryOf({ store, entrances, monitor }: Sources): Registry {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name: `crabrix_${name}`, help, registers: [registry] });
  const gauge = (name: string, help: string, read: () => number | Promise<number>): Gauge =>
    new Gauge({
      ...named(name, help),
      async collect() {
        this.set(await read());
      },
    });
  const counter = (name: string, help: string, label: string, read: () => Iterable<[string, number]>): Counter =>
    new Counter({
      ...named(name, help),
      labelNames: [label],
      collect() {
        this.reset();
        for (const [value, count] of read()) this.inc({ [label]: value }, count);
      },
    });
  const usage = () => store.usage().catch(() => ({ rooms: Number.NaN, bytes: Number.NaN }));
  const summed = (read: (entrance: Entrance) => number) => () =>
    [...entrances].reduce((sum, each) => sum + read(each), 0);
  const { traffic } = monitor;

  gauge('rooms', 'Live rooms in the store.', async () => (await usage()).rooms);
  gauge('room_bytes', 'Bytes that rooms take in the store.', async () => (await usage()).bytes);
  gauge(
    'sockets',
    'Open WebSockets.',
    summed(({ clients }) => clients.size),
  );
  gauge(
    'http_connections',
    'Other open connections.',
    summed(({ lobby }) => lobby.size),
  );
  gauge(
    'buffered_bytes',
    'Bytes that sockets hold in memory.',
    summed(({ clients }) => {
      clients.buffers.refresh();
      return clients.buffers.bytes;
    }),
  );
  gauge('store_up', 'Whether the store answers.', () => Number(monitor.storeUp));
  counter('frames_total', 'Frames received and sent.', 'direction', () =>
    Object.entries({ in: traffic.framesIn, out: traffic.framesOut }),
  );
  counter('frame_bytes_total', 'Bytes in those frames.', 'direction', () =>
    Object.entries({ in: traffic.bytesIn, out: traffic.bytesOut }),
  );
  counter('refusals_total', 'Connections that the relay ended.', 'reason', () => monitor.endings);
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  return registry;
}

/** Answers `/metrics`. It does not listen yet. */
export function metricsServer(sources: Sources, host = '127.0.0.1'): Server {
  const loopback = isLoopback(host) || host === '::1' ? new Site('') : undefined;
  const registry = registryOf(sources);
  return createServer(async (request, response) => {
    if (loopback && !loopback.knowsHost(request)) return void response.writeHead(403).end();
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    try {
      const text = await registry.metrics();
      response.writeHead(200, { 'Content-Type': registry.contentType }).end(text);
    } catch (error) {
      sources.monitor.failed('metrics', error);
      response.writeHead(500).end();
    }
  });
}
