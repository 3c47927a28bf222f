export { PROBE_PATH, type TunnelEntrance } from './http/tunnel-entrance.ts';
export { DEFAULT_RELAY_LIMITS, type RelayLimits } from './limits.ts';
export type { Relay, RelayLogEntry, RelayOptions, RelayTls } from './options.ts';
export type { ClientSocket, RelayContext } from './rooms/context.ts';
export { Session } from './rooms/session.ts';
export { createRelay, type RelayServer } from './server.ts';
export { MemoryStore } from './stores/memory.ts';
