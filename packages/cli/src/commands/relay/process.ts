import { CrabrixError } from '@crabrix/protocol';
import type { Relay, RelayLogEntry } from '@crabrix/relay';
import { openControl } from './control.ts';
import { createRelay } from './entry.ts';
import { type RelaySettings, readTls } from './settings.ts';

function log(entry: RelayLogEntry): void {
  process.stderr.write(`${JSON.stringify(entry)}\n`);
}

function warn(event: string, message: string): void {
  log({ time: new Date().toISOString(), level: 'warn', event, message });
}

/** Makes this process a relay: it logs, heeds signals and `relay stop`, and exits once the relay is closed. */
export async function runRelay({ tlsFiles, ...options }: RelaySettings): Promise<Relay> {
  // Rooms must outlive whatever reads the log.
  process.stderr.on('error', () => {});
  const register = await openControl();
  const relay = await createRelay({ ...options, tls: tlsFiles && readTls(tlsFiles), log });
  let unregister: (() => void) | undefined;
  const close = async (): Promise<void> => {
    await relay.close();
    unregister?.();
    // A download of the toolchain may still be under way.
    setTimeout(() => process.exit(), 1000).unref();
  };
  try {
    unregister = register(relay, close);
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
  return { ...relay, close };
}
