import type { Relay, RelayOptions } from '@crabrix/relay';
import { createFullRelay } from './server.ts';

export type { Relay, RelayLimits, RelayLogEntry, RelayOptions, RelayTls } from '@crabrix/relay';

/** Starts a relay that also serves the playground, and resolves once it answers. */
export function createRelay(options: RelayOptions = {}): Promise<Relay> {
  return createFullRelay(options);
}
