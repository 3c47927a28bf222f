import type { RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { createRelay, type RelayOptions, type RelayServer } from '@crabrix/relay';

let toolchainHandler: Promise<RequestListener> | undefined;

/** Loaded when a page first asks for the compiler, which on many relays is never. */
const toolchain: RequestListener = (request, response) => {
  toolchainHandler ??= import('@crabrix/engine/toolchain').then((module) => module.createToolchainHandler());
  toolchainHandler.then((handle) => handle(request, response)).catch(() => response.destroy());
};

/** Starts a relay that also serves the playground and its toolchain. */
export function createFullRelay(options: RelayOptions): Promise<RelayServer> {
  return createRelay({ playground: fileURLToPath(new URL('./web', import.meta.url)), toolchain, ...options });
}
