import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';
import type { RelayLimits, RelayOptions, RelayTls } from '@crabrix/relay';
import { localPort } from '@crabrix/sdk/local-relay';
import { chosenLimits } from './limits.ts';

export interface RelayFlags extends Partial<Record<keyof RelayLimits, string>> {
  host?: string;
  port?: number;
  publicUrl?: string;
  trustProxy?: string | true;
  tlsCert?: string;
  tlsKey?: string;
  createTokenFile?: string;
  store?: string;
  metricsHost?: string;
  metricsPort?: number;
  detach?: boolean;
}

const MIN_TOKEN_LENGTH = 16;

/** All that a relay process is started with. It can be sent to one as JSON. */
export interface RelaySettings extends Omit<RelayOptions, 'tls' | 'log' | 'clock'> {
  /** Paths, so that a renewed certificate can be read again. */
  tlsFiles?: RelayTls;
}

function invalid(message: string, action: string): CrabrixError {
  return new CrabrixError('INVALID_ARGUMENT', message, { action });
}

/** The path is not repeated: it may be the secret itself, given by mistake. */
function read(flag: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw invalid(`The file given as ${flag} cannot be read (${code}).`, 'Check its path and permissions.');
  }
}

export function readTls({ cert, key }: RelayTls): RelayTls {
  return { cert: read('--tls-cert', cert), key: read('--tls-key', key) };
}

function createTokenOf({ createTokenFile }: RelayFlags): string | undefined {
  const given =
    createTokenFile === undefined ? process.env.CRABRIX_CREATE_TOKEN : read('--create-token-file', createTokenFile);
  const token = given?.trim();
  if (token === undefined || token.length >= MIN_TOKEN_LENGTH) return token;
  throw invalid(
    `The create token is shorter than ${MIN_TOKEN_LENGTH} characters, so it could be guessed.`,
    'Make one with `openssl rand -hex 32`.',
  );
}

function proxiesOf({ trustProxy = '' }: RelayFlags): RelayOptions['trustProxy'] {
  if (trustProxy === true || /^(1|true)$/.test(trustProxy)) return true;
  return /^(0|false|)$/.test(trustProxy) ? false : trustProxy.trim().split(/[\s,]+/);
}

export function settingsOf(flags: RelayFlags): RelaySettings {
  const { host, publicUrl, store, tlsCert, tlsKey, metricsPort, metricsHost } = flags;
  if (!tlsCert !== !tlsKey) throw invalid('--tls-cert and --tls-key go together.', 'Give both, or neither.');
  if (metricsHost && metricsPort === undefined) {
    throw invalid('--metrics-host has no effect without --metrics-port.', 'Give the port too.');
  }
  return {
    host: host || undefined,
    port: flags.port ?? localPort(),
    publicUrl,
    trustProxy: proxiesOf(flags),
    tlsFiles: tlsCert && tlsKey ? { cert: resolve(tlsCert), key: resolve(tlsKey) } : undefined,
    createToken: createTokenOf(flags),
    store,
    metrics: metricsPort === undefined ? undefined : { port: metricsPort, host: metricsHost || undefined },
    limits: chosenLimits(flags),
  };
}
