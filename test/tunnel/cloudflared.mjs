// A stand-in for `cloudflared tunnel --url` and for the edge behind it, on loopback. It follows cloudflared's source
// (cmd/cloudflared/tunnel/quick_tunnel.go, cliutil/logger.go, connection/observer.go, ingress/ingress.go at d1df7985):
// it logs to stderr, names its terms before its own address, announces that in a box before it can be reached, takes
// a new one at each start, prefers a configuration file's rules to --url, and is slow to heed SIGTERM.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const CONNECT_MS = 150;
const GRACE_MS = 30_000;

const folder = String(process.env.STAND_IN);
const has = (/** @type {string} */ name) => existsSync(join(folder, name));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { url: { type: 'string' }, config: { type: 'string' }, 'no-autoupdate': { type: 'boolean' } },
});
const log = (/** @type {string} */ text) => console.error(`${new Date().toISOString().slice(0, 19)}Z INF ${text}`);
if (positionals[0] !== 'tunnel' || !values['no-autoupdate'])
  throw new Error('This would not be a quick tunnel that downloads nothing.');
const origin = Number(new URL(String(values.url)).port);
let isConnected = false;

/** @param {import('node:http').IncomingMessage} visit */
function headersOf({ headers, socket }) {
  const forwarded = [headers['x-forwarded-for'], socket.remoteAddress].filter(Boolean).join(',');
  return { ...headers, 'x-forwarded-for': forwarded, 'x-forwarded-proto': 'https' };
}

/** @param {import('node:http').IncomingMessage} visit */
function refusal({ headers }) {
  if (!isConnected) appendFileSync(join(folder, 'early'), 'x');
  if (!isConnected) return 530;
  if (!values.config) return 404;
  return headers.upgrade && has('no-websockets') ? 400 : undefined;
}

const identity = { cert: readFileSync(join(folder, 'cert.pem')), key: readFileSync(join(folder, 'key.pem')) };
const edge = createServer(identity, (visit, response) => {
  const status = refusal(visit);
  if (status) return void response.writeHead(status).end();
  const options = { host: '127.0.0.1', port: origin, path: visit.url, method: visit.method, headers: headersOf(visit) };
  const passed = request(options, (answer) =>
    answer.pipe(response.writeHead(Number(answer.statusCode), answer.headers)),
  );
  visit.pipe(passed.on('error', () => response.destroy()));
});
edge.on('upgrade', (visit, socket) => {
  const status = refusal(visit);
  if (status) return void socket.on('error', () => {}).end(`HTTP/1.1 ${status} No\r\n\r\n`);
  const upstream = connect(origin, '127.0.0.1').on('error', () => socket.destroy());
  const headers = Object.entries(headersOf(visit)).map(([name, value]) => `${name}: ${value}\r\n`);
  upstream.write(`GET ${visit.url} HTTP/1.1\r\n${headers.join('')}\r\n`);
  socket
    .on('error', () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
});

process.on('SIGTERM', () => setTimeout(() => process.exit(), GRACE_MS));
edge.listen(0, '127.0.0.1', () => {
  const address = `https://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (edge.address()).port}`;
  appendFileSync(join(folder, 'starts'), `${process.pid}\n`);
  log(`Tunnels without an account are subject to the terms (${address}/website-terms/). See: ${address}/docs`);
  log('Requesting new quick Tunnel on trycloudflare.com...');
  if (has('offline')) {
    console.error('failed to request quick Tunnel: dial tcp: no such host');
    process.exit(1);
  }
  const lines = ['Your quick Tunnel has been created!', address];
  const border = `+${'-'.repeat(44)}+`;
  for (const line of [border, ...lines.map((text) => `|  ${text.padEnd(40)}  |`), border]) log(line);
  setTimeout(() => {
    isConnected = true;
    log('Registered tunnel connection connIndex=0 protocol=quic');
  }, CONNECT_MS);
});
