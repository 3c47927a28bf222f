import { join } from 'node:path';
import { crabrixHome } from '@crabrix/engine/home';
import { CrabrixError } from '@crabrix/protocol';
import type { Relay, RelayLogEntry } from '@crabrix/relay';
import { allowRevival } from '@crabrix/sdk/environment';
import { TunnelPool } from '../../tunnel/pool.ts';
import { openControl } from './control.ts';
import { createFullRelay } from './server.ts';
import { type RelaySettings, readTls } from './settings.ts';

function log(entry: RelayLogEntry): void {
  process.stderr.write(`${JSON.stringify(entry)}\n`);
}

function warn(event: string, message: string): void {
  log({ time: new Date().toISOString(), level: 'warn', event, message });
}

/** Makes this process a relay: it logs, heeds signals and `relay stop`, and exits once the relay is closed. */
export async function runRelay({ tlsFiles, tunnel, ...options }: RelaySettings, isAutomatic = false): Promise<Relay> {
  // Rooms must outlive whatever reads the log.
  process.stderr.on('error', () => {});
  const register = await openControl();
  const ordersFolder = join(crabrixHome(), 'relays', 'orders');
  const relay = await createFullRelay({ ...options, ordersFolder, tls: tlsFiles && readTls(tlsFiles), log });
  const tunnels = new TunnelPool(relay, (level, event, fields) =>
    log({ time: new Date().toISOString(), level, event, ...fields }),
  );
  let unregister: (() => void) | undefined;
  const close = async (): Promise<void> => {
    await Promise.all([tunnels.close(), relay.close()]);
    unregister?.();
    // A download of the toolchain may still be under way.
    setTimeout(() => process.exit(), 1000).unref();
  };
  try {
    const stop = (): Promise<void> => {
      allowRevival(relay.port, false);
      return close();
    };
    unregister = register({ relay, tunnels, stop });
    allowRevival(relay.port, isAutomatic);
  } catch {
    warn(
      'unregistered',
      'CRABRIX_HOME cannot be written, so `relay status` and `relay stop` will not find this relay.',
    );
  }

  // Once only, so that a second signal ends the process at once.
  process.once('SIGINT', close).once('SIGTERM', close);
  if (tlsFiles) {
    process.on('SIGHUP', () => {
      try {
        relay.renewTls(readTls(tlsFiles));
      } catch (error) {
        warn('tls-kept', CrabrixError.from(error).message);
      }
    });
  }
  try {
    return { ...relay, url: tunnel ? await tunnels.stand(tunnel) : relay.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
