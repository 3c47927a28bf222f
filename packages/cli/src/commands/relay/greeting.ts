import { DEFAULT_LIMITS, type Limits } from '@crabrix/protocol';
import { greetingOf } from '@crabrix/sdk/greeting';
import { ensureLocalRelay, probeLocalRelay } from '@crabrix/sdk/local-relay';

/** The local relay's address, checked as `create` checks it, or undefined when it is not running. */
export async function runningLocalRelay(): Promise<string | undefined> {
  return (await probeLocalRelay()) === 'nothing' ? undefined : ensureLocalRelay();
}

/** A local relay that has yet to start will have the defaults, so asking never starts one. */
export async function limitsOf(configured: string | undefined): Promise<Limits> {
  const relay = configured || (await runningLocalRelay());
  return relay ? (await greetingOf(relay)).limits : DEFAULT_LIMITS;
}
