import { once } from 'node:events';
import { createServer, type Server } from 'node:net';

// These lie below the range from which systems give out ports, so no socket on port 0 can take one before its test does.
const FIRST_PORT = 20_000;
const BLOCKS = 100;
const BLOCK_SIZE = 100;

let claimed: Promise<number> | undefined;
let given = 0;

function tryListening(port: number): Promise<Server | undefined> {
  const server = createServer().unref().listen(port, '127.0.0.1');
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}

/** A process owns a block of ports by listening on the first of them until it exits. */
async function claimBlock(): Promise<number> {
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST_PORT + ((process.pid + step) % BLOCKS) * BLOCK_SIZE;
    if (await tryListening(first)) return first;
  }
  throw new Error('Every block of ports is taken.');
}

/** A port that no other test takes, also while nothing listens on it. */
export async function freePort(): Promise<number> {
  claimed ??= claimBlock();
  const first = await claimed;
  for (let step = 1; step < BLOCK_SIZE; step++) {
    const port = first + 1 + (given++ % (BLOCK_SIZE - 1));
    const server = await tryListening(port);
    if (server) return once(server.close(), 'close').then(() => port);
  }
  throw new Error('Every port of this process is in use.');
}
