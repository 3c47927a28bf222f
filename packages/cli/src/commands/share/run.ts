import { crabrixHome } from '@crabrix/engine/home';
import { readFolder } from '@crabrix/folder';
import { Crabrix } from '@crabrix/sdk';
import { configuredRelay } from '@crabrix/sdk/local-relay';
import { showProgress } from '../../terminal/progress.ts';
import { limitsOf } from '../relay/greeting.ts';
import type { ShareOptions } from './options.ts';
import { reportDryRun, reportRoom, withHints } from './report.ts';

export async function share(folder: string, options: ShareOptions): Promise<void> {
  const { exclude, sourceOnly, entry } = options;
  const relay = configuredRelay(options);
  const reading = { limits: await limitsOf(relay), entryFile: entry, exclude, sourceOnly, home: crabrixHome() };
  const collected = await readFolder(folder, reading).catch(withHints);
  const { files, entryFile, edition, skipped, warnings } = collected;
  const name = options.name ?? collected.name;
  if (options.dryRun) {
    const rows = Object.entries(files).map(([path, { data }]) => ({ path, bytes: data.length }));
    return reportDryRun({ ...collected, name, files: rows }, options);
  }

  const crabrix = new Crabrix({ name: 'Command line', relay, public: options.public, tunnel: options.tunnel });
  try {
    const project = { name, files, entryFile: entryFile ?? undefined, edition, lifetimeMinutes: options.minutes };
    const room = await crabrix.create(project).finally(showProgress(crabrix));
    await reportRoom(crabrix, { ...room, skipped, warnings }, options);
  } finally {
    crabrix.close();
  }
}
