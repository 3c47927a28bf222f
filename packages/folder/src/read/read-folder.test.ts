import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FolderReader } from '@crabrix/project/folder';
import { DEFAULT_LIMITS } from '@crabrix/protocol';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeTree } from '../../../../test/support/commands.ts';
import { scratchFolder } from '../../../../test/support/processes.ts';
import { entriesOf } from './entries.ts';
import { readFolder } from './read-folder.ts';

const limits = { ...DEFAULT_LIMITS, maxFiles: 16, maxFileBytes: 65_536, maxProjectBytes: 131_072 };

const MAIN = 'fn main() {}\n';
const tree = (files) => writeTree(scratchFolder(), files);
const numbered = (count, name) => Object.fromEntries(Array.from({ length: count }, (_, n) => [name(n), '']));

async function read(folder, options = {}) {
  const { files, skipped, ...rest } = await readFolder(folder, { limits, ...options });
  const reasons = Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]));
  const texts = Object.fromEntries(Object.entries(files).map(([path, { data }]) => [path, String(data)]));
  return { ...rest, files: texts, paths: Object.keys(files), reasons };
}

test('ignore files leave out what Git leaves out', async () => {
  const paths = ['a.rs', 'b.txt', 'gen/a.rs', 'src/a.rs', 'src/b.txt', 'src/gen/a.rs', 'src/gen/b.txt', 'src/[x]/a.rs'];
  const patterns = ['*.txt', 'gen', 'gen/', '/gen', 'a.rs', '/a.rs', 'gen/*', '**/gen/b.txt', '*', '*/', 'A.RS'];
  const rule = fc.tuple(fc.constantFrom('', '!'), fc.constantFrom(...patterns)).map((parts) => parts.join(''));
  const rules = fc.array(rule, { maxLength: 4 }).map((lines) => lines.join('\r\n'));
  const folder = tree(Object.fromEntries(paths.map((path) => [path, ''])));
  const git = (...args) => execFileSync('git', args, { cwd: folder, encoding: 'utf8' });
  git('init', '-q');
  const agrees = async (top, middle, bottom) => {
    writeTree(folder, { '.gitignore': top, 'src/.gitignore': middle, 'src/gen/.gitignore': bottom });
    const expected = git('ls-files', '--others', '--exclude-per-directory=.gitignore').split('\n').filter(Boolean);
    // With no repository to ask, as in the page.
    const { files } = await new FolderReader(entriesOf(folder), { ignoreCase: false }).walk('', 100);
    expect(files.map(({ path }) => path).sort()).toEqual(expected.sort());
  };
  await fc.assert(fc.asyncProperty(rules, rules, rules, agrees), { seed: 1, numRuns: 80 });
});

test("a workspace's member takes the repository's ignore rules and the workspace's edition", async () => {
  const repository = tree({
    '.git/info/exclude': 'notes.md\n',
    '.gitignore': '\uFEFF*.secret\n/crates\n',
    'Cargo.toml': '[workspace.package]\nedition = "2024"\n',
    'crates/app/Cargo.toml': '[package]\nname = "app"\nedition.workspace = true\n',
    'crates/app/src/main.rs': MAIN,
    'crates/app/src/db.secret': 'hunter2',
    'crates/app/notes.md': 'private',
  });
  expect(await read(join(repository, 'crates/app'))).toMatchObject({
    edition: '2024',
    paths: ['Cargo.toml', 'src/main.rs'],
    reasons: { 'src/db.secret': '../../.gitignore matches it', 'notes.md': '../../.git/info/exclude matches it' },
  });
});

test('a repository that ignores everything does not empty a project inside it', async () => {
  const home = tree({ '.git/HEAD': '', '.gitignore': '*\n', 'code/main.rs': MAIN });
  expect((await read(join(home, 'code'))).paths).toEqual(['main.rs']);
});

const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd, stdio: 'pipe' });

test("in a linked work tree, Git's global and shared ignore files count, and tracked files are shared", async () => {
  vi.stubEnv('XDG_CONFIG_HOME', tree({ 'git/ignore': 'global.txt\n' }));
  onTestFinished(() => void vi.unstubAllEnvs());
  const main = tree({
    'main.rs': MAIN,
    '.gitignore': 'gen/\n',
    'gen/kept.rs': '',
    '.vscode/a.json': '',
    'prod.env': '',
  });
  const linked = join(scratchFolder(), 'linked');
  for (const args of [['init'], ['add', '-f', '.'], ['commit', '-m', 'First'], ['worktree', 'add', linked]])
    gitIn(main)(...args);
  writeTree(main, { '.git/info/exclude': 'shared.txt\n' });
  writeTree(linked, { 'global.txt': '', 'shared.txt': '', 'gen/new.rs': '', '.vscode/b.json': '', 'new.rs': '' });
  const { paths, reasons } = await read(linked);
  expect(paths).toEqual(['.gitignore', '.vscode/a.json', 'gen/kept.rs', 'main.rs', 'new.rs']);
  expect(reasons).toEqual({
    '.git': 'it holds version history',
    '.vscode/b.json': 'it is hidden, and Git does not track it',
    'gen/new.rs': '.gitignore matches it',
    'global.txt': expect.stringMatching(/git\/ignore matches it/),
    'prod.env': 'files of that name hold credentials',
    'shared.txt': expect.stringMatching(/info\/exclude matches it/),
  });
});

test('a repository inside the folder is asked about its own files', async () => {
  const folder = tree({ 'main.rs': MAIN, 'inner/a.rs': '', 'inner/local.txt': '' });
  gitIn(join(folder, 'inner'))('init');
  writeTree(folder, { 'inner/.git/info/exclude': 'local.txt\n' });
  expect((await read(folder)).paths).toEqual(['inner/a.rs', 'main.rs']);
});

test("Git runs no command that the folder's configuration names", async () => {
  const folder = tree({ 'main.rs': MAIN });
  const ran = join(scratchFolder(), 'ran');
  const script = join(tree({ script: `#!/bin/sh\ntouch '${ran}'\n` }), 'script');
  chmodSync(script, 0o755);
  const git = gitIn(folder);
  for (const args of [['init'], ['add', '.']]) git(...args);
  for (const key of ['core.fsmonitor', 'core.pager', 'pager.ls-files', 'filter.x.clean']) git('config', key, script);
  writeTree(folder, { '.gitattributes': '* filter=x\n', 'main.rs': `${MAIN}\n`, 'new.rs': '' });
  expect([(await read(folder)).paths.length, existsSync(ran)]).toEqual([3, false]);
  git('ls-files');
  expect(existsSync(ran)).toBe(true);
});

test('an ignore file in UTF-16 is an error, so that what it names does not leak', async () => {
  const folder = tree({ 'main.rs': MAIN, '.gitignore': Buffer.from('\uFEFFsecret.txt', 'utf16le'), 'secret.txt': '' });
  await expect(read(folder)).rejects.toThrow('".gitignore" is not UTF-8');
});

test('an ignore file with bare CR line ends is honoured', async () => {
  const folder = tree({ 'main.rs': MAIN, '.gitignore': '# private\rsecret.txt\r', 'secret.txt': '' });
  expect((await read(folder)).paths).toEqual(['.gitignore', 'main.rs']);
});

test('an ignore rule matches an accented name in either Unicode form', async () => {
  const folder = tree({ 'main.rs': MAIN, '.gitignore': 'privé.txt', ['privé.txt'.normalize('NFD')]: '' });
  expect((await read(folder)).paths).toEqual(['.gitignore', 'main.rs']);
});

test('--exclude outranks an ignore file that lets a file in', async () => {
  const folder = tree({ 'main.rs': MAIN, '.gitignore': '!a.md', 'a.md': '', 'tests/t.rs': '' });
  expect((await read(folder, { exclude: ['*.md', './tests', '.*'] })).paths).toEqual(['main.rs']);
});

test('--source-only leaves out, and lists, all but Rust files and manifests', async () => {
  const folder = tree({ 'Cargo.toml': '', 'src/main.rs': MAIN, 'README.md': 'x'.repeat(200_000) });
  expect(await read(folder, { sourceOnly: true })).toMatchObject({
    paths: ['Cargo.toml', 'src/main.rs'],
    reasons: { 'README.md': 'it is not source' },
  });
});

test('a symbolic link brings in nothing that would not be shared anyway', async () => {
  const outside = tree({ 'secret.rs': 'const KEY: u8 = 1;' });
  const folder = tree({ 'main.rs': MAIN, '.env': 'KEY=1', '.gitignore': 'hidden.txt', 'hidden.txt': 'KEY' });
  const links = {
    'alias.rs': 'main.rs',
    'out.rs': join(outside, 'secret.rs'),
    'through.rs': 'outer/secret.rs',
    outer: outside,
    'env.txt': '.env',
    'shown.txt': 'hidden.txt',
    loop: '.',
    'broken.rs': 'gone.rs',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  const { files, reasons, warnings } = await read(folder);
  expect(warnings).toEqual([expect.stringMatching(/copies.*"alias.rs"\.$/)]);
  expect(files).toEqual({ '.gitignore': 'hidden.txt', 'alias.rs': MAIN, 'main.rs': MAIN });
  for (const name of ['out.rs', 'through.rs', 'outer']) expect(reasons[name]).toContain('out of the folder');
  for (const name of ['env.txt', 'shown.txt', 'loop']) expect(reasons[name]).toContain('not shared');
  expect(reasons['broken.rs']).toContain('broken');
});

test('a credential stays out under the name of a copy or of a link', async () => {
  const setting = 'token = "q7Rk29ZtLm4v"\n';
  const endings = ['.bak', 'bak', '-bak2', '.1', '.local', '.orig.20270104'].flatMap((end) => [
    `local.toml${end}`,
    `prod.env${end}`,
  ]);
  const marked = [' copy', ' copy 2', ' (copy)', ' - Copy', ' (1)'].map((mark) => `Secrets${mark}.toml`);
  const copies = Object.fromEntries(
    [...endings, ...marked].map((name) => [name, name.startsWith('local') ? setting : 'a = 1\n']),
  );
  const folder = tree({ 'main.rs': MAIN, 'main.rs.orig': MAIN, 'local.toml': setting, ...copies });
  for (const name of ['notes.md', 'notes.rs']) symlinkSync('local.toml', join(folder, name));
  expect((await read(folder)).paths).toEqual(['main.rs', 'main.rs.orig']);
});

test('a hidden file whose whole name could mark a copy is searched for settings too', async () => {
  const folder = tree({ 'main.rs': MAIN, '.local': 'token = "q7Rk29ZtLm4v"\n' });
  for (const args of [['init'], ['add', '.']]) gitIn(folder)(...args);
  expect((await read(folder)).reasons['.local']).toBe('it holds a password or token on line 1');
});

test('a named pipe, even one called .gitignore, is skipped and never opened', async () => {
  const folder = tree({ 'main.rs': MAIN });
  execFileSync('mkfifo', ['pipe.rs', '.gitignore'], { cwd: folder });
  expect(await read(folder)).toMatchObject({
    paths: ['main.rs'],
    reasons: { 'pipe.rs': expect.stringMatching(/pipe/) },
  });
});

test('the program that rustc leaves beside its source is skipped', async () => {
  const folder = tree({ 'main.rs': MAIN, main: '\x7fELF\0', 'table.bin': '\0' });
  expect((await read(folder)).reasons).toEqual({ main: 'it is a compiled program' });
});

test('a file whose name is not UTF-8 is skipped and named', async () => {
  const folder = tree({ 'main.rs': MAIN });
  writeFileSync(Buffer.from(`${folder}/caf\xe9.rs`, 'latin1'), '');
  expect((await read(folder)).reasons).toEqual({ 'caf\uFFFD.rs': 'its name is not UTF-8' });
});

test('a huge folder is refused, and costs nothing once it is left out', async () => {
  const folder = tree({ 'main.rs': MAIN, ...numbered(21, (n) => `data/${n}.txt`) });
  const limits = { ...DEFAULT_LIMITS, maxFiles: 10 };
  await expect(read(folder, { limits })).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringMatching(/data/),
  });
  expect((await read(folder, { limits, exclude: ['data'] })).reasons).toEqual({ 'data/': '--exclude matches it' });
});

test.for([
  ['gone', 'no such file'],
  ['main.rs', 'not a directory'],
])('sharing %s says: %s', async ([name, reason]) => {
  await expect(read(join(tree({ 'main.rs': MAIN }), name))).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining(reason),
  });
});
