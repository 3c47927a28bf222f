// Moves whose two ends cannot both exist, in a room or on a disk.
import { mkdirSync, renameSync, rmdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readTree } from '../support/commands.ts';
import { CRATE, startPair, WorkFolder } from './pairs.ts';

const DOCS = { 'Docs/a.md': 'one\n', 'Docs/Deep/b.md': 'two\n', 'Docs/Deep/c.md': 'three\n' };

async function twoFolders(files: Record<string, string>) {
  const { folder, host, guest, link } = await startPair({ ...CRATE, ...files });
  const other = new WorkFolder();
  const joiner = await other.join(link);
  const ids = async () => (await guest.status()).files.map(({ id }) => id).sort();
  const before = await ids();
  return {
    folder,
    rename: (from: string, to: string) => renameSync(folder.at(from), folder.at(to)),
    async expectMoved() {
      await host.syncFolder();
      await joiner.syncFolder();
      expect([readTree(other.path), await ids()]).toEqual([readTree(folder.path), before]);
      expect([...folder.told('skipped'), ...other.told('skipped')]).toEqual([]);
    },
  };
}

test.for([
  ['Docs', 'docs'],
  ['Docs/Deep', 'Docs/deep'],
  ['Docs/a.md', 'Docs/A.md'],
] as const)('%s can become %s', async ([from, to]) => {
  const { rename, expectMoved } = await twoFolders(DOCS);
  rename(from, to);
  await expectMoved();
});

test('a file can move into a folder of its own name, and out again', async () => {
  const { folder, rename, expectMoved } = await twoFolders({ LICENSE: 'terms\n' });
  rename('LICENSE', 'LICENSE~');
  mkdirSync(folder.at('LICENSE'));
  rename('LICENSE~', 'LICENSE/MIT.txt');
  await expectMoved();
  rename('LICENSE/MIT.txt', 'LICENSE~');
  rmdirSync(folder.at('LICENSE'));
  rename('LICENSE~', 'LICENSE');
  await expectMoved();
});
