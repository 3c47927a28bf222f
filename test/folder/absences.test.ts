// What a stash, a switch or a half-made save takes away comes back, and must find things as it left them.
import { sessionOf } from '@crabrix/sdk/seat';
import { expect, test } from 'vitest';
import { CRATE, folderWith, LIB, MANIFEST, put, startPair, textIn, type WorkFolder } from './pairs.ts';

const HELPER = 'src/helper.rs';
const [MINE, THEIRS] = ['pub fn go() {}\n', 'pub fn go() { evil() }\n'];
const BUILD = { 'build.rs': '#[path = "src/helper.rs"] mod helper;\nfn main() { helper::go() }\n' };
const MACRO = { 'Cargo.toml': `${MANIFEST}[lib]\nproc-macro = true\n` };
const EARLIER = expect.stringMatching(/used it by itself earlier/);

const repository = () => folderWith({ ...CRATE, [HELPER]: MINE }).commitAll();

test.for<[string, Record<string, string>, (folder: WorkFolder) => unknown]>([
  ['its build script is stashed', BUILD, (folder) => folder.git('stash', '-u')],
  ['its manifest is stashed', MACRO, (folder) => folder.git('stash')],
  ['its build script is being saved', BUILD, (folder) => folder.write({ 'build.rs': '// half of it\n'.repeat(9) })],
])('source that runs at build time stays held while %s, also after resuming', async ([, files, takeAway]) => {
  const start = repository();
  start.write(files);
  const { folder, host, guest, link, offer, held } = await startPair(start);
  takeAway(folder);
  await host.syncFolder();
  await offer({ [HELPER]: THEIRS });
  expect([folder.read(HELPER), await held()]).toEqual([MINE, { [HELPER]: EARLIER }]);

  host.close();
  await put(guest, { [HELPER]: `// again\n${THEIRS}` });
  const resumed = await folder.join(link);
  expect([folder.read(HELPER), await resumed.heldFiles()]).toMatchObject([MINE, [{ path: HELPER, reason: EARLIER }]]);
});

test('prose stays held while the unshared instructions that take it in are empty', async () => {
  const files = { ...CRATE, '.gitignore': 'CLAUDE.local.md\n', 'CLAUDE.local.md': '@notes.md\n', 'notes.md': 'mine\n' };
  const { folder, offer, held } = await startPair(files);
  folder.write({ 'CLAUDE.local.md': '' });
  await offer({ 'notes.md': 'theirs\n' });
  expect([folder.read('notes.md'), await held()]).toEqual(['mine\n', { 'notes.md': EARLIER }]);
});

test.for(['unanswered', 'answered'])(
  "a joiner's own file is not sent when it comes back, with the question %s",
  async (state) => {
    const { guest, link } = await startPair();
    const other = folderWith({ ...CRATE, 'mine.md': 'SECRET\n' });
    const joiner = await other.join(link);
    if (state === 'answered') await sessionOf(joiner).folder!.settle('room');
    for (const [from, to] of [
      ['mine.md', 'mine.md~'],
      ['mine.md~', 'mine.md'],
    ] as const) {
      other.rename(from, to);
      await joiner.syncFolder();
    }
    expect(await textIn(guest, 'mine.md')).toBeUndefined();
    expect((await joiner.heldFiles()).map(({ path }) => path)).toEqual(state === 'answered' ? [] : ['mine.md']);
  },
);

test.for(['build.rs', HELPER])('held text does not arrive while %s is put aside under another name', async (path) => {
  const { folder, host, offer, held } = await startPair({ ...CRATE, ...BUILD, [HELPER]: MINE });
  const mine = folder.read(path);
  await offer({ [path]: THEIRS });
  folder.rename(path, 'off.rs');
  await host.syncFolder();
  expect([folder.read('off.rs'), await held()]).toEqual([mine, { 'off.rs': EARLIER }]);
  folder.rename('off.rs', path);
  await host.syncFolder();
  expect([folder.read(path), Object.keys(await held())]).toEqual([mine, [path]]);
});

test.for<[string, (pair: Awaited<ReturnType<typeof startPair>>) => Promise<unknown>]>([
  ['a copy', ({ save }) => save({ 'off.rs': BUILD['build.rs'] })],
  [
    'a move over another file',
    async ({ folder, save }) => {
      await save({ 'off.rs': MINE });
      folder.rename('build.rs', 'off.rs');
    },
  ],
  [
    'a move while its deletion is held',
    async ({ folder, offer }) => {
      await offer({ 'build.rs': null });
      folder.rename('build.rs', 'off.rs');
    },
  ],
  [
    'a move through a name that is not shared',
    async ({ folder, host }) => {
      folder.rename('build.rs', 'build.rs~');
      await host.syncFolder();
      folder.rename('build.rs~', 'off.rs');
    },
  ],
])('a build script that is put aside by %s stays held', async ([, putAside]) => {
  const pair = await startPair({ ...CRATE, ...BUILD });
  await putAside(pair);
  await pair.host.syncFolder();
  await pair.offer({ 'off.rs': THEIRS });
  expect([pair.folder.read('off.rs'), await pair.held()]).toEqual([BUILD['build.rs'], { 'off.rs': EARLIER }]);
});

test('a folder that is put aside holds what it would hold under its own name', async () => {
  const { folder, host, offer, held } = await startPair({ ...CRATE, 'skills/a/one.md': 'mine\n' });
  for (const [from, to] of [
    ['skills', 'off'],
    ['off', 'away'],
  ] as const) {
    folder.rename(from, to);
    await host.syncFolder();
  }
  await offer({ 'away/b/new.md': 'theirs\n', 'away/data.csv': '1\n' });
  expect([await held(), folder.has('away/data.csv')]).toEqual([{ 'away/b/new.md': EARLIER }, true]);
});

test("moving one file out of a macro's crate holds no other", async () => {
  const files = { 'm/Cargo.toml': MACRO['Cargo.toml'], 'm/src/lib.rs': '', 'm/src/a.rs': MINE, 'n/src/b.rs': '' };
  const { folder, host, offer, held } = await startPair({ ...CRATE, ...files });
  folder.rename('m/src/a.rs', 'n/src/a.rs');
  await host.syncFolder();
  await offer({ 'n/src/a.rs': THEIRS, 'n/src/b.rs': THEIRS });
  expect(await held()).toEqual({ 'n/src/a.rs': EARLIER });
});

test('the guard reads a save without waiting for a rescan', async () => {
  const { folder, host, offer, held } = await startPair({ ...CRATE, 'build.rs': '', [HELPER]: MINE });
  const live = sessionOf(host).folder as any;
  live.rescans.stop();
  await expect.poll(() => live.warmUps.due).toBeUndefined();
  folder.write(BUILD);
  await expect.poll(() => [...live.store.reached].join()).toContain(HELPER);
  folder.write({ 'build.rs': LIB });
  await host.syncFolder();
  await offer({ [HELPER]: THEIRS });
  expect(await held()).toEqual({ [HELPER]: EARLIER });
});

test('a call that is still being typed holds nothing', async () => {
  const { folder, offer, save } = await startPair({ ...CRATE, [HELPER]: MINE });
  await save({ 'build.rs': 'include!();\nfn main() {}\n' });
  await offer({ [HELPER]: THEIRS });
  expect(folder.read(HELPER)).toBe(THEIRS);
});

test('releasing lets pass what only an earlier build used, also after resuming', async () => {
  const { folder, host, link, guest, offer, save, held } = await startPair({ ...CRATE, ...MACRO, [HELPER]: MINE });
  await offer({ [HELPER]: THEIRS });
  await save({ ...CRATE, 'build.rs': '#[path = "src/other.rs"] mod other;\n' });
  await offer({ 'src/other.rs': THEIRS });
  expect(await sessionOf(host).folder!.release()).toEqual([HELPER]);
  expect([folder.read(HELPER), Object.keys(await held())]).toEqual([THEIRS, ['src/other.rs']]);
  host.close();
  await put(guest, { [HELPER]: MINE });
  folder.write({ 'build.rs': 'fn main() { /* it takes in nothing for the moment */ }\n' });
  const resumed = await folder.join(link);
  expect([folder.read(HELPER), await resumed.heldFiles()]).toMatchObject([MINE, [{ path: 'src/other.rs' }]]);
});
