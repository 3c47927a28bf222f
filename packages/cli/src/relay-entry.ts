import { fileURLToPath } from 'node:url';
import { createRelay as createBareRelay, type Relay, type RelayOptions } from '@crabrix/relay';

export type { Relay, RelayLimits, RelayOptions } from '@crabrix/relay';

/** Starts a relay that also serves the playground, and resolves once it answers. */
export function createRelay(options: RelayOptions = {}): Promise<Relay> {
  return createBareRelay({ playground: fileURLToPath(new URL('./web', import.meta.url)), ...options });
}
