import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { crabrixHome } from '@crabrix/engine/home';
import { VERSION } from '@crabrix/protocol';
import type { Relay } from '@crabrix/relay';

/*
 * A relay is never stopped by a process ID, which may have passed to another program. It leaves a secret in its
 * user's folder and listens on a loopback port, where it alone can prove that it knows the secret, and stops itself.
 */

const ANSWER_MS = 15_000;

type Order = 'status' | 'stop';

interface Registration {
  controlPort: number;
  secret: string;
}

export interface RelayState {
  url: string;
  pid: number;
  version: string;
  /** Absent while the store is away. */
  rooms?: number;
  bytes?: number;
}

export function relayFile(port: number | string, extension: 'json' | 'log'): string {
  return join(crabrixHome(), 'relays', `${port}.${extension}`);
}

function proof(secret: string, of: Order | 'answer'): string {
  return createHmac('sha256', secret).update(of).digest('hex');
}

function registration(port: number): Registration | undefined {
  try {
    return JSON.parse(readFileSync(relayFile(port, 'json'), 'utf8'));
  } catch {
    return undefined;
  }
}

/** Listens already, so that a relay can register in the same moment in which it starts to answer. */
export async function openControl(): Promise<(relay: Relay, stop: () => Promise<void>) => () => void> {
  const server = createServer().on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  server.maxConnections = 32;
  const own: Registration = { controlPort: (server.address() as AddressInfo).port, secret: randomUUID() };

  return (relay, stop) => {
    server.on('request', async ({ url, socket }, response) => {
      const order = (['status', 'stop'] as const).find((each) => url === `/${proof(own.secret, each)}`);
      if (!order) return void response.writeHead(404).end();
      socket.ref();
      const usage = await relay.usage().catch(() => undefined);
      if (order === 'stop') await stop();
      const state: RelayState = { url: relay.url, pid: process.pid, version: VERSION, ...usage };
      response.setHeader('Connection', 'close').end(JSON.stringify({ proof: proof(own.secret, 'answer'), state }));
    });
    const file = relayFile(relay.port, 'json');
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify(own), { mode: 0o600 });
    return () => {
      if (registration(relay.port)?.secret === own.secret) rmSync(file, { force: true });
    };
  };
}

/** Gives `undefined` unless the relay that this user started on `port` answers. */
export async function order(port: number, what: Order): Promise<RelayState | undefined> {
  const known = registration(port);
  if (!known) return undefined;
  try {
    const url = `http://127.0.0.1:${known.controlPort}/${proof(known.secret, what)}`;
    const asking = request(url, { method: 'POST', agent: false, signal: AbortSignal.timeout(ANSWER_MS) }).end();
    const [response] = (await once(asking, 'response')) as [IncomingMessage];
    const answer = (await json(response)) as { proof: string; state: RelayState };
    return answer.proof === proof(known.secret, 'answer') ? answer.state : undefined;
  } catch {
    return undefined;
  }
}
