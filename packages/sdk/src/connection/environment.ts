import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type CrabrixError, systemClock } from '@crabrix/protocol';
import type { Environment } from '@crabrix/room';
import { relayFile } from './control.ts';
import { dial } from './dial.ts';
import { ensureLocalRelay, localPort, localUrl } from './local-relay.ts';

let isReviving = false;

/**
 * Says whether clients may start this port's relay again. They may not after `relay stop`, and not in the place of a
 * relay that a person started, whose settings they do not know.
 */
export function allowRevival(port: number, allowed: boolean): void {
  const file = relayFile(port, 'automatic');
  if (allowed) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, '');
  } else rmSync(file, { force: true });
}

export async function reviveLocalRelay(relay: string): Promise<void> {
  if (relay === localUrl() && existsSync(relayFile(localPort(), 'automatic'))) await ensureLocalRelay();
}

/** What a room client gets from Node. */
export const environment: Environment = {
  dial,
  clock: systemClock,
  random: Math.random,
  revive(relay: string, cause: CrabrixError): void {
    if (cause.details?.step !== 'refused' || isReviving) return;
    isReviving = true;
    // If it fails, the next attempt to reconnect leads here again.
    reviveLocalRelay(relay)
      .catch(() => {})
      .finally(() => {
        isReviving = false;
      });
  },
};
