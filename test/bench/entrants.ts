import type { System } from './system.ts';

export const SYSTEMS = {
  Crabrix: async () => (await import('./crabrix.ts')).crabrix,
  'y-websocket': async () => (await import('./peers/y-websocket.ts')).yWebsocket,
  Hocuspocus: async () => (await import('./peers/hocuspocus.ts')).hocuspocus(false),
  'Hocuspocus, 5 ms flush': async () => (await import('./peers/hocuspocus.ts')).hocuspocus(5),
  secsync: async () => (await import('./peers/secsync.ts')).secsync,
} satisfies Record<string, () => Promise<System>>;

export type SystemName = keyof typeof SYSTEMS;
