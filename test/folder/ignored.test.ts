import { rmSync, statSync, symlinkSync } from 'node:fs';
import type { Crabrix } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CRATE, folderWith, LIB, put, startPair, textIn, WorkFolder } from './pairs.ts';

const RULES = 'private*\n/notes\n';
const SECRETS = { 'private.md': 'SECRET\n', 'src/private.rs': '// SECRET\n', 'notes/deep/a.md': 'SECRET\n' };

const allOf = async (client: Crabrix) => JSON.stringify(await client.snapshot({ includeRecoveryText: true }));

/** So that a save counts as unfinished however slow the machine. */
function stopClock() {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 100 });
  onTestFinished(() => void vi.useRealTimers());
}

test.for([
  ['.gitignore', 'emptied'],
  ['.gitignore', 'cut short'],
  ['.gitignore', 'removed'],
  ['.git/info/exclude', 'emptied'],
  ['../git/ignore', 'emptied'],
] as const)('what %s ignored stays out while it is %s', async ([path, how]) => {
  const around = folderWith({ 'git/ignore': '' });
  vi.stubEnv('XDG_CONFIG_HOME', around.path);
  const start = new WorkFolder(around.at('code'));
  start.write(CRATE);
  start.commitAll().write({ [path]: RULES, ...SECRETS });
  const { folder, host, guest, save } = await startPair(start);
  if (how === 'removed') rmSync(folder.at(path));
  else folder.write({ [path]: how === 'emptied' ? '' : 'pri' });
  await save({ ...SECRETS, 'notes/new.md': 'SECRET\n' });
  await host.syncFolder();
  expect(await allOf(guest)).not.toContain('SECRET');
});

test('a stash that takes a rule away shares nothing, and the owner is told what does', async () => {
  const start = folderWith({ ...CRATE, '.gitignore': '' }).commitAll();
  start.write({ '.gitignore': RULES, ...SECRETS });
  const { folder, host, guest, offer } = await startPair(start);
  folder.git('stash');
  await expect
    .poll(() => folder.told('skipped'), { timeout: 20_000 })
    .toEqual([
      'Not sent, since it was ignored earlier, so only `git add` shares it: notes, private.md, src/private.rs',
    ]);
  await offer({ 'private.md': 'theirs\n', 'notes/theirs.md': 'theirs\n' });
  expect([folder.read('private.md'), folder.has('notes/theirs.md')]).toEqual(['SECRET\n', false]);
  expect(await allOf(guest)).not.toContain('SECRET');

  folder.git('add', 'src/private.rs');
  await host.syncFolder();
  expect(await textIn(guest, 'src/private.rs')).toBe('// SECRET\n');
});

test('a branch that tracks one file of an ignored folder does not share the others', async () => {
  const start = folderWith({ ...CRATE, 'notes/README.md': 'public\n' }).commitAll();
  start.git('switch', '-qc', 'private');
  rmSync(start.at('notes'), { recursive: true });
  start.write({ '.gitignore': RULES });
  start.commitAll().write(SECRETS);
  const { folder, host, guest } = await startPair(start);
  folder.git('switch', '-q', 'main');
  await host.syncFolder();
  expect(await textIn(guest, 'notes/README.md')).toBe('public\n');
  expect(await allOf(guest)).not.toContain('SECRET');
});

test('without Git, an ignored file stays out while its rule is saved, and is shared once the rule stays away', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, '.gitignore': RULES, ...SECRETS });
  stopClock();
  folder.write({ '.gitignore': '' });
  for (const text of [`// one\n${LIB}`, `// one, two\n${LIB}`]) {
    folder.write({ 'src/lib.rs': text });
    await expect.poll(() => textIn(guest, 'src/lib.rs')).toBe(text);
  }
  folder.write({ '.gitignore': `${RULES}*.log\n` });
  vi.useRealTimers();
  await host.syncFolder();
  expect(await allOf(guest)).not.toContain('SECRET');

  folder.write({ '.gitignore': 'other.md\n*.log\n' });
  await host.syncFolder();
  expect((await guest.snapshot()).document.files).toMatchObject(SECRETS);
});

test('while .gitignore is empty, neither side makes a file that it ignored on the other', async () => {
  const { folder, guest } = await startPair(folderWith({ ...CRATE, '.gitignore': RULES }).commitAll());
  stopClock();
  folder.write({ '.gitignore': '', 'private.md': 'SECRET\n', 'open.md': 'open\n' });
  await put(guest, { 'src/private.rs': '', 'src/open.rs': '' });
  vi.setSystemTime(statSync(folder.at('open.md')).ctimeMs + 1000);
  await expect.poll(async () => [await textIn(guest, 'open.md'), folder.has('src/open.rs')]).toEqual(['open\n', true]);
  expect([await textIn(guest, 'private.md'), folder.has('src/private.rs')]).toEqual([undefined, false]);
});

test('what was ignored stays out after resuming', async () => {
  const start = folderWith(CRATE).commitAll();
  start.write({ '.git/info/exclude': RULES, ...SECRETS });
  const { folder, host, guest, link } = await startPair(start);
  host.close();
  folder.write({ '.git/info/exclude': '' });
  await folder.join(link);
  expect(await allOf(guest)).not.toContain('SECRET');
  expect(folder.events.flatMap(({ paths }) => paths).sort()).toEqual(['notes', 'private.md', 'src/private.rs']);
});

test('a shared file that was ignored for a while syncs again, unless it changed meanwhile', async () => {
  const start = folderWith({ ...CRATE, '.gitignore': '# none\n' }).commitAll();
  const { folder, host, guest, offer, save } = await startPair(start);
  await offer({ 'plans/same.md': 'one\n', 'plans/changed.md': 'one\n' });
  await save({ '.gitignore': '/plans\n' });
  await save({ 'plans/changed.md': 'one\nSECRET\n', 'plans/new.md': 'SECRET\n' });
  await offer({ 'plans/same.md': 'two\n' });
  expect(folder.read('plans/same.md')).toBe('one\n');
  await save({ '.gitignore': '*.log\n\n\n' });
  await offer({ 'plans/later.md': 'later\n' });
  await host.syncFolder();
  expect([folder.read('plans/same.md'), folder.read('plans/later.md')]).toEqual(['two\n', 'later\n']);
  expect(await allOf(guest)).not.toContain('SECRET');
});

test('a folder that was shared and is now ignored may grow to any size', async () => {
  const start = folderWith({ ...CRATE, '.gitignore': '# none\n' }).commitAll();
  const { folder, host, guest, offer, save } = await startPair(start, {}, { limits: { maxFiles: 100 } });
  await offer({ 'out/a.md': 'one\n' });
  await save({ '.gitignore': '/out\n# and no more\n' });
  folder.write(Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`out/${n}`, ''])));
  await save({ '.gitignore': '/out\n# and no more\n# at all\n', 'src/lib.rs': `// later\n${LIB}` });
  expect([await textIn(guest, 'src/lib.rs'), (await host.status()).folder?.interruption]).toEqual([
    `// later\n${LIB}`,
    undefined,
  ]);
});

test('once Git tracks what was ignored earlier, it is shared as any other', async () => {
  const start = folderWith(CRATE).commitAll();
  start.write({ '.git/info/exclude': RULES, 'private.md': 'one\n', 'notes/a.md': 'one\n', 'notes/b.md': 'SECRET\n' });
  const { folder, host, guest, offer, save } = await startPair(start);
  folder.write({ '.git/info/exclude': '' });
  folder.git('add', 'private.md', 'notes/a.md');
  await host.syncFolder();
  folder.git('reset');
  await save({ 'private.md': 'one\ntwo\n', 'notes/mine.md': 'mine\n' });
  await offer({ 'notes/theirs.md': 'theirs\n' });
  expect((await guest.snapshot()).document.files).toMatchObject({
    'private.md': 'one\ntwo\n',
    'notes/mine.md': 'mine\n',
  });
  expect(folder.read('notes/theirs.md')).toBe('theirs\n');
  expect(await allOf(guest)).not.toContain('SECRET');
});

test('an ignored file that was stashed stays out on a branch without its rule, and the room cannot take its place', async () => {
  const start = folderWith(CRATE).commitAll();
  start.write({ '.git/info/exclude': RULES, ...SECRETS });
  const { folder, host, guest, offer, save } = await startPair(start);
  folder.git('stash', '-a');
  await host.syncFolder();
  await save({ '.git/info/exclude': '' });
  await offer({ 'private.md': 'theirs\n' });
  folder.git('stash', 'pop');
  await host.syncFolder();
  expect(await allOf(guest)).not.toContain('SECRET');
});

test("the room's new file arrives once its path is ignored no more", async () => {
  const start = folderWith(CRATE).commitAll();
  start.write({ '.git/info/exclude': RULES });
  const { folder, host, offer, save } = await startPair(start);
  await offer({ 'notes/theirs.md': 'theirs\n' });
  const live = sessionOf(host).folder!;
  expect(live.takeBarred()).toContain('notes/theirs.md');
  await host.syncFolder();
  expect([live.takeBarred(), live.outOfStep, folder.has('notes')]).toEqual([undefined, ['notes/theirs.md'], false]);
  await save({ '.git/info/exclude': '' });
  expect([folder.read('notes/theirs.md'), live.outOfStep]).toEqual(['theirs\n', []]);
});

test('a tracked file that a rule matches leaves the room when Git removes it, and the room cannot bring it back', async () => {
  const start = folderWith({ ...CRATE, 'private.md': 'one\n', 'notes/a.md': 'two\n', 'notes/b.md': 'three\n' });
  start.commitAll().write({ '.gitignore': RULES });
  const { folder, host, guest, link } = await startPair(start);
  folder.git('rm', '-q', 'private.md', 'notes/a.md');
  await host.syncFolder();
  expect(Object.keys((await guest.snapshot()).document.files)).toEqual([
    '.gitignore',
    'Cargo.toml',
    'notes/b.md',
    'src/lib.rs',
  ]);
  host.close();
  await put(guest, { 'notes/b.md': 'theirs\n' });
  folder.git('rm', '-q', 'notes/b.md');
  await folder.join(link);
  expect([await textIn(guest, 'notes/b.md'), folder.has('notes')]).toEqual(['theirs\n', false]);
});

test('a link that is made to a file with a credential is not sent', async () => {
  const { folder, host, guest } = await startPair({ ...CRATE, 'local.toml': 'token = "SECRET29ZtLm4v"\n' });
  symlinkSync('local.toml', folder.at('notes.md'));
  await host.syncFolder();
  expect(folder.told('skipped').at(-1)).toMatch(/holds a password or token.*notes\.md/);
  expect(await allOf(guest)).not.toContain('SECRET');
});

test('removing an excluded file removes nothing in the room', async () => {
  const { folder, host, guest, link } = await startPair({ ...CRATE, 'a.md': 'one\n' });
  host.close();
  rmSync(folder.at('a.md'));
  await folder.join(link, { exclude: ['a.md'] });
  expect(await textIn(guest, 'a.md')).toBe('one\n');
});
