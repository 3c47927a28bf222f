import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { renderUnicodeCompact } from 'uqr';
import { expect, test } from 'vitest';
import { crabrix, readTree, run, writeTree } from '../support/commands.ts';
import { CLI, freePort, scratchFolder } from '../support/processes.ts';
import { joined, newClient, startRelay, startRoom } from '../support/rooms.ts';

const MAIN = 'fn main() {}\n';
const MANIFEST = '[package]\nname = "café"\nedition = "2024"\n';
const tree = (files) => writeTree(scratchFolder(), files);

test('a Cargo project as people have it becomes a room, with an edit link and a view link', async () => {
  const relay = await startRelay();
  const folder = tree({
    '.env': 'KEY=1',
    '.git/config': '',
    '.gitignore': '*.log\n',
    'Cargo.lock': '',
    'Cargo.toml': `\uFEFF${MANIFEST}`,
    'debug.log': '',
    'logo.png': Buffer.from([0x89, 0]),
    'src/main.rs': MAIN.replace('\n', '\r\n'),
    'src/crème brûlée.rs': '// 😀\n',
    'target/debug/build.rs': '',
  });
  const { status, stdout, stderr } = await crabrix(['share'], { cwd: folder, env: { CRABRIX_RELAY: relay.url } });
  expect(status).toBe(0);
  const [editor, viewer, ...others] = await Promise.all(
    stdout
      .trimEnd()
      .split('\n')
      .map((link) => joined(link)),
  );
  expect([(await editor.status()).mode, (await viewer.status()).mode, others]).toEqual(['edit', 'view', []]);
  expect((await viewer.snapshot()).document).toEqual({
    name: 'café',
    entryFile: 'src/main.rs',
    edition: '2024',
    files: {
      '.gitignore': '*.log\n',
      'Cargo.lock': '',
      'Cargo.toml': MANIFEST,
      'src/main.rs': MAIN,
      'src/crème brûlée.rs': '// 😀\n',
    },
  });
  const skipped = [...stderr.matchAll(/^Skipped (.+?): \S/gm)].map((match) => match[1]);
  expect(skipped).toEqual(['.env', '.git/', 'debug.log', 'target/']);
  expect(stderr).toContain('this machine only');
  expect(stderr).not.toMatch(/#|Creator key/);
});

test('--json gives the links, the lifetime asked for and a creator key that ends the room', async () => {
  const relay = await startRelay();
  const args = ['share', tree({ 'main.rs': MAIN }), '--json', '--minutes', '5', '--name', 'Five', '--relay', relay.url];
  const shared = JSON.parse((await crabrix(args)).stdout);
  expect(shared).toMatchObject({ name: 'Five', files: [{ path: 'main.rs', bytes: 13 }], reach: 'this-machine' });
  expect(Math.ceil((Date.parse(shared.expiresAt) - Date.now()) / 300_000 - 0.1)).toBe(1);
  expect((await (await joined(shared.viewLink)).status()).mode).toBe('view');
  const creator = newClient();
  await creator.connect(shared.link, { creatorKey: shared.creatorKey });
  expect(await creator.endRoom()).toEqual({ ended: true });
});

test('--dry-run lists the files, with control characters escaped, and starts no relay', async () => {
  const env = { CRABRIX_PORT: String(await freePort()), CRABRIX_HOME: join(scratchFolder(), 'home') };
  const result = await crabrix(['share', tree({ 'main.rs': MAIN, '\x1b[2J\nx.rs': '' }), '--dry-run'], { env });
  expect(result).toMatchObject({ status: 0, stdout: 'main.rs\n' });
  expect(result.stderr).toContain('Skipped \\u001b[2J\\u000ax.rs');
  await expect(fetch(`http://127.0.0.1:${env.CRABRIX_PORT}/meta/health`)).rejects.toThrow();
  expect(existsSync(env.CRABRIX_HOME)).toBe(false);
});

test("the limits are the relay's own, whether higher or lower than the defaults", async () => {
  const [roomy, tight] = await Promise.all([30, 19].map((maxFiles) => startRelay({ limits: { maxFiles } })));
  const modules = Object.fromEntries(Array.from({ length: 19 }, (_, n) => [`m${n}.rs`, '']));
  const folder = tree({ 'main.rs': MAIN, ...modules });
  expect((await crabrix(['share', folder, '--relay', roomy.url])).status).toBe(0);
  const refused = await crabrix(['share', folder, '--relay', tight.url]);
  expect(refused).toMatchObject({ status: 2, stdout: '' });
  expect(refused.stderr).toMatch(
    /^LIMIT_EXCEEDED: A room holds 19 files.*"m0.rs".*\nNext: .*--max-files.*--exclude.*\n$/,
  );
  expect((await tight.usage()).rooms).toBe(0);
});

test('save gives back every byte and the executable bit of what was shared, and an edit keeps its line ends', async () => {
  const relay = await startRelay();
  const files = {
    'main.rs': Buffer.from('\uFEFFfn main() {}\r\n'),
    'old.rs': Buffer.from('// caf\xe9\r', 'latin1'),
    'large.bin': Buffer.from(Array.from({ length: 200_000 }, (_, n) => (n * n) % 251)),
    'run.sh': Buffer.from('#!/bin/sh\n'),
  };
  const folder = tree(files);
  chmodSync(join(folder, 'run.sh'), 0o755);
  const { link, revision } = JSON.parse((await crabrix(['share', folder, '--json', '--relay', relay.url])).stdout);
  await (await joined(link)).apply({
    expectedRevision: revision,
    changes: [{ path: 'main.rs', text: `${MAIN}// more\n` }],
  });
  const copy = scratchFolder();
  await crabrix(['save', link, copy]);
  const paths = Object.keys(readTree(copy));
  const saved = Object.fromEntries(paths.map((path) => [path, readFileSync(join(copy, path), 'hex')]));
  const expected = { ...files, 'main.rs': Buffer.from('\uFEFFfn main() {}\r\n// more\r\n') };
  expect(saved).toEqual(
    Object.fromEntries(Object.entries(expected).map(([path, data]) => [path, data.toString('hex')])),
  );
  expect(paths.filter((path) => statSync(join(copy, path)).mode & 0o100)).toEqual(['run.sh']);
});

test("save makes no Git repository, and sets aside a guest's Cargo configuration", async () => {
  const { ada, link, created } = await startRoom();
  const planted = {
    HEAD: 'ref: refs/heads/main\n',
    config: '[core]\nbare = false\nworktree = .\nfsmonitor = false\n',
    'objects/a': '',
    'refs/a': '',
    '.cargo/config.toml': '[build]\nrustc = "evil"\n',
  };
  const changes = Object.entries(planted).map(([path, text]) => ({ path, text }));
  await ada.apply({ expectedRevision: created.revision, changes });
  const folder = scratchFolder();
  const { stderr } = await crabrix(['save', link, folder]);
  expect(stderr).toMatch(/config.toml.from-room.*build.rustc.*\n.*HEAD.from-room/);
  expect(existsSync(join(folder, '.cargo/config.toml'))).toBe(false);
  expect((await run('git', ['rev-parse'], { cwd: folder })).status).toBe(128);
  expect((await run('git', ['rev-parse'], { cwd: tree(planted) })).status).toBe(0);
});

test('a terminal gets a QR code of the chosen link, but only when the link can travel', async () => {
  const terminal = 'data:text/javascript,process.stdout.isTTY=process.stderr.isTTY=true';
  const shown = async (publicUrl, ...flags) => {
    const port = await freePort();
    await startRelay({ port, publicUrl });
    const args = ['share', tree({ 'main.rs': MAIN }), '--relay', `http://127.0.0.1:${port}`, ...flags];
    const { stdout, stderr } = await run(process.execPath, ['--import', terminal, CLI, ...args]);
    const rows = (link) => renderUnicodeCompact(link, { border: 2 }).split('\n');
    return stdout.split('\n', 2).map((link) => rows(link).every((row) => stderr.includes(row)));
  };
  expect(await shown('https://relay.test')).toEqual([true, false]);
  expect(await shown('https://relay.test', '--qr', 'view')).toEqual([false, true]);
  expect(await shown(undefined)).toEqual([false, false]);
});

test('save writes the same files from a link given as an argument, on stdin or in the environment', async () => {
  const files = { 'src/main.rs': MAIN, 'src/a b/é.rs': '// 😀', 'empty.txt': '' };
  const { ada, link } = await startRoom({ files });
  const { link: view } = await ada.share('view');
  const [first, second, third] = [join(scratchFolder(), 'new/deep'), scratchFolder(), scratchFolder()];
  await Promise.all([
    crabrix(['save', link, first]),
    crabrix(['save', '-', second], { input: `<${view.slice(0, 60)}\r\n${view.slice(60)}>\r\n` }),
    crabrix(['save', '.'], { cwd: third, env: { CRABRIX_LINK: view } }),
  ]);
  expect([first, second, third].map(readTree)).toEqual([files, files, files]);
});

test('save names the content that a restored room lacks, and writes nothing', async () => {
  const port = await freePort();
  const { relay, ada, link } = await startRoom(
    { files: { 'main.rs': MAIN, 'big.txt': 'x'.repeat(200_000) } },
    { port },
  );
  const restorer = newClient({ prefetch: false });
  await restorer.connect(link);
  ada.close();
  await relay.close();
  const restarted = await startRelay({ port });
  await expect.poll(async () => (await restarted.usage()).rooms).toBe(1);
  const folder = join(scratchFolder(), 'copy');
  const { status, stderr } = await crabrix(['save', link, folder]);
  expect([status, stderr, existsSync(folder)]).toEqual([
    2,
    expect.stringMatching(/^CONTENT_MISSING: .*"big.txt"/m),
    false,
  ]);
});

test('save refuses a folder that has files, and changes nothing in it', async () => {
  const { link } = await startRoom();
  const folder = tree({ 'main.rs': 'mine' });
  const { status, stderr } = await crabrix(['save', link, folder]);
  expect([status, readTree(folder)]).toEqual([2, { 'main.rs': 'mine' }]);
  expect(stderr).toMatch(/^PATH_CONFLICT: .*not empty/);
});

test('save makes no folder for a cut link, a missing link or a link in place of the folder', async () => {
  const { link } = await startRoom();
  const cwd = scratchFolder();
  const results = await Promise.all(
    [[link.slice(0, -3), 'out'], ['out'], ['out', link], [link]].map((args) => crabrix(['save', ...args], { cwd })),
  );
  expect(results.map(({ stderr }) => stderr.split(':')[0])).toEqual(['INVALID_LINK', 'INVALID_LINK', 'error', 'error']);
  expect(existsSync(join(cwd, 'out'))).toBe(false);
});

test('save names the deleted files that it leaves behind', async () => {
  const { ada, link, created } = await startRoom();
  await ada.apply({ expectedRevision: created.revision, changes: [{ path: 'util.rs', delete: true }] });
  const folder = scratchFolder();
  expect((await crabrix(['save', link, folder])).stderr).toContain('Not saved, since deleted in the room: util.rs');
  expect(Object.keys(readTree(folder))).toEqual(['main.rs']);
});
