import { localPort } from '@crabrix/sdk/local-relay';
import { createRelay } from './relay-entry.ts';

const CHECK_MS = 30_000;
const IDLE_CHECKS = 20;
const UNLIMITED = Number.MAX_SAFE_INTEGER;

// Everyone on this machine has one address, so a budget per address would be one for all.
const limits = { maxRoomsPerAddress: UNLIMITED, maxBytesPerAddress: UNLIMITED, maxSocketsPerAddress: UNLIMITED };

const relay = await createRelay({ port: localPort(), limits }).catch((error: NodeJS.ErrnoException) =>
  // Another start won the port, which is as good.
  process.exit(error.code === 'EADDRINUSE' ? 0 : 1),
);

let idleChecks = 0;
const idle = setInterval(async () => {
  idleChecks = (await relay.usage()).rooms > 0 ? 0 : idleChecks + 1;
  if (idleChecks < IDLE_CHECKS) return;
  clearInterval(idle);
  await relay.close();
}, CHECK_MS);
