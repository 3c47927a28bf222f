import { type RelayFrameOf, relayUrl, systemClock } from '@crabrix/protocol';
import { Connection } from '@crabrix/room';
import { dial } from './dial.ts';

/** Opens a socket as a client would, hears the relay's first frame and leaves. */
export async function greetingOf(relay: string, signal?: AbortSignal): Promise<RelayFrameOf<'greeting'>> {
  const environment = { dial, clock: systemClock, random: Math.random };
  const [connection, greeting] = await Connection.open(relayUrl(relay), environment, signal);
  connection.close();
  return greeting;
}
