import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { crabrixHome } from '@crabrix/engine/home';
import { CrabrixError, type Link, PROTOCOL_VERSION, reachOf, refusalError, relayUrl } from '@crabrix/protocol';
import type { CrabrixOptions } from '../types/rooms.ts';
import { portBehind } from './control.ts';

const DEFAULT_PORT = 2722;
const ANSWER_MS = 5000;
const START_MS = 20_000;
const POLL_MS = 15;

export interface Health {
  service: 'crabrix';
  version: string;
  protocol: number;
}

export function localPort(): number {
  const port = Number(process.env.CRABRIX_PORT || DEFAULT_PORT);
  if (Number.isInteger(port) && port > 0 && port < 65_536) return port;
  throw new CrabrixError('INVALID_ARGUMENT', 'CRABRIX_PORT is not a port number.', {
    action: 'Set it to a number from 1 to 65535, or unset it.',
  });
}

export function localUrl(port = localPort()): string {
  return `http://127.0.0.1:${port}`;
}

/** Where a client with these options makes rooms, unless that is the local relay. */
export function configuredRelay(options: Pick<CrabrixOptions, 'relay' | 'public' | 'tunnel'>): string | undefined {
  const named = options.relay || process.env.CRABRIX_RELAY;
  if (!named) return undefined;
  const port = portBehind(relayUrl(named), 'standing');
  const relay = port ? localUrl(port) : relayUrl(named);
  if (!(options.public || options.tunnel) || reachOf(relay) === 'this-machine') return relay;
  // An option wins over a variable.
  if (!options.relay) return undefined;
  throw new CrabrixError('INVALID_ARGUMENT', `A tunnel leads to a relay on this machine, and ${relay} is not one.`, {
    action: 'Links of that relay work anywhere already. Give either the relay, or public and tunnel.',
  });
}

/** What answers on the local relay's port. */
export async function probeLocalRelay(port = localPort()): Promise<Health | 'nothing' | 'stranger'> {
  const request = get(`${localUrl(port)}/meta/health`, { agent: false, signal: AbortSignal.timeout(ANSWER_MS) });
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const health = (await json(response)) as Health;
    return health.service === 'crabrix' ? health : 'stranger';
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'nothing' : 'stranger';
  }
}

/** A relay process that outlives this one. Given an IPC channel, it waits there for its options. */
export function spawnRelay(stdio: StdioOptions): ChildProcess {
  const { CRABRIX_LINK, CRABRIX_CREATOR_KEY, CRABRIX_CREATE_TOKEN, NODE_OPTIONS, ...inherited } = process.env;
  return spawn(process.execPath, [fileURLToPath(new URL('./local-relay.js', import.meta.url))], {
    cwd: tmpdir(),
    env: { ...inherited, CRABRIX_HOME: crabrixHome() },
    detached: true,
    stdio,
    windowsHide: true,
  });
}

/** Of several that start at once, the port admits one and the others exit. */
function startInBackground(): { failed: boolean } {
  const child = spawnRelay('ignore');
  const start = { failed: false };
  child.on('error', () => Object.assign(start, { failed: true }));
  child.on('exit', (code) => Object.assign(start, { failed: code !== 0 }));
  child.unref();
  return start;
}

/** The local relay exits after its last room, and so cannot say that one has expired. Its clock was this machine's. */
export function blameExpiry(link: Link, error: unknown): never {
  const isGone = error instanceof CrabrixError && error.details?.step === 'refused';
  throw isGone && reachOf(link.relay) === 'this-machine' && Date.now() >= link.expiresAt
    ? refusalError('expired')
    : error;
}

/** Gives the address of the per-user relay, and starts it if nothing answers there. */
export async function ensureLocalRelay(): Promise<string> {
  let health = await probeLocalRelay();
  if (health === 'nothing') {
    const start = startInBackground();
    for (const giveUpAt = Date.now() + START_MS; health === 'nothing' && !start.failed && Date.now() < giveUpAt; ) {
      await pause(POLL_MS);
      health = await probeLocalRelay();
    }
  }
  if (health === 'nothing') {
    throw new CrabrixError('RELAY_UNAVAILABLE', `The local relay did not start on port ${localPort()}.`, {
      action: 'Run `crabrix relay` in a terminal to see why.',
    });
  }
  if (health === 'stranger') {
    throw new CrabrixError('RELAY_UNAVAILABLE', `Another program, not a Crabrix relay, has port ${localPort()}.`, {
      retryable: false,
      action: 'Set CRABRIX_PORT to a free port.',
    });
  }
  if (health.protocol !== PROTOCOL_VERSION) {
    throw new CrabrixError('CLIENT_UPDATE_REQUIRED', `An incompatible Crabrix relay has port ${localPort()}.`, {
      action: 'Run `crabrix relay stop`, which ends its rooms, or set CRABRIX_PORT to a free port.',
    });
  }
  return localUrl();
}
