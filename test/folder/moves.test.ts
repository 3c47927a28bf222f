// Moves whose two ends cannot both exist, in a room or on a disk.
import { mkdirSync, rmdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readTree } from '../support/commands.ts';
import { CRATE, move, startPair, textIn, WorkFolder } from './pairs.ts';

const DOCS = { 'Docs/a.md': 'one\n', 'Docs/Deep/b.md': 'two\n', 'Docs/Deep/c.md': 'three\n' };

async function twoFolders(files: Record<string, string>) {
  const { folder, host, guest, link } = await startPair({ ...CRATE, ...files });
  const other = new WorkFolder();
  const joiner = await other.join(link);
  const ids = async () => (await guest.status()).files.map(({ id }) => id).sort();
  const before = await ids();
  return {
    folder,
    rename: folder.rename,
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

test('a move into a folder of its own name is held whole, and can be rejected', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, NOTICE: 'terms\n' });
  await move(guest, 'NOTICE', 'NOTICE/a.html');
  await host.syncFolder();
  const [held] = await host.heldFiles();
  await host.rejectHeld(held!.path, held!.hash);
  expect([folder.read('NOTICE'), await textIn(guest, 'NOTICE')]).toEqual(['terms\n', 'terms\n']);
});

test('a file stays while the folder whose place it is to take has others in it', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, 'NOTICE/a.md': 'terms\n', 'NOTICE/.env': 'KEY=1\n' });
  await move(guest, 'NOTICE/a.md', 'NOTICE');
  await host.syncFolder();
  expect([folder.read('NOTICE/a.md'), folder.told('skipped').at(-1)]).toEqual([
    'terms\n',
    'Not written, since a folder has that path: NOTICE',
  ]);
});

test('a move that the room refused is made once it can be', async () => {
  const { folder, host, guest, offer } = await startPair({ ...CRATE, ...DOCS });
  await offer({ 'Docs/held.html': '' });
  folder.rename('Docs', 'docs');
  await host.syncFolder();
  expect(folder.told('skipped').join()).toContain('the room refuses it');
  await offer({ 'Docs/held.html': null });
  expect((await guest.snapshot()).document.files).toEqual(readTree(folder.path));
});

test('a file that has to go before it can arrive is among the originals', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, NOTICE: 'terms\n' });
  await move(guest, 'NOTICE', 'NOTICE/a.md');
  await host.syncFolder();
  const originals = readTree((await host.status()).folder!.originals!);
  expect([folder.read('NOTICE/a.md'), originals]).toEqual(['terms\n', { 'NOTICE.~1~': 'terms\n' }]);
});
