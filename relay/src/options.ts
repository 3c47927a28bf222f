import type { Clock } from '@crabrix/protocol';
import type { RelayLimits } from './limits.ts';

/** A certificate chain and its private key, as PEM text. */
export interface RelayTls {
  cert: string;
  key: string;
}

/** One line of a relay's log. It never holds a secret, a room's ID or anything that a client sealed. */
export interface RelayLogEntry {
  time: string;
  level: 'info' | 'warn' | 'error';
  event: string;
  [field: string]: string | number | undefined;
}

export interface RelayOptions {
  /** 0, the default, picks a free one. */
  port?: number;
  /** The address to listen on. Loopback unless given. */
  host?: string;
  /** The address in links, when the relay is behind a proxy or tunnel. It may have a path. */
  publicUrl?: string;
  /** Whose `X-Forwarded-For` to believe: `true` for whoever connects, or a list of addresses and subnets. */
  trustProxy?: boolean | string[];
  tls?: RelayTls;
  /** When set, only its holders can create rooms. */
  createToken?: string;
  /** A `redis://` or `rediss://` URL. Relays that share a store serve the same rooms. */
  store?: string;
  /** Without a store: where to remember across restarts which rooms were ended or locked. It holds no content. */
  ordersFolder?: string;
  /** Serves Prometheus metrics at `/metrics` on a port of their own, on loopback unless a host is given. */
  metrics?: { port: number; host?: string };
  limits?: Partial<RelayLimits>;
  /** Nothing is logged without it. */
  log?(entry: RelayLogEntry): void;
  /** The time by which rooms expire. */
  clock?: Clock;
  /** The folder that holds the built playground. */
  playground?: string;
}

export interface Relay {
  /** The public URL if there is one, or else where the relay listens. */
  url: string;
  port: number;
  metricsUrl?: string;
  /** Live rooms and their bytes, in the whole store. */
  usage(): Promise<{ rooms: number; bytes: number }>;
  /** Gives new connections a renewed certificate. */
  renewTls(tls: RelayTls): void;
  /** Tells clients to come back, and resolves once nothing is left open. Safe to call again. */
  close(): Promise<void>;
}
