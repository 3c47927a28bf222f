import { DEFAULT_LIMITS, type Limits, type RelayFrameOf, relayUrl, systemClock } from '@crabrix/protocol';
import { Connection } from '@crabrix/room';
import { dial } from '@crabrix/sdk/dial';
import { ensureLocalRelay, probeLocalRelay } from '@crabrix/sdk/local-relay';

/** Opens a socket as a client would, hears the relay's first frame and leaves. */
export async function greetingOf(relay: string): Promise<RelayFrameOf<'greeting'>> {
  const [connection, greeting] = await Connection.open(relay, { dial, clock: systemClock, random: Math.random });
  connection.close();
  return greeting;
}

/** The local relay's address, checked as `create` checks it, or undefined when it is not running. */
export async function runningLocalRelay(): Promise<string | undefined> {
  return (await probeLocalRelay()) === 'nothing' ? undefined : ensureLocalRelay();
}

/** A local relay that has yet to start will have the defaults, so asking never starts one. */
export async function limitsOf(configured: string | undefined): Promise<Limits> {
  const relay = configured ? relayUrl(configured) : await runningLocalRelay();
  return relay ? (await greetingOf(relay)).limits : DEFAULT_LIMITS;
}
