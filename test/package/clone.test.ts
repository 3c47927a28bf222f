import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { environment, run, succeed, writeTree } from '../support/commands.ts';
import { mcpClient, ROOT, scratchFolder } from '../support/processes.ts';
import { EXAMPLE, NPM_INSTALL, newUser } from './installation.ts';

const BUILD_MS = 300_000;
// These installs want only what the checkout's own install has already put in npm's cache.
const env = { npm_config_prefer_offline: 'true' };

/** A repository with the files of this checkout as they are now, committed or not. */
async function freshClone() {
  const folder = join(scratchFolder(), 'my clone');
  const listed = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  const paths = listed.split('\0').filter((path) => path && existsSync(join(ROOT, path)));
  for (const path of paths) cpSync(join(ROOT, path), join(folder, path));
  const commit = '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm all';
  for (const command of ['init -q', 'add -A', commit]) await succeed('git', command.split(' '), { cwd: folder });
  return folder;
}

/** Gives what `npm start` has printed once the link is there. */
function npmStart(cwd: string): Promise<string> {
  const child = spawn('npm', ['start'], {
    cwd,
    env: environment(env),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    // As Ctrl-C does, to the whole group.
    if (child.exitCode === null) process.kill(-child.pid, 'SIGINT');
    await closed;
  });
  return new Promise((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (data) => {
        output += data;
        if (/\/r#\w+\n/.test(output)) resolve(output);
      });
    }
    closed.then(() => reject(new Error(output)));
  });
}

test('in a fresh clone, npm start prints a working link and configuration, and npm pack repeats no step', {
  timeout: BUILD_MS,
}, async () => {
  const cwd = await freshClone();
  const output = await npmStart(cwd);
  expect(output.match(/^\w+…$/gm)).toEqual(['Installing…', 'Building…']);

  const [link] = /^http.*\/r#\w+$/m.exec(output);
  const { command, args } = JSON.parse(/^\{$.*^\}$/ms.exec(output)[0]).mcpServers.crabrix;
  const { call } = await mcpClient(args.slice(1), { node: command, cli: args[0] });
  await call('connect', { link });
  expect((await call('snapshot')).document.files).toEqual(EXAMPLE);
  expect(await (await fetch(link)).text()).toContain('<script');

  const packed = await run('npm', ['pack', '--json'], { cwd, env });
  expect(packed.stderr).not.toMatch(/Installing…|Building…/);
  expect(JSON.parse(packed.stdout)[0].files.map(({ path }) => path)).toContain('dist/index.d.cts');
  expect(await succeed('git', ['status', '--porcelain', '--', ':!ThirdPartyNotices.txt'], { cwd })).toBe('');
});

test('an install from a git URL builds the package, which then shares a folder', { timeout: BUILD_MS }, async () => {
  const cwd = writeTree(scratchFolder(), { 'package.json': '{ "private": true }', 'demo/main.rs': 'fn main() {}\n' });
  await succeed('npm', [...NPM_INSTALL, `git+${pathToFileURL(await freshClone())}`], { cwd, env });
  const links = await succeed('npx', ['--offline', '--no', 'crabrix', 'share', 'demo'], { cwd, env: await newUser() });
  expect(links).toMatch(/^(http:\/\/127\.0\.0\.1:\d+\/r#\w+\n){2}$/);
  expect(existsSync(join(cwd, 'node_modules/crabrix/dist/index.d.ts'))).toBe(true);
});
