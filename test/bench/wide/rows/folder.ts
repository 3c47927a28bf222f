import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../../figures.ts';
import { until } from '../peer.ts';
import { newFolder } from '../places.ts';
import type { Steps } from '../steps.ts';

export async function folder(steps: Steps): Promise<void> {
  const { peer } = steps;
  const { path, files } = peer.script;
  const [root, drafts] = [newFolder(), newFolder()];
  const has = (file: string): boolean => readFileSync(join(root, file), 'utf8') === files[file];
  const attach = (): Promise<number> =>
    steps.call('connect', { link: peer.link, folder: root }, () => assert(has(path)));
  if (!(await steps.row('folder, fill*', attach, 1))) return;

  const edit = (): Promise<number> =>
    timed(async () => {
      await peer.edit();
      await until('the edit', async () => has(path));
    });
  await steps.row("folder, the room's first edit arrives", edit, 1);
  await steps.row("folder, the room's edit arrives", edit);
  await steps.row('folder, a save reaches the room', async () => {
    peer.script.next();
    writeFileSync(join(drafts, 'saving'), files[path]!);
    const change = peer.next('change');
    renameSync(join(drafts, 'saving'), join(root, path));
    const ms = await timed(() => change);
    await peer.confirm((await change).revision);
    return ms;
  });
  const offer = async (): Promise<number> => {
    await peer.write('Cargo.toml', `${files['Cargo.toml']}# More\n`);
    return steps.call('sync_folder', {}, () => assert(!has('Cargo.toml')));
  };
  // `syncFolder` looks at every file, since an event may have been missed.
  await steps.row('folder, rescan and find a held file*', offer);
  await steps.row('folder, accept a held file', async () => {
    await offer();
    return steps.call('accept_held', {}, () => assert(has('Cargo.toml')));
  });
}
