import type { Bytes, Clock, RefusalReason } from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import type { RoomStore } from '../stores/store.ts';
import type { OrderArchive } from './archive.ts';

/** All that room logic needs of the relay around it. It holds no socket and no real clock. */
export interface RelayContext {
  store: RoomStore;
  limits: RelayLimits;
  clock: Clock;
  randomBytes(length: number): Bytes;
  /** Empty when clients should go on using the address that they reached the relay by. */
  publicUrl: string;
  createToken?: string;
  /** Visitors cannot create rooms. `createToken` is then known to nobody, and only signs permits. */
  joinOnly?: boolean;
  archive?: OrderArchive;
  /** At a tunnel's entrance: whether its visitors must not find this room. */
  hides?(roomId: string): boolean;
  /** Hears of each room that a client was allowed to create or restore. */
  created?(roomId: string, expiresAt: number): void;
}

/** The relay's end of one client's socket. */
export interface ClientSocket {
  /** Whose budget the client counts against. */
  address: string;
  send(frame: Bytes): void;
  /** Bytes given to `send` that the client has not taken yet. */
  backlog(): number;
  /** Closes after what was sent. */
  close(): void;
  /** Closes at once, dropping the backlog. */
  destroy(): void;
  /** Hears of each refusal that ends the conversation. */
  refused?(reason: RefusalReason): void;
  /** Hears of each fault in the relay's own code. */
  failed?(error: unknown): void;
}
