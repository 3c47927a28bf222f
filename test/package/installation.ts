import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { crabrix, readTree, succeed, writeTree } from '../support/commands.ts';
import { freePort, ROOT, scratchFolder } from '../support/processes.ts';

export const NPM_INSTALL = ['install', '--no-audit', '--no-fund'];
/** A Cargo project of several files. */
export const EXAMPLE = Object.fromEntries(
  Object.entries(readTree(join(ROOT, 'examples/checkout'))).filter(([path]) => !/^(target\/|Cargo\.lock)/.test(path)),
);

/** A project outside the checkout with the packed tarball installed, for the tests of one file. */
export function installedTarball() {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-'));
  const installed = {
    folder,
    cli: join(folder, 'node_modules/crabrix/dist/cli.js'),
    tarball: '',
    paths: [] as string[],
  };
  beforeAll(async () => {
    // Scripts would rebuild dist/ under the other tests.
    const pack = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder];
    const [{ filename, files }] = JSON.parse(await succeed('npm', pack, { cwd: ROOT }));
    Object.assign(installed, { tarball: join(folder, filename), paths: files.map(({ path }) => path) });
    writeTree(folder, { 'package.json': '{ "private": true }' });
    await succeed('npm', [...NPM_INSTALL, '--offline', installed.tarball], { cwd: folder });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return installed;
}

/** The environment of a user who has configured no relay. The local relay that a test causes is stopped after it. */
export async function newUser() {
  const env = { CRABRIX_HOME: scratchFolder(), CRABRIX_PORT: String(await freePort()) };
  onTestFinished(async () => void (await crabrix(['relay', 'stop'], { env })));
  return env;
}
