import { once } from 'node:events';
import { CrabrixError } from '@crabrix/protocol';
import { UNLIMITED } from '@crabrix/relay/limits';
import { localPort } from '@crabrix/sdk/local-relay';
import { chosenLimits } from './limits.ts';
import { runRelay } from './process.ts';
import type { StartReport } from './start.ts';

const CHECK_MS = 30_000;
const IDLE_CHECKS = 20;

// Everyone on this machine has one address, so a budget per address would be one for all.
const NO_BUDGETS = { maxRoomsPerAddress: UNLIMITED, maxBytesPerAddress: UNLIMITED, maxSocketsPerAddress: UNLIMITED };

/** For `crabrix relay -d`. Its settings come over IPC, which keeps secrets out of the process list. */
async function runAsTold(): Promise<void> {
  const [settings] = await once(process, 'message');
  const starting = runRelay(settings);
  const report: StartReport = await starting.then(
    ({ url, port }) => ({ url, port }),
    (error) => ({ error: CrabrixError.from(error).toJSON() }),
  );
  // Whoever asked has given up while the tunnel opened, and would not know that it is open.
  process.send?.(
    report,
    (unheard: Error | null) =>
      void (
        unheard &&
        starting.then(
          (relay) => relay.close(),
          () => {},
        )
      ),
  );
}

/** For `create` with no relay configured. It exits a while after its last room is gone. */
async function runUntilIdle(): Promise<void> {
  const relay = await runRelay({ port: localPort(), limits: { ...NO_BUDGETS, ...chosenLimits() } }, true).catch(
    (error) =>
      // Another start won the port, which is as good.
      process.exit(error.details?.errno === 'EADDRINUSE' ? 0 : 1),
  );
  let idleChecks = 0;
  setInterval(async () => {
    idleChecks = (await relay.usage()).rooms > 0 ? 0 : idleChecks + 1;
    if (idleChecks === IDLE_CHECKS) await relay.close();
  }, CHECK_MS).unref();
}

await (process.send ? runAsTold() : runUntilIdle());
