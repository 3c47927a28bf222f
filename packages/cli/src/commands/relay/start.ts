import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { CrabrixError, type ErrorData } from '@crabrix/protocol';
import { relayFile } from '@crabrix/sdk/control';
import { spawnRelay } from '@crabrix/sdk/local-relay';
import { firstUseNotice } from '@crabrix/sdk/public';
import { note } from '../../terminal/output.ts';
import { type RelayFlags, type RelaySettings, settingsOf } from './settings.ts';

/** What a relay in the background tells the command that started it. */
export type StartReport = { url: string; port: number } | { error: ErrorData };

async function detach(settings: RelaySettings): Promise<string> {
  // The port may not be known yet, and a start that fails must leave a running relay's log alone.
  const startingLog = relayFile(`starting-${randomUUID()}`, 'log');
  mkdirSync(dirname(startingLog), { recursive: true, mode: 0o700 });
  const log = openSync(startingLog, 'a', 0o600);
  const child = spawnRelay(['ignore', log, log, 'ipc']);
  closeSync(log);
  const report = await new Promise<StartReport | undefined>((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('disconnect', () => resolve(undefined));
    child.send(settings);
  });
  if (child.connected) child.disconnect();
  child.unref();
  if (!report) {
    throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay ended as it started.', { action: `Read ${startingLog}.` });
  }
  if ('error' in report) {
    rmSync(startingLog);
    throw new CrabrixError(report.error.code, report.error.message, report.error);
  }
  const file = relayFile(report.port, 'log');
  renameSync(startingLog, file);
  note(`The relay logs to ${file}. End it with: crabrix relay stop --port ${report.port}`);
  return report.url;
}

export async function start(flags: RelayFlags): Promise<void> {
  const settings = settingsOf(flags);
  if (flags.detach) console.log(await detach(settings));
  else console.log((await (await import('./process.ts')).runRelay(settings)).url);
  if (!settings.tunnel) return;
  const notice = firstUseNotice();
  if (notice) note(notice);
  note('Visitors cannot create rooms. To make one for them, run: crabrix share --relay <the address above>');
}
