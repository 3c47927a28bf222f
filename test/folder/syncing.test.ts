import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { sessionOf } from '@crabrix/sdk/seat';
import { expect, onTestFinished, test } from 'vitest';
import { WAIT_MS } from '../../packages/folder/src/disk/settling.ts';
import { readTree } from '../support/commands.ts';
import { failure, newClient, typist } from '../support/rooms.ts';
import { ageFiles } from './file-clock.ts';
import { CRATE, folderWith, LIB, move, put, startPair, textIn, WorkFolder } from './pairs.ts';

const FILE = 'src/lib.rs';
const edited = (text: string, from: string, to: string) => text.replace(`fn ${from}(`, `fn ${to}(`);
const idOf = async (client, path) => (await client.status()).files.find((file) => file.path === path)?.id;

test('saves, new files and deletions go both ways by themselves', async () => {
  const { folder, guest, created } = await startPair({ ...CRATE, 'old.md': 'old\n', 'gone.md': 'gone\n' });
  expect(created).toMatchObject({ name: 'demo', folder: { held: [], conflicts: [] }, skipped: [] });
  folder.write({ [FILE]: edited(LIB, 'one', 'uno'), 'src/new/deep.rs': '// new\n' });
  rmSync(folder.at('old.md'));
  await put(guest, { 'docs/guide.md': '# Guide\n', 'gone.md': null });
  const expected = {
    ...CRATE,
    [FILE]: edited(LIB, 'one', 'uno'),
    'src/new/deep.rs': '// new\n',
    'docs/guide.md': '# Guide\n',
  };
  await expect.poll(async () => (await guest.snapshot()).document.files).toEqual(expected);
  await expect.poll(() => readTree(folder.path)).toEqual(expected);
});

test('a save merges with typing in the same file', async () => {
  const { folder, host, link } = await startPair();
  const { type, file } = await typist(link);
  type(FILE, LIB.length, '// typed\n');
  folder.write({ [FILE]: edited(LIB, 'one', 'uno') });
  const expected = `${edited(LIB, 'one', 'uno')}// typed\n`;
  await expect.poll(() => [folder.read(FILE), file(FILE).text]).toEqual([expected, expected]);
  expect((await host.status()).folder!.conflicts).toEqual([]);
});

test('where both sides changed a line, both versions are kept and both people are told', async () => {
  const { folder, host, guest, offer, save } = await startPair();
  await offer({ [FILE]: edited(LIB, 'two', 'theirs') });
  await save({ [FILE]: edited(LIB, 'two', 'mine') });
  expect(folder.read(FILE)).toMatch(/<<<<<<<.*\npub fn mine.*\n=======\npub fn theirs.*\n>>>>>>>/);
  expect(await textIn(guest, FILE)).toBe(folder.read(FILE));
  expect([(await host.status()).folder!.conflicts, folder.told('conflict').length]).toEqual([[FILE], 1]);
  await expect
    .poll(async () => (await guest.status()).events.at(-1))
    .toMatchObject({ text: expect.stringContaining(FILE) });
  await save({ [FILE]: edited(LIB, 'two', 'theirs') });
  expect([await textIn(guest, FILE), (await host.status()).folder!.conflicts]).toEqual([
    edited(LIB, 'two', 'theirs'),
    [],
  ]);
});

test('where both sides changed a binary file, both versions are kept', async () => {
  const { folder, host, link } = await startPair({ ...CRATE, 'logo.png': Buffer.from([0, 1]) });
  await host.disconnect();
  await (await typist(link)).room.operate([{ kind: 'write', file: { path: 'logo.png' }, data: Uint8Array.of(0, 2) }]);
  folder.write({ 'logo.png': Buffer.from([0, 3]) });
  await (await folder.join(link)).syncFolder();
  const images = Object.entries(readTree(folder.path)).filter(([path]) => path.endsWith('.png'));
  expect(images.map(([, data]) => data)).toEqual(['\0\x03', '\0\x02']);
});

test('a move stays a move in both directions, also with an edit', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, 'src/a.rs': LIB.replaceAll('pub ', '') });
  const [id, inode] = [await idOf(guest, 'src/a.rs'), statSync(folder.at(FILE)).ino];
  mkdirSync(folder.at('src/b'));
  folder.rename('src/a.rs', 'src/b/mod.rs');
  folder.write({ 'src/b/mod.rs': `${LIB.replaceAll('pub ', '')}// moved\n` });
  await host.syncFolder();
  expect([await idOf(guest, 'src/b/mod.rs'), (await guest.status()).recovery]).toEqual([id, []]);
  await move(guest, FILE, 'src/main.rs');
  await host.syncFolder();
  expect([statSync(folder.at('src/main.rs')).ino, folder.has(FILE)]).toEqual([inode, false]);
});

test('a move that was made while away stays a move, and takes along what others wrote meanwhile', async () => {
  const { folder, host, guest, link } = await startPair({ ...CRATE, 'a.md': 'one\n' });
  await host.disconnect();
  await put(guest, { 'a.md': 'one\ntwo\n' });
  folder.rename('a.md', 'b.md');
  ageFiles();
  await folder.join(link);
  const expected = { ...CRATE, 'b.md': 'one\ntwo\n' };
  expect([readTree(folder.path), (await guest.snapshot()).document.files]).toEqual([expected, expected]);
});

test('a file that one side deletes while the other edits it stays', async () => {
  const { folder, host, guest, link } = await startPair({ ...CRATE, 'a.md': 'a\n', 'b.md': 'b\n' });
  await host.disconnect();
  await put(guest, { 'a.md': null, 'b.md': 'b, edited\n' });
  folder.write({ 'a.md': 'a, edited\n' });
  rmSync(folder.at('b.md'));
  await folder.join(link);
  const expected = { ...CRATE, 'a.md': 'a, edited\n', 'b.md': 'b, edited\n' };
  expect([readTree(folder.path), (await guest.snapshot()).document.files]).toEqual([expected, expected]);
  expect(folder.told('kept')).toHaveLength(2);
});

test('an editor that never reloads undoes nobody, however often it saves, and one call takes a save the other way', async () => {
  const { folder, host, guest, offer, save } = await startPair();
  await offer({ [FILE]: `${LIB}// first\n` });
  await save({ [FILE]: edited(LIB, 'one', 'uno') });
  await offer({ [FILE]: `${await textIn(guest, FILE)}// second\n` });
  const buffer = edited(edited(LIB, 'one', 'eins'), 'two', 'zwei');
  await save({ [FILE]: buffer });
  expect([folder.read(FILE), folder.told('stale').length]).toEqual([`${buffer}// first\n// second\n`, 2]);
  expect(await host.rereadSave(FILE)).toEqual({ done: true });
  expect([folder.read(FILE), await textIn(guest, FILE)]).toEqual([buffer, buffer]);
});

test('a save that equals an earlier version is a revert, which everyone hears of and one call undoes', async () => {
  const { folder, host, guest, offer, save } = await startPair();
  await offer({ [FILE]: `${LIB}// theirs\n` });
  await save({ [FILE]: LIB });
  expect([await textIn(guest, FILE), folder.told('revert').length]).toEqual([LIB, 1]);
  await expect
    .poll(async () => (await guest.status()).events.find(({ kind }) => kind === 'message'))
    .toMatchObject({ text: expect.stringMatching(/undid/) });
  await host.rereadSave(FILE);
  expect(folder.read(FILE)).toBe(`${LIB}// theirs\n`);
});

test('removing some of what others wrote is taken as meant, without a word', async () => {
  const { folder, guest, offer, save } = await startPair();
  await offer({ [FILE]: `// keep\n${LIB}// drop\n` });
  await save({ [FILE]: `// keep\n${edited(LIB, 'one', 'uno')}` });
  expect(await textIn(guest, FILE)).toBe(`// keep\n${edited(LIB, 'one', 'uno')}`);
  expect(folder.events.map(({ kind }) => kind)).toEqual(['received', 'sent']);
});

test('what is written to the folder does not come back as a change', async () => {
  const { folder, host, guest, link } = await startPair();
  const other = new WorkFolder();
  const joiner = await other.join(link);
  for (let line = 0; line < 5; line++) await put(guest, { [FILE]: `${LIB}// ${line}\n` });
  const { revision } = await guest.status();
  for (const client of [host, joiner, host, joiner]) await client.syncFolder();
  expect([(await guest.status()).revision, folder.told('sent'), other.told('sent')]).toEqual([revision, [], []]);
  expect(other.read(FILE)).toBe(`${LIB}// 4\n`);
});

test('a write keeps the mode, the line ends and the byte order mark, and the executable bit travels', async () => {
  const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const start = folderWith({ ...CRATE, [FILE]: windows(LIB), 'run.sh': '#!/bin/sh\n', 'mixed.txt': 'a\r\nb\nc\r\n' });
  chmodSync(start.at(FILE), 0o640);
  chmodSync(start.at('run.sh'), 0o755);
  const { folder, host, link, offer } = await startPair(start);
  await offer({ [FILE]: `${LIB}// more\n`, 'mixed.txt': 'a\nb\nC\n' });
  expect([folder.read(FILE), statSync(folder.at(FILE)).mode & 0o777]).toEqual([windows(`${LIB}// more\n`), 0o640]);
  expect(folder.read('mixed.txt')).toBe('a\r\nb\nC\r\n');
  const other = new WorkFolder();
  const joiner = await other.join(link, { acceptAll: true });
  expect([statSync(other.at('run.sh')).mode & 0o100, readTree(other.path)]).toEqual([0o100, readTree(folder.path)]);
  chmodSync(folder.at('run.sh'), 0o644);
  for (const client of [host, joiner]) await client.syncFolder();
  expect(statSync(other.at('run.sh')).mode & 0o111).toBe(0);
});

test('a paste between a CRLF checkout and an LF one arrives once', async () => {
  const { folder, host, link, save } = await startPair();
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  const windows = folderWith({ 'Cargo.toml': crlf(CRATE['Cargo.toml']), [FILE]: crlf(LIB) });
  const joiner = await windows.join(link);
  windows.write({ [FILE]: crlf(`${LIB}// a\n// b\n`) });
  for (const client of [joiner, host]) await client.syncFolder();
  await save({ [FILE]: `// c\n${folder.read(FILE)}` });
  for (const client of [joiner, host, joiner]) await client.syncFolder();
  const expected = `// c\n${LIB}// a\n// b\n`;
  expect([folder.read(FILE), windows.read(FILE)]).toEqual([expected, crlf(expected)]);
});

test('formatting on save leaves the indentation that a peer has just typed', async () => {
  const before = 'fn main() {\n    one();\n}\n\nfn one() {}\n';
  const { folder, guest, offer, save } = await startPair({ 'main.rs': before });
  await offer({ 'main.rs': before.replace('}\n', '    \n}\n') });
  await save({ 'main.rs': before.replace('fn one', 'pub fn one') });
  const expected = before.replace('}\n', '    \n}\n').replace('fn one', 'pub fn one');
  expect([await textIn(guest, 'main.rs'), folder.read('main.rs'), folder.told('stale')]).toEqual([
    expected,
    expected,
    [],
  ]);
});

test('watching goes on after saves by rename, and in a folder that was made again', async () => {
  const { folder, guest } = await startPair();
  for (const name of ['a', 'b', 'c']) {
    if (name === 'c') rmSync(folder.at('src'), { recursive: true });
    mkdirSync(folder.at('src'), { recursive: true });
    folder.saveByRename(FILE, `${LIB}// ${name}\n`);
    await expect.poll(() => textIn(guest, FILE)).toBe(`${LIB}// ${name}\n`);
  }
  expect((await guest.status()).files.map(({ path }) => path)).toEqual(['Cargo.toml', FILE]);
});

test('a half-written or briefly missing file is not sent', async () => {
  // A slow machine must get through the steps below before these waits are over.
  const waits = { ...WAIT_MS };
  for (const name of ['gone', 'cut', 'emptied']) WAIT_MS[name] *= 1000;
  onTestFinished(() => void Object.assign(WAIT_MS, waits));
  const { folder, guest, save } = await startPair({ ...CRATE, 'a.md': 'a\n', 'tick.md': '0\n' });
  const tick = async (text: string) => {
    folder.write({ 'tick.md': text });
    await expect.poll(() => textIn(guest, 'tick.md'), { interval: 1 }).toBe(text);
  };
  const id = await idOf(guest, 'a.md');
  const file = openSync(folder.at(FILE), 'w');
  await tick('1\n');
  writeSync(file, LIB.slice(0, 30));
  await tick('2\n');
  expect(await textIn(guest, FILE)).toBe(LIB);
  writeSync(file, `${LIB.slice(30)}// done\n`);
  closeSync(file);
  folder.rename('a.md', 'a.md~');
  await tick('3\n');
  await save({ 'a.md': 'b\n' });
  expect([await textIn(guest, FILE), await idOf(guest, 'a.md'), (await guest.status()).recovery]).toEqual([
    `${LIB}// done\n`,
    id,
    [],
  ]);
});

test('after a missed event, a remote edit merges with the change on disk, and a rescan finds the rest', async () => {
  const { folder, host, guest } = await startPair();
  (sessionOf(host).folder as any).disk.scanner.close();
  folder.write({ [FILE]: edited(LIB, 'one', 'uno'), 'src/unseen/mod.rs': '// unseen\n' });
  await put(guest, { [FILE]: edited(LIB, 'five', 'cinco') });
  await expect.poll(() => folder.read(FILE)).toBe(edited(edited(LIB, 'one', 'uno'), 'five', 'cinco'));
  await expect.poll(() => textIn(guest, 'src/unseen/mod.rs')).toBe('// unseen\n');
});

test('a file that is too large, badly named, one too many or read-only is named once, and the rest goes on', async () => {
  const limits = { maxFileBytes: 1000, maxFiles: 4 };
  const { folder, guest, offer, save } = await startPair(
    { ...CRATE, 'fixed.md': 'a\n', 'b.md': 'b\n' },
    {},
    { limits },
  );
  chmodSync(folder.at('fixed.md'), 0o444);
  await save({ 'big.txt': 'x'.repeat(1001), 'a:b.rs': '// a\n', 'fifth.md': '5\n', [FILE]: `${LIB}// 1\n` });
  await save({ 'big.txt': 'x'.repeat(1002) });
  await offer({ 'fixed.md': 'b\n', 'b.md': 'c\n' });
  await offer({ 'fixed.md': 'c\n' });
  const named = folder.events.filter(({ kind }) => kind === 'skipped').flatMap(({ paths }) => paths);
  expect(named.sort()).toEqual(['a:b.rs', 'big.txt', 'fifth.md', 'fixed.md']);
  expect([await textIn(guest, FILE), folder.read('b.md'), folder.read('fixed.md')]).toEqual([
    `${LIB}// 1\n`,
    'c\n',
    'a\n',
  ]);
  chmodSync(folder.at('fixed.md'), 0o644);
  await offer({ 'b.md': null });
  await expect.poll(async () => [folder.read('fixed.md'), await textIn(guest, 'fifth.md')]).toEqual(['c\n', '5\n']);
});

test('the original of whatever is overwritten or deleted is kept under the home folder', async () => {
  const { home, host, offer, save } = await startPair({ ...CRATE, 'a.md': 'mine\n' });
  await offer({ [FILE]: '// 1\n', 'a.md': null });
  await offer({ [FILE]: '// 2\n' });
  await save({ [FILE]: '// 2\n// my own\n' });
  await offer({ [FILE]: '// 3\n' });
  const { originals } = (await host.status()).folder!;
  expect(originals).toContain(home);
  await host.endRoom();
  expect(readTree(originals!)).toEqual({
    'a.md.~1~': 'mine\n',
    [`${FILE}.~1~`]: LIB,
    [`${FILE}.~2~`]: '// 2\n// my own\n',
  });
  expect(Object.keys(readTree(home))).toHaveLength(3);
});

test('originals go 30 days after the last one was kept, and never while their room lives', async () => {
  const { host, relay, offer } = await startPair();
  await offer({ [FILE]: '// theirs\n', 'a.md': 'a\n' });
  const { originals } = (await host.status()).folder!;
  const age = (path: string, days: number) => {
    const at = new Date(Date.now() - days * 86_400_000);
    utimesSync(`${originals}/${path}`, at, at);
  };
  const pairElsewhere = () => newClient({ relay: relay.url }).create({ folder: folderWith(CRATE).path });
  await offer({ 'a.md': null });
  for (const path of [`${FILE}.~1~`, 'a.md.~1~']) age(path, 31);
  await pairElsewhere();
  age('a.md.~1~', 29);
  await host.endRoom();
  await pairElsewhere();
  expect(Object.keys(readTree(originals!))).toHaveLength(2);
  age('a.md.~1~', 31);
  await pairElsewhere();
  expect(existsSync(dirname(originals!))).toBe(false);
});

test('nothing is overwritten when its original cannot be kept', async () => {
  const { home, folder, offer } = await startPair();
  const state = Object.keys(readTree(home)).find((path) => path.endsWith('state.json'))!;
  new WorkFolder(home).write({ [state.replace('state.json', 'originals')]: 'in the way' });
  await offer({ [FILE]: '// theirs\n', 'new.md': 'new\n' });
  expect([folder.read(FILE), folder.read('new.md'), folder.told('skipped').length]).toEqual([LIB, 'new\n', 1]);
});

test.for(['removed', 'moved', 'emptied'])('a root that is %s stops the sync and deletes nothing', async (how) => {
  const { folder, host, guest } = await startPair();
  if (how === 'moved') renameSync(folder.path, new WorkFolder().at('away'));
  else
    for (const path of how === 'removed' ? [''] : ['src', 'Cargo.toml']) rmSync(folder.at(path), { recursive: true });
  await expect.poll(() => folder.told('stopped')).toHaveLength(1);
  await put(guest, { 'new.md': 'new\n' });
  expect((await failure(host.syncFolder())).message).toContain('Nothing was deleted');
  expect([(await guest.snapshot()).document.files, folder.has('new.md')]).toEqual([
    { ...CRATE, 'new.md': 'new\n' },
    false,
  ]);
});

test('joining with an identical checkout changes nothing on either side', async () => {
  const { guest, created, link } = await startPair();
  const twin = folderWith(CRATE);
  const { mtimeMs } = statSync(twin.at(FILE));
  const { revision, folder } = await (await twin.join(link)).status();
  expect([revision, folder!.held, twin.events, statSync(twin.at(FILE)).mtimeMs]).toEqual([
    created.revision,
    [],
    [],
    mtimeMs,
  ]);
  expect((await guest.status()).revision).toBe(created.revision);
});

test.for(['room', 'folder'] as const)(
  'a folder that differs waits for a choice, and choosing the %s deletes nothing',
  async (side) => {
    const { guest, created, link } = await startPair({ ...CRATE, 'theirs.md': 't\n' });
    const own = { ...CRATE, [FILE]: '// mine\n', 'mine.md': 'm\n' };
    const other = folderWith(own);
    const joiner = await other.join(link);
    expect((await joiner.status()).folder!.held).toEqual([
      { path: 'mine.md', reason: 'it is only in this folder' },
      { path: FILE, reason: 'it differs from the room' },
      { path: 'theirs.md', reason: 'it is only in the room' },
    ]);
    expect([readTree(other.path), (await guest.status()).revision]).toEqual([own, created.revision]);
    const announced = async () =>
      (await guest.status()).participants.flatMap(({ held = [] }) => held.map(({ path }) => path));
    await expect.poll(announced).toEqual([FILE, 'theirs.md']);
    await sessionOf(joiner).folder!.settle(side);
    const shared = { ...CRATE, 'theirs.md': 't\n', ...(side === 'folder' && own) };
    expect([(await guest.snapshot()).document.files, readTree(other.path)]).toEqual([
      shared,
      { ...shared, 'mine.md': 'm\n' },
    ]);
    const { originals } = (await joiner.status()).folder!;
    expect(readTree(originals!)).toEqual({ [`${FILE}.~1~`]: side === 'room' ? '// mine\n' : LIB });
    if (side === 'folder')
      await expect
        .poll(async () => (await guest.status()).events.at(-1)?.text)
        .toContain(`replaced the room's in ${FILE}`);
  },
);

test('joining again resumes from the stored bases, with what was excluded still left out', async () => {
  const { folder, host, guest, link } = await startPair(
    { ...CRATE, 'notes.md': 'private\n' },
    { exclude: ['notes.md'] },
  );
  expect((await failure(folder.join(link))).message).toContain('already keeps');
  host.close();
  await put(guest, { [FILE]: edited(LIB, 'five', 'cinco') });
  folder.write({ [FILE]: edited(LIB, 'one', 'uno') });
  const status = await (await folder.join(link)).status();
  const expected = edited(edited(LIB, 'one', 'uno'), 'five', 'cinco');
  expect([status.folder!.held, folder.read(FILE)]).toEqual([[], expected]);
  expect((await guest.snapshot()).document.files).toEqual({ ...CRATE, [FILE]: expected });
});

test('joining again resumes when a crash has left the stored bases short', async () => {
  const { home, folder, host, guest, link, save } = await startPair();
  await save({ 'a.md': 'a\n' });
  host.close();
  const bases = `${home}/${Object.keys(readTree(home)).find((path) => path.endsWith('bases'))}`;
  truncateSync(bases, statSync(bases).size - 3);
  for (const name of ['first', 'second']) {
    const [mine, theirs] = [`// my ${name}\n`, `// their ${name}\n`];
    const before = folder.read(FILE)!;
    folder.write({ [FILE]: mine + before.replace(/^\/\/.*\n/, '') });
    await put(guest, { [FILE]: before + theirs });
    (await folder.join(link)).close();
    expect(folder.read(FILE)).toBe(mine + before.replace(/^\/\/.*\n/, '') + theirs);
  }
});

test('joining again asks about what differs when the stored bases are damaged, and changes neither side', async () => {
  const { home, folder, host, guest, link } = await startPair(
    { ...CRATE, 'notes.md': 'a\n' },
    { exclude: ['notes.md'] },
  );
  host.close();
  const bases = `${home}/${Object.keys(readTree(home)).find((path) => path.endsWith('bases'))}`;
  writeFileSync(bases, Buffer.alloc(statSync(bases).size));
  const [mine, theirs] = [edited(LIB, 'one', 'uno'), edited(LIB, 'five', 'cinco')];
  await put(guest, { [FILE]: theirs });
  folder.write({ [FILE]: mine });
  const held = await (await folder.join(link)).heldFiles();
  expect([held.map(({ path }) => path), folder.read(FILE), await textIn(guest, FILE)]).toEqual([[FILE], mine, theirs]);
  expect(folder.told('skipped')).toEqual([expect.stringContaining('damaged')]);
});

test('a save that landed just as its process ended is not merged again', async () => {
  const { folder, host, guest, link } = await startPair();
  const { room } = sessionOf(host)!;
  const commit = room.commit.bind(room);
  // From here on, the process learns and stores nothing.
  room.commit = (request) => commit(request).then(() => new Promise(() => host.close()));
  const saved = `let x = 1;\n${LIB}`;
  folder.write({ [FILE]: saved });
  await expect.poll(() => textIn(guest, FILE)).toBe(saved);
  const theirs = saved.replace('x = 1', 'x = 2');
  await put(guest, { [FILE]: theirs });
  await expect.poll(() => room.connectionState.name).toBe('closed');
  await folder.join(link);
  expect([folder.read(FILE), await textIn(guest, FILE)]).toEqual([theirs, theirs]);
});

test('joining again into a folder that was emptied copies the room, and deletes nothing in it', async () => {
  const { folder, host, link } = await startPair();
  host.close();
  for (const path of ['src', 'Cargo.toml']) rmSync(folder.at(path), { recursive: true });
  await folder.join(link);
  expect(readTree(folder.path)).toEqual(CRATE);
});

test('a view link lets a folder follow the room, and keeps its saves', async () => {
  const { host, guest } = await startPair({ ...CRATE, 'a.md': 'a\n' });
  const follower = new WorkFolder();
  const viewer = await follower.join((await host.share('view')).link);
  follower.write({ 'a.md': 'mine\n' });
  await put(guest, { [FILE]: '// new\n' });
  await viewer.syncFolder();
  expect([follower.read(FILE), follower.read('a.md'), await textIn(guest, 'a.md')]).toEqual([
    '// new\n',
    'mine\n',
    'a\n',
  ]);
  expect(follower.told('skipped')).toEqual([
    expect.stringMatching(/^Not sent, since this is a view link.* undo your change: a.md$/),
  ]);
});

test('a name in either Unicode form is one file', async () => {
  const decomposed = 'src/café/é.rs'.normalize('NFD');
  const { folder, guest, offer, save } = await startPair({ ...CRATE, [decomposed]: '// 1\n' });
  await offer({ 'src/café/é.rs': '// 1\n// 2\n' });
  expect(readFileSync(folder.at(decomposed), 'utf8')).toBe('// 1\n// 2\n');
  await save({ [decomposed]: '// 1\n// 2\n// 3\n' });
  expect([await textIn(guest, 'src/café/é.rs'), Object.keys(readTree(folder.path)).length]).toEqual([
    '// 1\n// 2\n// 3\n',
    3,
  ]);
});

test('a folder that cannot be shared makes no room, and leaves the client where it was', async () => {
  const { folder, relay, host } = await startPair();
  expect(await failure(host.create({ folder: folder.at('missing') }))).toMatchObject({ code: 'INVALID_ARGUMENT' });
  expect(await failure(host.create({ folder: folder.path, files: {} }))).toMatchObject({ code: 'INVALID_ARGUMENT' });
  expect(await failure(newClient({ relay: relay.url }).create({ folder: folder.path }))).toMatchObject({
    code: 'PATH_CONFLICT',
  });
  expect([(await relay.usage()).rooms, folder.has('missing')]).toEqual([1, false]);
  expect((await host.create({ folder: folder.path })).folder!.interruption).toBeUndefined();
});
