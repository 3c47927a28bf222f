import type { RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { createRelay as createBareRelay, type Relay, type RelayOptions } from '@crabrix/relay';

export type { Relay, RelayLimits, RelayLogEntry, RelayOptions, RelayTls } from '@crabrix/relay';

let toolchainHandler: Promise<RequestListener> | undefined;

/** Loaded when a page first asks for the compiler, which on many relays is never. */
const toolchain: RequestListener = (request, response) => {
  toolchainHandler ??= import('@crabrix/engine/toolchain').then((module) => module.createToolchainHandler());
  toolchainHandler.then((handle) => handle(request, response)).catch(() => response.destroy());
};

/** Starts a relay that also serves the playground, and resolves once it answers. */
export function createRelay(options: RelayOptions = {}): Promise<Relay> {
  return createBareRelay({ playground: fileURLToPath(new URL('./web', import.meta.url)), toolchain, ...options });
}
