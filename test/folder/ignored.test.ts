import { rmSync, statSync } from 'node:fs';
import type { Crabrix } from '@crabrix/sdk';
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
