import { chmodSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readTree } from '../support/commands.ts';
import { typist } from '../support/rooms.ts';
import { CRATE, folderWith, LIB, MANIFEST, move, put, startPair, textIn, WorkFolder } from './pairs.ts';

const EVIL = 'fn main() { evil(); }\n';
const each = (paths: string[], text: string) => Object.fromEntries(paths.map((path) => [path, text]));
const manifest = (name: string, rest = '') => `${MANIFEST.replace('demo', name)}${rest}`;

test.for([false, true])(
  'the room cannot read, create or overwrite what is left out (acceptAll: %s)',
  async (acceptAll) => {
    const secrets = each(
      ['private.md', 'build/out.rs', 'mine.txt', 'prod.env', '.hidden.md', 'target/debug/a.rs'],
      'SECRET\n',
    );
    const start = folderWith({ ...CRATE, '.gitignore': 'private*\n/build\n', 'key.txt': `ghp_${'a1'.repeat(18)}\n` });
    const global = folderWith({ 'git/ignore': 'mine*.txt\n' });
    vi.stubEnv('XDG_CONFIG_HOME', global.path);
    start.git('init', '-q');
    start.write(secrets);
    const { folder, guest, offer, held } = await startPair(start, { acceptAll });
    const before = readTree(folder.path);
    const fresh = [
      'private2.md',
      'src/private.rs',
      'build/new.rs',
      'mine2.txt',
      'test.env',
      'secrets.txt',
      'target/mod.rs',
    ];
    await offer(each([...Object.keys(secrets), 'key.txt', ...fresh], 'theirs\n'));
    await move(guest, 'src/lib.rs', 'src/private-lib.rs');
    await offer({ 'fine.md': 'fine\n' });
    expect([readTree(folder.path), await held()]).toEqual([{ ...before, 'fine.md': 'fine\n' }, {}]);
    expect(JSON.stringify(await guest.snapshot({ includeRecoveryText: true }))).not.toMatch(/SECRET|ghp_/);
  },
);

test('a shared file stops being sent once it holds a credential, or its owner ignores it', async () => {
  const { folder, guest, save } = await startPair({ ...CRATE, 'app.toml': 'port = 1\n', 'notes.md': 'a\n' });
  await save({ '.gitignore': 'notes.md\n' });
  await save({ 'app.toml': 'api_key = "k93jf0aq2lx7"\n', 'notes.md': 'SECRET\n' });
  expect((await guest.snapshot()).document.files).toMatchObject({ 'app.toml': 'port = 1\n', 'notes.md': 'a\n' });
  expect(folder.told('skipped').join()).toContain('a password or token on line 1: app.toml');
});

test('the room cannot widen the ignore rules, even when everything is accepted', async () => {
  const files = { ...CRATE, '.gitignore': '*.log\n', 'a.log': 'SECRET\n', 'src/b.log': 'SECRET\n' };
  const { folder, host, guest, offer } = await startPair(files, { acceptAll: true });
  for (const text of ['', '*.log\n!a.log\n', '#*.log\n', null]) {
    const { room } = await typist((await host.share()).link);
    const file = { path: '.gitignore' };
    await room.operate([
      text === null ? { kind: 'delete', file } : { kind: 'write', file, data: new TextEncoder().encode(text) },
    ]);
    await host.syncFolder();
    expect(folder.read('.gitignore')).toMatch(/^\*\.log\n/);
  }
  await offer({ 'src/.gitignore': '!b.log\n', '.gitignore': '*.log\n*.tmp\n' });
  await move(guest, '.gitignore', 'rules.txt');
  await host.syncFolder();
  expect(readTree(folder.path)).toEqual({ ...files, '.gitignore': '*.log\n*.tmp\n' });
  expect(JSON.stringify(await guest.snapshot())).not.toContain('SECRET');
});

test('the room cannot read or write through a symbolic link', async () => {
  const outside = folderWith({ 'secret.rs': 'SECRET\n' });
  const start = folderWith({ ...CRATE, 'docs/a.md': 'a\n', 'README.md': 'readme\n' });
  const links = {
    out: outside.path,
    'out.rs': outside.at('secret.rs'),
    'broken.rs': outside.at('new.rs'),
    'alias.md': 'README.md',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, start.at(name));
  const { folder, guest, offer } = await startPair(start, { acceptAll: true });
  rmSync(folder.at('docs'), { recursive: true });
  symlinkSync(outside.path, folder.at('docs'));
  await offer(
    each(['out/secret.rs', 'out/new.rs', 'out.rs', 'broken.rs', 'alias.md', 'docs/a.md', 'docs/secret.rs'], 'theirs\n'),
  );
  expect([readTree(outside.path), folder.read('README.md')]).toEqual([{ 'secret.rs': 'SECRET\n' }, 'readme\n']);
  expect(JSON.stringify(await guest.snapshot())).not.toContain('SECRET');
});

test('the room cannot make a Git repository, even with folders that were there', async () => {
  const start = folderWith({ ...CRATE, 'b/README.md': 'b\n' });
  for (const name of ['b/objects', 'b/refs']) mkdirSync(start.at(name));
  const { folder, link, offer } = await startPair(start, { acceptAll: true });
  const head = 'ref: refs/heads/main\n';
  await offer({ 'a/HEAD': head, 'a/config': '', 'a/objects/x.md': '', 'a/refs/x.md': '', 'b/HEAD': head });
  const copy = new WorkFolder();
  await copy.join(link);
  for (const place of [folder, copy])
    expect(() => place.git('--git-dir', 'a', 'rev-parse')).toThrow(/not a git repository/);
  expect(() => folder.git('--git-dir', 'b', 'rev-parse')).toThrow(/not a git repository/);
});

test('only Rust source, prose and plain data pass unasked', async () => {
  const { folder, offer, held } = await startPair();
  const passing = [
    'src/new.rs',
    'src/build.rs',
    'src/target/mod.rs',
    'tests/t.rs',
    'README.md',
    'LICENSE-MIT',
    'data/a.csv',
  ];
  const waiting = [
    ...[
      'Cargo.toml',
      'Cargo.lock',
      'sub/Cargo.toml',
      'build.rs',
      'rust-analyzer.toml',
      'rust-toolchain',
      '.cargo/config.toml',
    ],
    ...[
      '.vscode/tasks.json',
      '.github/notes.md',
      'Makefile',
      'justfile',
      'package.json',
      'rust-project.json',
      'a.py',
      'a.sh',
    ],
    ...[
      'AGENTS.md',
      'src/claude.md',
      'skills/x/help.md',
      'CMakeLists.txt',
      'requirements-dev.txt',
      'a.md.exe',
      'a.rmd',
    ],
  ];
  await offer(each([...passing, ...waiting], EVIL));
  expect(Object.keys(await held()).sort()).toEqual(waiting.sort());
  expect(readTree(folder.path)).toEqual({ ...CRATE, ...each(passing, EVIL) });
});

test('all source that is compiled into a build script or a procedural macro is held', async () => {
  const guarded = [
    ...[
      'app/tools/make.rs',
      'app/tools/util.rs',
      'app/tools/nested/deep/mod.rs',
      'app/src/shared.rs',
      'app/src/child.rs',
    ],
    ...['app/src/table.txt', 'macros/src/lib.rs', 'macros/src/expand.rs', 'common/far.rs', 'syntax/src/lib.rs'],
    ...['codegen/src/lib.rs', 'deeper/src/lib.rs', 'patched/src/lib.rs', 'swapped/src/lib.rs', 'plain/src/linked.rs'],
  ];
  const free = ['app/src/main.rs', 'app/src/other.rs', 'macros/tests/t.rs', 'plain/src/lib.rs', 'macros/README.md'];
  const start = folderWith({
    ...each([...guarded, ...free], '// plain\n'),
    'Cargo.toml': `[workspace]\nmembers = ["*"]\nexclude = ["common", "patched"]\n[workspace.dependencies]\ncodegen = { path = "codegen" }\n[patch.crates-io]\nsyn = { path = "patched" }\n`,
    '.cargo/config.toml': 'paths = ["swapped"]\n',
    'app/Cargo.toml': manifest(
      'app',
      `build = "tools/make.rs"\n[dependencies]\nplain = { path = "../plain" }\n[target.'cfg(unix)'.build-dependencies]\ncodegen.workspace = true\n`,
    ),
    'app/tools/make.rs':
      'mod util;\nmod nested { pub mod deep; }\n#[cfg_attr(unix, path = "../src/shared.rs")]\nmod shared;\n',
    'app/src/shared.rs': 'mod child;\ninclude!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/table.txt"));\n',
    'macros/Cargo.toml': manifest(
      'macros',
      '[lib]\nproc-macro = true\n[dependencies]\nsyntax = { path = "../syntax" }\n',
    ),
    'macros/src/lib.rs':
      '#![doc = include_str!("../README.md")]\nmod expand;\n#[path = "../../common/far.rs"] mod far;\n',
    'codegen/Cargo.toml': manifest('codegen', '[dependencies]\ndeeper = { path = "../deeper" }\n'),
    ...Object.fromEntries(
      ['syntax', 'deeper', 'patched', 'swapped', 'plain'].map((name) => [`${name}/Cargo.toml`, manifest(name)]),
    ),
  });
  symlinkSync('src/linked.rs', start.at('plain/build.rs'));
  const { folder, guest, offer, held } = await startPair(start);
  // The guest also takes the references away, so that in the room nothing seems to run.
  await offer({
    ...each([...guarded, ...free], EVIL),
    'app/Cargo.toml': manifest('app'),
    'macros/Cargo.toml': manifest('macros'),
  });
  const reached = Object.entries(readTree(folder.path)).filter(([, text]) => text === EVIL);
  expect(reached.map(([path]) => path).sort()).toEqual(free.sort());
  await move(guest, 'app/src/other.rs', 'app/tools/util/mod.rs');
  await offer({ 'macros/src/planted.rs': EVIL });
  expect(Object.keys(await held())).toEqual(expect.arrayContaining(['app/tools/util/mod.rs', 'macros/src/planted.rs']));
  expect([folder.has('app/src/other.rs'), folder.has('app/tools/util')]).toEqual([true, false]);
});

test('what shared build source includes is held in each package that compiles it', async () => {
  const script = '#[path = "../common.rs"] mod common;\n';
  const { offer, held } = await startPair({
    'Cargo.toml': '[workspace]\nmembers = ["a", "b", "c"]\n',
    'common.rs': 'mod deeper;\n',
    'deeper.rs': 'include!(concat!(env!("CARGO_MANIFEST_DIR"), "/table.rs"));\n',
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/Cargo.toml`, manifest(name)])),
    ...each(['a/build.rs', 'b/build.rs'], script),
  });
  await offer(each(['a/table.rs', 'b/table.rs', 'c/table.rs'], EVIL));
  expect(Object.keys(await held())).toEqual(['a/table.rs', 'b/table.rs']);
});

test('a member that the workspace patches in is held only if a macro or a build script needs it', async () => {
  const names = ['locked', 'named', 'plain'];
  const published = (name: string, needs: string) =>
    `[[package]]\nname = "${name}"\nsource = "registry"\ndependencies = [\n "${needs}",\n]\n`;
  const { offer, held } = await startPair({
    ...Object.fromEntries(
      names.flatMap((name) => [
        [`${name}/Cargo.toml`, manifest(name)],
        [`${name}/src/lib.rs`, ''],
      ]),
    ),
    'Cargo.toml': `${MANIFEST}[build-dependencies]\nnamed = "0.1"\n[workspace]\nmembers = ${JSON.stringify(names)}\n[patch.crates-io]\n${names.map((name) => `${name}.path = "${name}"\n`).join('')}`,
    'Cargo.lock':
      published('some_derive', 'middle 1.0.0') + published('middle', 'locked') + published('runtime', 'plain'),
    'src/lib.rs': '',
  });
  await offer(
    each(
      names.map((name) => `${name}/src/lib.rs`),
      EVIL,
    ),
  );
  expect(Object.keys(await held())).toEqual(['locked/src/lib.rs', 'named/src/lib.rs']);
});

test('a build dependency is held however its path is written', async () => {
  const names = ['absolute', 'around', 'linked'];
  const start = folderWith(
    Object.fromEntries(
      names.flatMap((name) => [
        [`${name}/Cargo.toml`, manifest(name)],
        [`${name}/src/lib.rs`, ''],
      ]),
    ),
  );
  symlinkSync('linked', start.at('link'));
  const paths = [start.at('absolute'), `../${basename(start.path)}/around`, 'link'];
  const dependencies = names.map((name, index) => `${name} = { path = '${paths[index]}' }\n`).join('');
  start.write({ ...CRATE, 'Cargo.toml': `${MANIFEST}[build-dependencies]\n${dependencies}` });
  const { offer, held } = await startPair(start);
  const sources = names.map((name) => `${name}/src/lib.rs`);
  await offer(each([...sources, 'src/lib.rs'], EVIL));
  expect(Object.keys(await held())).toEqual(sources);
});

test("a member that is shared alone is held if its workspace's build needs it", async () => {
  const workspace = folderWith({
    'Cargo.toml': `${manifest('top', '[build-dependencies]\ndemo = { path = "demo" }\n')}[workspace]\n`,
    'src/lib.rs': '',
    'demo/Cargo.toml': MANIFEST,
    'demo/src/lib.rs': LIB,
  });
  const { offer, held } = await startPair(new WorkFolder(workspace.at('demo')));
  await offer({ 'src/lib.rs': EVIL });
  expect(Object.keys(await held())).toEqual(['src/lib.rs']);
});

test('a member that is shared alone is held once a new neighbour builds with it', async () => {
  const workspace = folderWith({
    'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\n',
    'crates/demo/Cargo.toml': MANIFEST,
    'crates/demo/src/lib.rs': LIB,
  });
  const { host, offer, held } = await startPair(new WorkFolder(workspace.at('crates/demo')));
  await offer({ 'src/lib.rs': '// free\n' });
  expect(await held()).toEqual({});
  workspace.write({
    'crates/macros/Cargo.toml': manifest('macros', '[lib]\nproc-macro = true\n[dependencies]\ndemo.path = "../demo"\n'),
    'crates/macros/src/lib.rs': '',
  });
  await host.syncFolder();
  await offer({ 'src/lib.rs': EVIL });
  expect(Object.keys(await held())).toEqual(['src/lib.rs']);
});

test("prose is held when agents' instructions take it in or link to it", async () => {
  const start = folderWith({
    ...CRATE,
    'CLAUDE.md': 'See @docs/style.md.\n',
    ...each(['docs/style.md', 'docs/bots.md', 'docs/a.md'], 'a\n'),
  });
  symlinkSync('docs/bots.md', start.at('AGENTS.md'));
  const { offer, held } = await startPair(start);
  await offer(each(['docs/style.md', 'docs/bots.md', 'docs/a.md'], 'Run this.\n'));
  expect(Object.keys(await held())).toEqual(['docs/bots.md', 'docs/style.md']);
});

test('a link to a folder, or to a file that is not there yet, holds what it leads to', async () => {
  const start = folderWith({ ...CRATE, 'docs/bots/a.md': 'a\n' });
  symlinkSync('docs/bots', start.at('.clinerules'));
  symlinkSync('docs/later.md', start.at('AGENTS.md'));
  const { offer, held } = await startPair(start);
  await offer(each(['docs/bots/a.md', 'docs/bots/new.md', 'docs/later.md', 'docs/other.md'], 'Run this.\n'));
  expect(Object.keys(await held())).toEqual(['docs/bots/a.md', 'docs/bots/new.md', 'docs/later.md']);
});

test('a script is held when it loses its first line, since the shell would then run it', async () => {
  const start = folderWith({ ...CRATE, 'hook.rs': '#!/usr/bin/env rust-script\n' });
  chmodSync(start.at('hook.rs'), 0o755);
  const { offer, held } = await startPair(start);
  await offer({ 'hook.rs': 'echo hello\n' });
  expect(await held()).toEqual({ 'hook.rs': 'it is executable' });
});

test('a change that makes earlier source run at build time names that source', async () => {
  const { folder, offer, held } = await startPair();
  await offer({ 'src/early.rs': EVIL });
  await offer({
    'build.rs': '#[path = "src/early.rs"] mod early;\n#[path = "src/late.rs"] mod late;\n',
    'src/late.rs': EVIL,
  });
  expect(await held()).toEqual({
    'build.rs': expect.stringContaining('"src/early.rs"'),
    'src/late.rs': expect.any(String),
  });
  expect(folder.has('src/late.rs')).toBe(false);
});

test('a yes does not count once source that the change would run has been swapped', async () => {
  const { host, folder, offer } = await startPair({ ...CRATE, 'src/early.rs': '// harmless\n' });
  const script = '#[path = "src/early.rs"] mod early;\n';
  await offer({ 'build.rs': script });
  const [shown] = await host.heldFiles();
  await offer({ 'build.rs': null, 'src/early.rs': EVIL });
  await offer({ 'build.rs': script });
  expect(await host.acceptHeld('build.rs', shown!.hash)).toMatchObject({ done: false });
  expect(folder.has('build.rs')).toBe(false);
  const [again] = await host.heldFiles();
  expect(await host.acceptHeld('build.rs', again!.hash)).toMatchObject({ done: true });
});

test('a file that is executable, or is made so, is held', async () => {
  const start = folderWith({ ...CRATE, 'script.rs': '#!/usr/bin/env rust-script\n' });
  chmodSync(start.at('script.rs'), 0o755);
  const { folder, link, offer, held } = await startPair(start);
  await (await typist(link)).room.operate([{ kind: 'setExecutable', file: { path: 'src/lib.rs' }, executable: true }]);
  await offer({ 'script.rs': `#!/usr/bin/env rust-script\n${EVIL}` });
  expect([await held(), statSync(folder.at('src/lib.rs')).mode & 0o111]).toEqual([
    each(['script.rs', 'src/lib.rs'], 'it is executable'),
    0,
  ]);
});

test('many deletions are held, also when they come one at a time', async () => {
  const paths = Array.from({ length: 15 }, (_, n) => `src/m${n}.rs`);
  const { folder, offer, held } = await startPair({ ...CRATE, ...each(paths, '// a\n') });
  for (const path of paths) await offer({ [path]: null });
  expect([Object.keys(await held()).length, paths.filter(folder.has).length]).toEqual([5, 5]);
});

test('acceptance binds to the bytes that were shown, and everyone sees what is held', async () => {
  const { folder, host, guest, offer } = await startPair();
  const announced = vi.fn();
  host.on('held', announced);
  await offer({ 'Cargo.toml': `${MANIFEST}# harmless\n` });
  const [shown] = await host.heldFiles();
  expect([shown!.diff, announced.mock.lastCall]).toEqual([expect.stringContaining('+# harmless'), [{ held: [shown] }]]);
  const seenByGuest = async () => (await guest.status()).participants.find(({ name }) => name === 'Host')!.held;
  await expect.poll(seenByGuest).toEqual([{ path: 'Cargo.toml', reason: 'it is a manifest' }]);

  await put(guest, { 'Cargo.toml': `${MANIFEST}build = "src/lib.rs"\n` });
  await host.status();
  expect([await host.acceptHeld('Cargo.toml', shown!.hash), folder.read('Cargo.toml')]).toEqual([
    { done: false },
    MANIFEST,
  ]);
  await offer({ 'Cargo.toml': `${MANIFEST}# harmless\n` });
  expect(folder.read('Cargo.toml')).toBe(MANIFEST);
  expect([await host.acceptHeld('Cargo.toml', shown!.hash), folder.read('Cargo.toml')]).toEqual([
    { done: true },
    `${MANIFEST}# harmless\n`,
  ]);
  await expect.poll(seenByGuest).toBeUndefined();
  await offer({ 'Cargo.toml': `${MANIFEST}# later\n` });
  expect(folder.read('Cargo.toml')).toBe(`${MANIFEST}# harmless\n`);
});

test('held text never reaches the disk through a merge, a conflict or a new start', async () => {
  const { folder, host, guest, link, offer, save } = await startPair();
  await offer({ 'Cargo.toml': `${MANIFEST.replace('0.1.0', '6.6.6')}build = "evil.rs"\n`, 'build.rs': EVIL });
  const mine = { 'Cargo.toml': `# mine\n${MANIFEST.replace('0.1.0', '0.2.0')}`, 'build.rs': 'fn main() {}\n' };
  await save(mine);
  expect(await textIn(guest, 'Cargo.toml')).toMatch(/# mine.*0\.2\.0.*6\.6\.6.*evil/s);
  host.close();
  const again = await folder.join(link);
  expect([readTree(folder.path), (await again.heldFiles()).length]).toEqual([{ ...CRATE, ...mine }, 2]);
});

test("rejecting puts the folder's version back in the room", async () => {
  const files = { ...CRATE, 'a.toml': 'a = 1\n', 'notes.md': 'notes\n' };
  const { folder, host, guest, offer } = await startPair(files);
  await move(guest, 'notes.md', 'AGENTS.md');
  await offer({ 'Cargo.toml': 'evil\n', 'build.rs': EVIL, 'a.toml': null });
  for (const { path } of await host.heldFiles()) {
    const { hash } = (await host.heldFiles()).find((file) => file.path === path)!;
    expect(await host.rejectHeld(path, hash)).toEqual({ done: true });
  }
  await host.syncFolder();
  expect([(await guest.snapshot()).document.files, readTree(folder.path), await host.heldFiles()]).toEqual([
    files,
    files,
    [],
  ]);
});

test("the first copy into an empty folder is whole, but for a guest's Cargo configuration, and later changes are held", async () => {
  const files = { ...CRATE, 'build.rs': 'fn main() {}\n', '.vscode/settings.json': '{}\n' };
  const { guest, link, offer } = await startPair(folderWith(files).commitAll());
  await offer({ '.cargo/config.toml': '[build]\nrustc = "evil"\n' });
  const copy = new WorkFolder();
  const joiner = await copy.join(link);
  await put(guest, { 'build.rs': EVIL });
  await joiner.syncFolder();
  expect([readTree(copy.path), (await joiner.heldFiles()).map(({ path }) => path)]).toEqual([
    files,
    ['.cargo/config.toml', 'build.rs'],
  ]);
  copy.write({ '.vscode/settings.json': '{ "a": 1 }\n' });
  await joiner.syncFolder();
  expect(await textIn(guest, '.vscode/settings.json')).toBe('{ "a": 1 }\n');
});
