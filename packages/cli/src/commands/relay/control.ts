import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { VERSION } from '@crabrix/protocol';
import type { Relay } from '@crabrix/relay';
import {
  ORDERS,
  type PublishRequest,
  proof,
  type Registration,
  type RelayState,
  registration,
  relayFile,
  type TunnelAddresses,
} from '@crabrix/sdk/control';
import type { TunnelPool } from '../../tunnel/pool.ts';

/** Each client on this machine that is in a published room holds one. */
const MAX_CONNECTIONS = 256;

interface Controlled {
  relay: Relay;
  tunnels: TunnelPool;
  stop(): Promise<void>;
}

/** Answers with a line of JSON for each state of the room's tunnel. */
async function publish(tunnels: TunnelPool, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const gone = new AbortController();
  response.once('close', () => gone.abort());
  const wanted = (await json(request)) as PublishRequest;
  await tunnels.follow(wanted, (state) => response.write(`${JSON.stringify(state)}\n`), gone.signal);
  response.end();
}

/**
 * The relay's end of what `@crabrix/sdk/control` asks. It listens already, so that a relay can register in the same
 * moment in which it starts to answer.
 */
export async function openControl(): Promise<(controlled: Controlled) => () => void> {
  const server = createServer().on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  server.maxConnections = MAX_CONNECTIONS;
  const own: Registration = { controlPort: (server.address() as AddressInfo).port, secret: randomUUID() };

  return ({ relay, tunnels, stop }) => {
    server.on('request', async (request, response) => {
      const order = ORDERS.find((each) => request.url === `/${proof(own.secret, each)}`);
      response.setHeader('Connection', 'close');
      if (!order) return void response.writeHead(404).end();
      if (order === 'publish') return publish(tunnels, request, response).catch(() => response.destroy());
      request.socket.ref();
      const usage = await relay.usage().catch(() => undefined);
      const state: RelayState = { url: relay.url, pid: process.pid, version: VERSION, ...usage };
      state.tunnels = await tunnels.states();
      if (order === 'stop') await stop();
      response.end(JSON.stringify({ proof: proof(own.secret, 'answer'), state }));
    });
    const file = relayFile(relay.port, 'json');
    const save = (addresses?: TunnelAddresses): void => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.new`, JSON.stringify({ ...own, ...addresses }), { mode: 0o600 });
      renameSync(`${file}.new`, file);
    };
    save();
    tunnels.on('addresses', (addresses) => {
      try {
        save(addresses);
      } catch {
        // This machine's clients then go through the tunnel, as visitors do.
      }
    });
    return () => {
      if (registration(relay.port)?.secret === own.secret) rmSync(file, { force: true });
    };
  };
}
