import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { crabrixHome } from '@crabrix/engine/home';
import type { ErrorData } from '@crabrix/protocol';

/*
 * How a user's commands control their own relay. It leaves a secret in the user's folder and listens on a loopback
 * port of its own, where it alone can prove that it knows the secret. So a relay is never stopped by a process ID,
 * which may have passed to another program, and no tunnel leads to its controls.
 */

const ANSWER_MS = 15_000;

export const ORDERS = ['status', 'stop', 'publish'] as const;

export type Order = (typeof ORDERS)[number];

export interface TunnelAddresses {
  /** Every address that a relay's open tunnels have had. */
  addresses: string[];
  /** Those of the tunnel that `relay --public` opened. */
  standing: string[];
}

export interface Registration extends Partial<TunnelAddresses> {
  controlPort: number;
  secret: string;
}

/** A tunnel's command, with the surroundings of whoever asked for it. */
export interface TunnelLaunch {
  /** Absent for cloudflared. */
  command?: string;
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface TunnelState {
  up: boolean;
  /** The last one that answered. */
  address?: string;
  /** Why it is down. Absent while it first starts. */
  error?: ErrorData;
  /** The command's first word. The rest may hold a token. */
  program: string;
  pid?: number;
}

export interface RelayState {
  url: string;
  pid: number;
  version: string;
  /** Absent while the store is away. */
  rooms?: number;
  bytes?: number;
  tunnels?: (TunnelState & { rooms: number })[];
}

/** Asks for the state of a room's tunnel, now and whenever it changes. */
export interface PublishRequest {
  roomId: string;
  expiresAt: number;
  /** Publishes the room first: through this tunnel, or through the one of `crabrix relay --public`. */
  through?: TunnelLaunch | 'standing';
}

export function relayFile(port: number | string, extension: string): string {
  return join(crabrixHome(), 'relays', `${port}.${extension}`);
}

export function proof(secret: string, of: Order | 'answer'): string {
  return createHmac('sha256', secret).update(of).digest('hex');
}

export function registration(port: number): Registration | undefined {
  try {
    return JSON.parse(readFileSync(relayFile(port, 'json'), 'utf8'));
  } catch {
    return undefined;
  }
}

/** The ports of the relays that this user has started. Some may have died. */
function registeredPorts(): number[] {
  try {
    return readdirSync(dirname(relayFile(0, 'json'))).flatMap(
      (name) => /^\d+(?=\.json$)/.exec(name)?.map(Number) ?? [],
    );
  } catch {
    return [];
  }
}

/** The port of this user's relay that has listed a public address. */
export function portBehind(address: string, among: keyof TunnelAddresses): number | undefined {
  return registeredPorts().find((port) => registration(port)?.[among]?.includes(address));
}

async function post(known: Registration, what: Order, signal: AbortSignal, body?: object): Promise<IncomingMessage> {
  const url = `http://127.0.0.1:${known.controlPort}/${proof(known.secret, what)}`;
  const asking = request(url, { method: 'POST', agent: false, signal }).on('error', () => {});
  return (await once(asking.end(body && JSON.stringify(body)), 'response'))[0];
}

/** Gives `undefined` unless the relay that this user started on `port` answers. */
export async function order(port: number, what: 'status' | 'stop'): Promise<RelayState | undefined> {
  const known = registration(port);
  if (!known) return undefined;
  try {
    const response = await post(known, what, AbortSignal.timeout(ANSWER_MS));
    const answer = (await json(response)) as { proof: string; state: RelayState };
    return answer.proof === proof(known.secret, 'answer') ? answer.state : undefined;
  } catch {
    return undefined;
  }
}

/** Ends with the relay, and at once if it is not this user's or the room is not published. */
export async function* tunnelStates(
  port: number,
  wanted: PublishRequest,
  signal: AbortSignal,
): AsyncGenerator<TunnelState, void> {
  const known = registration(port);
  // The request may hold this process's environment, so the relay proves itself first.
  if (!known || !(await order(port, 'status'))?.tunnels) return;
  let response: IncomingMessage | undefined;
  try {
    response = await post(known, 'publish', signal, wanted);
    for await (const line of createInterface(response)) yield JSON.parse(line);
  } catch {
    // The relay has gone, or the caller has.
  } finally {
    response?.destroy();
  }
}
