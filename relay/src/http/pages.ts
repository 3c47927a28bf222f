import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PROTOCOL_VERSION, VERSION } from '@crabrix/protocol';
import type { Monitor } from '../monitor.ts';
import { playgroundFiles } from './playground.ts';
import type { Site } from './site.ts';

const HEADERS = Object.entries({
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
});

/** Each unanswered request on a connection may hold a file open. Browsers and proxies send one at a time. */
const MAX_PIPELINED = 4;

const UNKNOWN_HOST =
  'This Crabrix relay does not answer under this name. Start it with --public-url set to this address.';

export interface Pages {
  site: Site;
  monitor: Monitor;
  playground: string | undefined;
  toolchain: RequestListener | undefined;
  /** Whether the relay listens beyond loopback. */
  exposed(): boolean;
}

function say(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

function redirect(response: ServerResponse, location: string): void {
  response.writeHead(302, { Location: location }).end();
}

/** Everything that a relay answers over plain HTTP. */
export function pages({ site, monitor, playground, toolchain, exposed }: Pages): RequestListener {
  const unanswered = new WeakMap<Socket, number>();
  const files = playground && playgroundFiles(playground);

  function route(request: IncomingMessage, response: ServerResponse): void {
    const { path, prefixed } = site.locate(request);
    // The page is public, and on a network it must load under any name to say what is missing there.
    if (!site.knowsHost(request) && !exposed()) say(response, 403, UNKNOWN_HOST);
    else if (request.method !== 'GET' && request.method !== 'HEAD') {
      say(response.setHeader('Allow', 'GET, HEAD').setHeader('Connection', 'close'), 405, 'Method not allowed.');
    } else if (path === '/meta/health') {
      response.writeHead(monitor.storeUp ? 200 : 503, {
        'Content-Type': 'application/json',
        'Cache-Control': 'no-store',
      });
      response.end(JSON.stringify({ service: 'crabrix', version: VERSION, protocol: PROTOCOL_VERSION }));
    } else if (path === '/socket') say(response, 426, 'This path takes a WebSocket. A proxy must pass the upgrade on.');
    // The page names its files relative to its own address, so that address must be directly inside the prefix.
    else if (path === '') redirect(response, `${site.prefix}/`);
    else if (path === '/r/') redirect(response, '../r');
    // Some chat programs escape a link's #. The page then says that the key has passed through here.
    else if (/^\/r%23[0-9A-Za-z]*$/.test(path)) redirect(response, `r?escaped#${path.slice('/r%23'.length)}`);
    // A proxy that strips the prefix hides whether the slash was there.
    else if (path === '/' && !prefixed) redirect(response, `${site.prefix}/index.html`);
    else if (path.startsWith('/toolchain/') && toolchain) {
      if (site.knowsHost(request)) toolchain(Object.assign(request, { url: path }), response);
      else say(response, 403, UNKNOWN_HOST);
    } else if (files) {
      files(Object.assign(request, { url: path === '/r' ? '/' : path }), response);
    } else say(response, 404, 'Not found.');
  }

  return (request, response) => {
    const { socket } = request;
    const count = (change: number): unknown => unanswered.set(socket, (unanswered.get(socket) ?? 0) + change);
    count(1);
    response.once('finish', () => count(-1));
    if ((unanswered.get(socket) ?? 0) > MAX_PIPELINED) return void socket.destroy();
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    try {
      route(request, response);
    } catch (error) {
      monitor.failed('page', error);
      if (response.headersSent) response.destroy();
      else say(response, 500, 'The relay cannot read its own files.');
    }
  };
}
