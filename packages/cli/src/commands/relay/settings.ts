import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';
import type { RelayLimits, RelayOptions, RelayTls } from '@crabrix/relay';
import type { TunnelLaunch } from '@crabrix/sdk/control';
import { localPort } from '@crabrix/sdk/local-relay';
import { tunnelLaunch } from '@crabrix/sdk/public';
import type { PublicOptions } from '../../tunnel/options.ts';
import { chosenLimits } from './limits.ts';

export interface RelayFlags extends PublicOptions, Partial<Record<keyof RelayLimits, string>> {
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
  /** A tunnel that stays open as long as the relay. */
  tunnel?: TunnelLaunch;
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
  if (flags.public && (publicUrl || tlsCert)) {
    const action = 'Drop --public and --tunnel if the relay has an address of its own, or else the other setting.';
    throw invalid(
      `A tunnel brings its own address and TLS, so it does not go with ${publicUrl ? '--public-url' : '--tls-cert'}.`,
      action,
    );
  }
  return {
    tunnel: flags.public ? tunnelLaunch(flags.tunnel) : undefined,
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
