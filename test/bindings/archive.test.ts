import { spawn } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { writeTree } from '../support/commands.ts';
import { ROOT, scratchFolder } from '../support/processes.ts';
import { failure } from '../support/rooms.ts';
import { useCarriers } from './carriers.ts';
import { run } from './consumers.ts';

const clone = useCarriers();
const packed = () => gunzipSync(readFileSync(join(clone, 'plugin/bridge.js.gz')));

function unpack(home: string, script: string | Buffer = packed(), PATH?: string): Promise<any> {
  const node = spawn(process.execPath, ['-'], { env: { CRABRIX_HOME: home, PATH } });
  node.stdin.end(script);
  return json(node.stdout);
}

const listing = (folder: string) => readdirSync(folder, { recursive: true }).sort();

test('programs that start at once share one whole, private copy', async () => {
  const [home, alone] = [scratchFolder(), scratchFolder()];
  const answers = await Promise.all([home, home, home, home, alone].map((folder) => unpack(folder)));
  expect(new Set(answers.map(({ result }) => result.folder)).size).toBe(2);
  expect(listing(home)).toEqual(listing(alone));
  expect(listing(answers[0].result.folder)).toEqual(expect.arrayContaining(['cli.js', 'web/index.html', 'LICENSE']));
  expect(statSync(join(home, 'bridge')).mode & 0o777).toBe(0o700);
});

test('an altered or missing file is put right before anything runs, and the rest is left alone', async () => {
  const home = scratchFolder();
  const { folder } = (await unpack(home)).result;
  const state = () => [readFileSync(join(folder, 'cli.js')), listing(folder), statSync(join(folder, 'bridge.js')).ino];
  const before = state();
  writeFileSync(join(folder, 'cli.js'), 'x', { flag: 'r+' });
  rmSync(join(folder, 'web'), { recursive: true });
  chmodSync(join(home, 'bridge'), 0o777);
  await unpack(home);
  expect(state()).toEqual(before);
  expect(statSync(join(home, 'bridge')).mode & 0o777).toBe(0o700);
});

test('bridges that nothing has started for a week are removed, but never one in use', async () => {
  const home = scratchFolder();
  const [unused, running, recent] = ['a', 'b', 'c'].map((digit) => join(home, 'bridge', digit.repeat(20)));
  const { folder } = (await unpack(home)).result;
  const longAgo = new Date(Date.now() - 8 * 24 * 3_600_000);
  for (const each of [unused, running, recent]) writeTree(each!, { 'relay.js': 'process.stdin.resume();' });
  for (const each of [unused, running, folder]) utimesSync(each, longAgo, longAgo);
  const relay = spawn(process.execPath, [join(running!, 'relay.js')]);
  onTestFinished(() => void relay.kill());
  // Any plugin on this machine would put the pruning off, so `ps` is narrowed to this test's processes.
  const bin = scratchFolder();
  writeFileSync(join(bin, 'ps'), `#!/bin/sh\nPATH='${process.env.PATH}'\nps "$@" | grep -F '${home}'\n`, {
    mode: 0o755,
  });
  await unpack(home, packed(), bin);
  expect([unused, running, recent, folder].map((each) => existsSync(each))).toEqual([false, true, true, true]);
  expect(readdirSync(join(home, 'bridge'))).toHaveLength(3);
});

test('an archive whose content does not match its hashes is refused', async () => {
  const altered = String(packed()).replace('MIT License', 'TIM License');
  expect((await unpack(scratchFolder(), altered)).error.message).toContain('LICENSE does not match its hash');
});

test.runIf(process.geteuid?.() === 0)("another user's cache is refused", async () => {
  const home = scratchFolder();
  mkdirSync(join(home, 'bridge'));
  chownSync(join(home, 'bridge'), 65534, 65534);
  expect((await unpack(home)).error.message).toContain('belongs to another user');
  expect(listing(home)).toEqual(['bridge']);
});

test.each([
  ['18.20.8', false],
  ['20.18.3', false],
  ['20.19.0', true],
  ['22.11.0', false],
  ['22.12.0', true],
  ['24.0.0', true],
])('Node %s is accepted: %s', async (version, accepted) => {
  const pretend = `Object.defineProperty(process.versions, 'node', { value: '${version}' });\n`;
  const { error } = await unpack(scratchFolder(), pretend + packed());
  expect(error?.message).toEqual(accepted ? undefined : expect.stringContaining(`found ${version}`));
});

test('the check passes for the same content however it is compressed, and fails once dist/ changes', async () => {
  const cwd = scratchFolder();
  for (const name of ['packages', 'LICENSE', 'ThirdPartyNotices.txt']) symlinkSync(join(ROOT, name), join(cwd, name));
  for (const name of ['go/crabrix', 'rust', 'plugin', 'dist']) mkdirSync(join(cwd, name), { recursive: true });
  cpSync(join(ROOT, 'dist/cli.js'), join(cwd, 'dist/cli.js'));
  const bridge = (...args: string[]) =>
    run(join(ROOT, 'node_modules/.bin/tsx'), [join(ROOT, 'scripts/bridge.ts'), ...args], { cwd });

  await bridge();
  const archive = join(cwd, 'rust/bridge.js.gz');
  writeFileSync(archive, gzipSync(gunzipSync(readFileSync(archive)), { level: 1 }));
  expect(await bridge('--check')).toContain('current');
  writeFileSync(join(cwd, 'dist/cli.js'), '\n', { flag: 'a' });
  expect((await failure(bridge('--check'))).message).toContain('Stale: go/crabrix/bridge.js.gz, rust/bridge.js.gz');
});
