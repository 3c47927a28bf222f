import type { System } from './system.ts';

export const SYSTEMS = {
  Crabrix: async () => (await import('./crabrix.ts')).crabrix,
  'y-websocket': async () => (await import('./peers/y-websocket.ts')).yWebsocket({}),
  'y-websocket, deflate': async () => (await import('./peers/y-websocket.ts')).yWebsocket({ deflate: true }),
  Hocuspocus: async () => (await import('./peers/hocuspocus.ts')).hocuspocus({}),
  'Hocuspocus, deflate': async () => (await import('./peers/hocuspocus.ts')).hocuspocus({ deflate: true }),
  'Hocuspocus, 5 ms flush': async () => (await import('./peers/hocuspocus.ts')).hocuspocus({ flushDelay: 5 }),
  secsync: async () => (await import('./peers/secsync.ts')).secsync,
} satisfies Record<string, () => Promise<System>>;

export type SystemName = keyof typeof SYSTEMS;

const NAMES = Object.keys(SYSTEMS) as SystemName[];

/** Where little is sent at a time, compression only costs. */
export const FOR_TYPING = NAMES.filter((name) => !name.endsWith('deflate'));
/** Where a whole room is sent, with compression and without. */
export const FOR_JOINING = NAMES.filter((name) => name !== 'secsync' && !name.endsWith('flush'));
