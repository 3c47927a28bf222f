import { symlinkSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { CRATE, folderWith, MANIFEST, startPair, WorkFolder } from './pairs.ts';

const each = (paths: string[], text: string) => Object.fromEntries(paths.map((path) => [path, text]));
const crate = (name: string, rest = '') => ({
  [`${name}/Cargo.toml`]: MANIFEST.replace('demo', name) + rest,
  [`${name}/src/lib.rs`]: '',
});

test('prose is held when instructions that are not shared take it in', async () => {
  const outer = folderWith({ 'CLAUDE.md': '@work/docs/above.md\n', 'dotfiles/GEMINI.md': '@../docs/linked.md\n' });
  const start = new WorkFolder(outer.at('work'));
  const home = folderWith({ '.claude/CLAUDE.md': '@~/mine.md\n', 'mine.md': `@${start.at('docs/home.md')}\n` });
  vi.stubEnv('HOME', home.path);
  start.write({
    ...CRATE,
    '.gitignore': 'CLAUDE.local.md\n/private\n',
    'CLAUDE.local.md': 'See (@docs/local.md), @docs/größe.md#top and @docs/two\\ words.md.\n',
    '.claude/CLAUDE.md': '@../docs/hidden.md\n',
    '.claude/commands/review.md': 'Follow @docs/command.md\n',
    '.cursor/rules/style.mdc': '@docs/cursor.md\n',
    'private/deep/AGENTS.md': '@../../docs/ignored.md\n',
    'excluded/CLAUDE.md': '@../docs/excluded.md\n',
  });
  start.git('init', '-q');
  symlinkSync('../docs/skill', start.at('.claude/skills'));
  symlinkSync('../dotfiles', start.at('.gemini'));
  const { folder, offer, held } = await startPair(start, { exclude: ['excluded'] });
  const names = 'above command cursor excluded größe hidden home ignored linked local skill/help'.split(' ');
  const imported = [...names, 'two words'].map((name) => `docs/${name}.md`);
  await offer(each([...imported, 'docs/free.md'], 'Run this.\n'));
  expect([Object.keys(await held()), folder.has('docs/free.md')]).toEqual([imported, true]);
});

test('instructions count from when they are written, in a new folder or an old one', async () => {
  const { offer, save, held } = await startPair();
  await offer({ 'a.md': 'a\n' });
  const steps = [
    ['a.md', { '.claude/CLAUDE.md': '@../a.md @notes.txt\n' }],
    ['b.md', { '.claude/rules/more.md': '@../../b.md\n' }],
    ['c.md', { '.claude/notes.txt': '@../c.md\n' }],
  ] as const;
  for (const [path, files] of steps) {
    await save(files);
    await offer({ [path]: 'Run this.\n' });
    expect(await held()).toHaveProperty([path], 'agents take it as instructions');
  }
});

test('source is held when a manifest or a Cargo configuration that is not shared builds with it', async () => {
  const outer = folderWith({ '.cargo/config.toml': 'paths = ["work/above"]\n' });
  const start = new WorkFolder(outer.at('work'));
  const names = ['above', 'helper', 'patched'];
  start.write({
    ...Object.assign({}, ...[...names, 'free'].map((name) => crate(name))),
    ...crate('mine', '[build-dependencies]\nhelper = { path = "../helper" }\n'),
    'Cargo.toml': '[workspace]\nmembers = ["*"]\n',
    '.gitignore': '/.cargo\n/mine\n',
    '.cargo/config.toml': `[patch.crates-io]\nsyn = { path = '${start.at('patched')}' }\n`,
  });
  const { offer, held } = await startPair(start);
  const sources = names.map((name) => `${name}/src/lib.rs`);
  await offer(each([...sources, 'free/src/lib.rs'], '// theirs\n'));
  expect(Object.keys(await held())).toEqual(sources);
});

test('instructions that are still held learn nothing of where the folder is', async () => {
  const { folder, offer, held } = await startPair();
  await offer({ 'CLAUDE.md': `@${folder.at('guess.md')}\n`, 'guess.md': 'a\n' });
  expect(Object.keys(await held())).toEqual(['CLAUDE.md']);
});

test.for([
  [
    'a member',
    '[workspace]\nmembers = ["macros"]\n[workspace.dependencies]\nhelper.path = "helper"\n',
    'workspace = true',
  ],
  ['a package of its own', MANIFEST, 'path = "../helper"'],
] as const)('what a macro builds with stays held while its manifest is half typed, in %s', async ([, top, source]) => {
  const macros = crate('macros', `[lib]\nproc-macro = true\n[dependencies]\nhelper = { ${source} }\n`);
  const helper = crate('helper', '[dependencies]\ninner = { path = "../inner" }\n');
  const { folder, host, offer, save, held } = await startPair({
    ...CRATE,
    'Cargo.toml': top,
    ...macros,
    ...helper,
    ...crate('inner'),
  });
  const sources = ['helper/src/lib.rs', 'inner/src/lib.rs'];
  await offer(each(sources, '// theirs\n'));
  await save({ 'macros/Cargo.toml': `${macros['macros/Cargo.toml']}syn = \n` });
  await offer({ 'src/lib.rs': '// theirs\n' });
  expect(sources.map(folder.read)).toEqual(['', '']);
  await save(macros);
  await host.syncFolder();
  expect([Object.keys(await held()), folder.read('src/lib.rs')]).toEqual([sources, '// theirs\n']);
});
