import { rmSync, statSync } from 'node:fs';
import { CrabrixError } from '@crabrix/protocol';
import { sessionOf } from '@crabrix/sdk/seat';
import { expect, test, vi } from 'vitest';
import { readTree, run } from '../support/commands.ts';
import { failure, typist } from '../support/rooms.ts';
import { CRATE, folderWith, LIB, put, startPair, textIn, WorkFolder } from './pairs.ts';

const FILE = 'src/lib.rs';
const MODULES = Object.fromEntries(
  Array.from({ length: 40 }, (_, n) => [`src/m${n % 4}/f${n}.rs`, `// module ${n}\n`]),
);
const filesOf = async (client) => (await client.snapshot()).document.files;
const workTree = ({ path }) =>
  Object.fromEntries(Object.entries(readTree(path)).filter(([name]) => !name.startsWith('.git/')));

/** `main` has the modules, and `small` lacks them. */
function repository() {
  const folder = folderWith({ ...CRATE, [FILE]: `// small\n${LIB}` }).commitAll();
  folder.git('branch', 'small');
  folder.write({ ...CRATE, ...MODULES });
  return folder.commitAll();
}

test('a branch switch is one commit, its deletions are held on the other side, and they do not come back', async () => {
  const { folder, host, guest, link } = await startPair(repository());
  const other = new WorkFolder();
  const joiner = await other.join(link);
  await run('git', ['switch', '-q', 'small'], { cwd: folder.path });
  await expect.poll(() => filesOf(guest)).toEqual({ ...CRATE, [FILE]: `// small\n${LIB}` });
  await joiner.syncFolder();
  expect([folder.told('sent').length, (await joiner.heldFiles()).length]).toEqual([1, 40]);
  expect(readTree(other.path)).toEqual({ ...CRATE, ...MODULES, [FILE]: `// small\n${LIB}` });

  await run('git', ['switch', '-q', 'main'], { cwd: folder.path });
  for (const client of [host, joiner, host]) await client.syncFolder();
  const whole = { ...CRATE, ...MODULES };
  expect([await filesOf(guest), readTree(other.path), await joiner.heldFiles()]).toEqual([whole, whole, []]);
  expect([folder.git('status', '--porcelain'), other.told('sent')]).toEqual(['', []]);
});

test('what Git does is taken as it is, though an editor that saved the same would be stale', async () => {
  const { folder, host, guest, offer } = await startPair(repository());
  await offer({ [FILE]: `${LIB}// theirs\n` });
  folder.git('checkout', 'small', '--', FILE);
  await host.syncFolder();
  expect([await textIn(guest, FILE), folder.told('stale')]).toEqual([`// small\n${LIB}`, []]);

  await offer({ [FILE]: `// small\n${LIB}// again\n` });
  folder.git('stash');
  await host.syncFolder();
  expect(await textIn(guest, FILE)).toBe(LIB);
  folder.git('stash', 'pop');
  await host.syncFolder();
  expect([await textIn(guest, FILE), folder.told('revert')]).toEqual([`// small\n${LIB}// again\n`, []]);
});

test('what Git does is still taken as it is when the first attempt to send it fails', async () => {
  const { folder, host, guest, offer } = await startPair(repository());
  await offer({ [FILE]: `${LIB}// theirs\n` });
  const commit = vi.spyOn(sessionOf(host).room, 'commit');
  commit.mockRejectedValueOnce(new CrabrixError('RELAY_UNAVAILABLE', 'Away.'));
  folder.git('checkout', 'small', '--', FILE);
  await expect.poll(() => textIn(guest, FILE)).toContain('// small');
  expect([await textIn(guest, FILE), folder.told('stale')]).toEqual([`// small\n${LIB}`, []]);
  expect(commit).toHaveBeenCalledTimes(2);
});

test('a stale save is still stale when Git only looks at it', async () => {
  const { folder, host, offer } = await startPair(repository());
  await offer({ [FILE]: `${LIB}// theirs\n` });
  folder.write({ [FILE]: `// mine\n${LIB}` });
  // File times tick coarsely, and a save in the very tick in which Git begins counts as Git's.
  const [savedAt, clock] = [statSync(folder.at(FILE)).mtimeMs, new WorkFolder()];
  await expect.poll(() => statSync(`${clock.write({ now: '.' })}/now`).mtimeMs).toBeGreaterThan(savedAt);
  folder.git('add', FILE);
  await host.syncFolder();
  expect(folder.read(FILE)).toBe(`// mine\n${LIB}// theirs\n`);
});

test('nothing passes either way while a rebase is under way, and all of it once Git has finished', async () => {
  const start = repository();
  start.git('switch', '-q', 'small');
  start.write({ [FILE]: `// changed\n${LIB}`, 'notes.md': 'a\n' });
  const { folder, host, guest, created } = await startPair(start.commitAll());
  expect(() => folder.git('rebase', 'main')).toThrow();
  expect((await failure(host.syncFolder())).message).toContain('rebase');
  expect((await guest.status()).revision).toBe(created.revision);
  await put(guest, { 'notes.md': 'a\nb\n' });
  await expect.poll(() => folder.told('paused')).toHaveLength(1);
  expect(folder.read('notes.md')).toBe('a\n');

  folder.write({ [FILE]: `// resolved\n${LIB}` });
  folder.git('add', FILE);
  folder.git('-c', 'core.editor=true', 'rebase', '--continue');
  const expected = { ...CRATE, ...MODULES, [FILE]: `// resolved\n${LIB}`, 'notes.md': 'a\nb\n' };
  await expect.poll(async () => [await filesOf(guest), workTree(folder)]).toEqual([expected, expected]);
  expect([folder.told('sent').length, folder.told('resumed').length]).toEqual([1, 1]);
});

test('.git is never touched', async () => {
  const start = repository();
  const before = readTree(start.at('.git'));
  const { folder, offer, save } = await startPair(start);
  await offer({ [FILE]: '// theirs\n', 'src/new.rs': '// new\n' });
  rmSync(folder.at('src/m0/f0.rs'));
  await save({ 'untracked.md': 'a\n' });
  expect(readTree(folder.at('.git'))).toEqual(before);
});

test('a hidden file is shared from when Git tracks it', async () => {
  const { folder, host, guest, save } = await startPair(repository());
  await save({ '.vscode/settings.json': '{}\n' });
  expect(await textIn(guest, '.vscode/settings.json')).toBeUndefined();
  folder.git('add', '.vscode');
  await host.syncFolder();
  expect(await textIn(guest, '.vscode/settings.json')).toBe('{}\n');
});

test('a Git command that changes no file is passed over in silence', async () => {
  const { folder, host } = await startPair(folderWith(CRATE).commitAll());
  folder.git('commit', '--allow-empty', '-qm', 'Nothing');
  folder.git('read-tree', 'HEAD');
  await host.syncFolder();
  await host.syncFolder();
  expect(folder.told('skipped')).toEqual([]);
});

test.for(['reset --hard', 'checkout -- .', 'restore .', 'switch --discard-changes small'])(
  'what others wrote is kept, and its place is told, when it is discarded by git %s',
  async (command) => {
    const start = repository();
    start.write({ 'logo.png': new Uint8Array([0, 1]) });
    const { folder, host, guest, link, offer, save } = await startPair(start.commitAll());
    await offer({ [FILE]: `${LIB}// theirs\n` });
    const { room } = await typist(link);
    await room.operate([{ kind: 'write', file: { path: 'logo.png' }, data: new Uint8Array([0, 2]) }]);
    await save({ [FILE]: `// mine\n${LIB}// theirs\n`, 'src/m0/f0.rs': '// only mine\n' });
    folder.git(...command.split(' '));
    await host.syncFolder();
    const { originals } = (await host.status()).folder!;
    expect(await textIn(guest, FILE)).not.toContain('theirs');
    expect(readTree(originals!)).toEqual({
      'logo.png.~1~': '\0\x01',
      'logo.png.~2~': '\0\x02',
      [`${FILE}.~1~`]: LIB,
      [`${FILE}.~2~`]: `// mine\n${LIB}// theirs\n`,
    });
    expect(folder.told('replaced')).toEqual([expect.stringContaining(originals!)]);
  },
);

test("a guest's new file is kept when git clean removes it, also after its owner has saved it", async () => {
  const { folder, host, offer, save } = await startPair(repository());
  await offer({ 'new.md': 'theirs\n' });
  await save({ 'new.md': 'theirs\nmine\n' });
  folder.git('clean', '-fq');
  await host.syncFolder();
  expect(readTree((await host.status()).folder!.originals!)).toEqual({ 'new.md.~1~': 'theirs\nmine\n' });
});

test('a switch that was made while away is taken as it is', async () => {
  const { folder, host, guest, link, offer } = await startPair(repository());
  await offer({ [FILE]: `${LIB}// theirs\n` });
  folder.commitAll();
  host.close();
  folder.git('switch', '-q', 'small');
  // So that only the reflog tells of the switch.
  folder.write({ 'later.md': 'later\n' });
  folder.commitAll();
  await folder.join(link);
  expect([await textIn(guest, FILE), folder.git('status', '--porcelain')]).toEqual([`// small\n${LIB}`, '']);
});

test.for(
  ['status', 'add -A', 'commit -qam Mine', 'switch -qc topic'].flatMap((command) =>
    ['live', 'away'].map((state) => [command, state]),
  ),
)('a stale save is still stale when git %s follows at once, %s', async ([command, state]) => {
  const { folder, host, guest, link, offer } = await startPair(repository());
  await offer({ [FILE]: `${LIB}// theirs\n` });
  if (state === 'away') host.close();
  folder.write({ [FILE]: `// mine\n${LIB}` });
  folder.git(...command!.split(' '));
  await (state === 'away' ? folder.join(link) : host.syncFolder());
  expect(await textIn(guest, FILE)).toBe(`// mine\n${LIB}// theirs\n`);
});

test.for(
  ['switch -q small', 'checkout small -- src', 'stash pop', 'merge -q rewrite'].flatMap((command) =>
    ['live', 'away'].map((state) => [command, state]),
  ),
)('git %s is taken as it is in a CRLF checkout, %s', async ([command, state]) => {
  const start = repository();
  start.write({ '.git/info/attributes': '*.rs text eol=crlf\n', [FILE]: `// stashed\n${LIB}` });
  start.git('stash');
  const { folder, host, guest, link, offer } = await startPair(start);
  await offer({ [FILE]: `${LIB}// theirs\n` });
  if (state === 'away') host.close();
  if (command === 'stash pop') folder.git('restore', '.');
  else folder.commitAll();
  if (command!.startsWith('merge')) {
    folder.git('switch', '-qc', 'rewrite');
    folder.write({ [FILE]: `// rewritten\n${LIB}` });
    folder.commitAll().git('switch', '-q', 'main');
    folder.write({ [FILE]: `${LIB.replace('three', 'drei')}// theirs\n` });
    folder.commitAll();
  }
  folder.git(...command!.split(' '));
  const written = folder.read(FILE)!;
  await (state === 'away' ? folder.join(link) : host.syncFolder());
  expect(written).not.toContain('theirs');
  expect([folder.read(FILE), await textIn(guest, FILE)]).toEqual([written, written.replaceAll('\r', '')]);
});

test('a fresh clone in the place of a folder is asked about, and undoes nothing', async () => {
  const [origin, clone] = [repository(), new WorkFolder()];
  const cloneAnew = () => {
    rmSync(clone.path, { recursive: true });
    origin.git('clone', '-q', '.', clone.path);
  };
  cloneAnew();
  const { host, guest, link, offer } = await startPair(clone);
  const theirs = { [FILE]: `${LIB}// theirs\n`, 'new.md': 'theirs\n' };
  await offer(theirs);
  host.close();
  cloneAnew();
  const resumed = await clone.join(link);
  expect([await filesOf(guest), (await resumed.heldFiles()).length]).toMatchObject([theirs, 2]);
});

test('a sparse checkout deletes nothing in the room, and catches up when it ends', async () => {
  const { folder, host, guest, offer } = await startPair(repository());
  folder.git('sparse-checkout', 'set', 'src/m0');
  await host.syncFolder();
  expect([folder.has('src/m1'), await filesOf(guest)]).toEqual([false, { ...CRATE, ...MODULES }]);
  await offer({ 'src/m1/f1.rs': '// theirs\n' });
  folder.git('sparse-checkout', 'disable');
  await host.syncFolder();
  expect([folder.read('src/m1/f1.rs'), await textIn(guest, 'src/m1/f1.rs')]).toEqual(['// theirs\n', '// theirs\n']);
});

test('Git is followed in a submodule too', async () => {
  const start = folderWith(CRATE).commitAll();
  start.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', repository().path, 'sub');
  const { folder, host, guest, offer } = await startPair(start.commitAll());
  const sub = new WorkFolder(folder.at('sub'));
  await offer({ [`sub/${FILE}`]: `${LIB}// theirs\n` });
  sub.git('checkout', 'origin/small', '--', FILE);
  await host.syncFolder();
  expect([await textIn(guest, `sub/${FILE}`), folder.told('stale')]).toEqual([`// small\n${LIB}`, []]);

  sub.commitAll().git('switch', '-qc', 'other', 'HEAD~');
  sub.write({ [FILE]: `// other\n${LIB}` });
  sub.commitAll();
  expect(() => sub.git('rebase', 'main')).toThrow();
  expect((await failure(host.syncFolder())).message).toContain('a rebase is under way in "sub/"');
  expect(await textIn(guest, `sub/${FILE}`)).not.toContain('<<<<');
});
