export type { ClientSocket, RelayContext } from './context.ts';
export { DEFAULT_RELAY_LIMITS, type RelayLimits } from './limits.ts';
export { MemoryStore } from './memory-store.ts';
export type { Relay, RelayLogEntry, RelayOptions, RelayTls } from './options.ts';
export { createRelay } from './server.ts';
export { Session } from './session.ts';
