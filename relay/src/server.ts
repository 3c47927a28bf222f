import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  type Bytes,
  type Clock,
  isLoopback,
  PROTOCOL_VERSION,
  type RefusalReason,
  randomBytes,
  relayUrl,
  systemClock,
  VERSION,
} from '@crabrix/protocol';
import sirv from 'sirv';
import { type WebSocket, WebSocketServer } from 'ws';
import type { RelayContext } from './context.ts';
import { DEFAULT_RELAY_LIMITS, maxFrameBytes, type RelayLimits } from './limits.ts';
import { MemoryStore } from './memory-store.ts';
import { refusalFrame, Session } from './session.ts';

export interface RelayOptions {
  /** 0 picks a free one. */
  port?: number;
  /** Loopback unless given. */
  host?: string;
  /** The address in links, when the relay is behind a proxy or tunnel. */
  publicUrl?: string;
  /** When set, only its holders can create rooms. */
  createToken?: string;
  limits?: Partial<RelayLimits>;
  clock?: Clock;
  /** The folder that holds the built playground. */
  playground?: string;
  /** Serves `toolchain/…` to the playground. */
  toolchain?: RequestListener;
}

export interface Relay {
  url: string;
  usage(): Promise<{ rooms: number; bytes: number }>;
  close(): Promise<void>;
}

const PING_MS = 20_000;

const PAGE_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

export async function createRelay(options: RelayOptions = {}): Promise<Relay> {
  const { port = 0, host = '127.0.0.1', clock = systemClock, createToken } = options;
  const limits = { ...DEFAULT_RELAY_LIMITS, ...options.limits };
  const publicUrl = options.publicUrl ? relayUrl(options.publicUrl) : '';
  const store = new MemoryStore(limits, clock);
  const context: RelayContext = { store, limits, clock, randomBytes, publicUrl, createToken };
  const isOwnAddress = (url: string): boolean =>
    URL.canParse(url) &&
    (isLoopback(new URL(url).hostname) || (!!publicUrl && new URL(url).host === new URL(publicUrl).host));

  const files =
    options.playground &&
    sirv(options.playground, {
      brotli: true,
      gzip: true,
      etag: true,
      setHeaders: (response, path) =>
        response.setHeader(
          'Cache-Control',
          path.startsWith('/assets/') ? 'public, max-age=31536000, immutable' : 'no-cache',
        ),
    });

  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(PAGE_HEADERS)) response.setHeader(name, value);
    const [path = '/'] = (request.url ?? '/').split('?');
    if (!isOwnAddress(`http://${request.headers.host}`)) response.writeHead(403).end();
    else if (path === '/meta/health') {
      response.setHeader('Content-Type', 'application/json');
      response.end(JSON.stringify({ service: 'crabrix', version: VERSION, protocol: PROTOCOL_VERSION }));
    } else if (path.startsWith('/toolchain/') && options.toolchain) options.toolchain(request, response);
    else if (files) files(Object.assign(request, { url: path === '/r' ? '/' : path }), response);
    else response.writeHead(404).end();
  });

  const sessions = new Map<WebSocket, { session: Session; alive: boolean }>();
  const sockets = new WebSocketServer({ server, path: '/socket', maxPayload: maxFrameBytes(limits) });
  sockets.on('error', () => {});
  sockets.on('connection', (socket, request) => {
    socket.on('error', () => socket.terminate());
    const { origin, host } = request.headers;
    let refused: RefusalReason | undefined;
    if (!isOwnAddress(`http://${host}`) || (origin && !isOwnAddress(origin))) refused = 'origin';
    else if (!request.url?.endsWith(`?protocol=${PROTOCOL_VERSION}`)) refused = 'protocol';
    if (refused) {
      socket.send(refusalFrame(refused));
      socket.close();
      return;
    }
    const session = new Session(context, {
      address: request.socket.remoteAddress ?? '',
      send: (frame) => socket.send(frame),
      backlog: () => socket.bufferedAmount,
      close: () => socket.close(),
      destroy: () => socket.terminate(),
    });
    const entry = { session, alive: true };
    sessions.set(socket, entry);
    socket.on('message', (data) => session.receive(data as Bytes));
    socket.on('pong', () => Object.assign(entry, { alive: true }));
    socket.on('close', () => {
      sessions.delete(socket);
      session.close();
    });
  });

  await once(server.listen(port, host), 'listening');
  const pings = setInterval(() => {
    for (const [socket, entry] of sessions) {
      if (entry.alive) socket.ping();
      else socket.terminate();
      entry.alive = false;
    }
  }, PING_MS);

  return {
    url: publicUrl || `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    usage: () => store.usage(),
    async close() {
      clearInterval(pings);
      for (const socket of sockets.clients) socket.terminate();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      await store.close();
    },
  };
}
