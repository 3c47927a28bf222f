import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { CrabrixError } from '@crabrix/protocol';

const NO_SUCH_HOST = ['this machine has no such address', 'Give an address of this machine, or 0.0.0.0 for all.'];

const CAUSES: Record<string, string[]> = {
  EADDRINUSE: ['the port is in use', 'Choose another port. `crabrix relay status` shows whether a relay has this one.'],
  EACCES: ['this user may not use that port', 'Choose a port above 1023, and put a proxy in front of it.'],
  EADDRNOTAVAIL: NO_SUCH_HOST,
  ENOTFOUND: NO_SUCH_HOST,
  EAI_AGAIN: NO_SUCH_HOST,
};

/** Resolves to where the server can be reached from this machine. `details.errno` says why it cannot listen. */
export async function listen(
  server: Server,
  port: number,
  host = '127.0.0.1',
): Promise<{ hostname: string; port: number; everywhere: boolean }> {
  // Node would take a string for the path of a Unix socket, and an empty host for every address.
  if (!Number.isInteger(port) || port < 0 || port > 65_535 || !host) {
    throw new CrabrixError('INVALID_ARGUMENT', host ? 'A port is a number from 0 to 65535.' : 'The host is empty.');
  }
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException;
    const [why = code, action = 'Check the host and the port.'] = CAUSES[code] ?? [];
    const options = { action, cause, retryable: false, details: { errno: code } };
    throw new CrabrixError('RELAY_UNAVAILABLE', `Cannot listen on port ${port} of ${host}: ${why}.`, options);
  }
  const { address, family, port: bound } = server.address() as AddressInfo;
  const everywhere = address === '0.0.0.0' || address === '::';
  return { hostname: everywhere ? '127.0.0.1' : family === 'IPv6' ? `[${address}]` : address, port: bound, everywhere };
}
