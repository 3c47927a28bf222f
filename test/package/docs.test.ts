import { cpSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findToolchain } from '@crabrix/engine/toolchain';
import { expect, test } from 'vitest';
import { run, succeed, writeTree } from '../support/commands.ts';
import { ROOT, scratchFolder } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { startRelay } from '../support/rooms.ts';
import { cloudflaredStandIn } from '../tunnel/stand-in.ts';
import { EXAMPLE, installedTarball, NPM_INSTALL, newUser } from './installation.ts';

const PAGES = ['README.md', 'docs/library.md', 'docs/cli.md', 'docs/walkthroughs.md'];

/** The only lines that are not run here. */
const ELSEWHERE = {
  'crabrix pair': 'it stays until it is told to quit, and test/folder/commands.test.ts runs it',
  'npm start': 'clone.test.ts runs it in a fresh clone',
  'npm pack': 'clone.test.ts runs it in a fresh clone',
  'npm test': 'it is what runs this test',
};

/** So that no slip in a page can fetch the other publisher's package of this name. */
const OFFLINE = 'npm() { command npm "$@" --offline; }; npx() { command npx --offline --no "$@"; }';

const installed = installedTarball();

function blocksOf(page: string) {
  const fences = readFileSync(join(ROOT, page), 'utf8').matchAll(/^( *)```(.*)\n([\s\S]*?)^\1```$/gm);
  return [...fences].map(([, , language, code]) => ({ language, code }));
}

const commandOf = (line: string) => line.replace(/#.*/, '').trim();

/** These stay until their person leaves. */
const withQuit = (line: string) => line.replace(/^crabrix (pair|join) /, 'echo quit | $&');

/** The blocks as one shell session, so that variables carry over. Text blocks show output, and are checked after it. */
function sessionOf(page: string) {
  const steps = blocksOf(page).map(({ language, code }, index) => {
    const file = `block-${index}.mjs`;
    switch (language) {
      case 'sh':
        return code.replace(/.+/g, (line) => (commandOf(line) in ELSEWHERE ? '' : withQuit(line)));
      case 'js':
        return `cat > ${file} <<'END_OF_BLOCK'\n${code}END_OF_BLOCK\nnode ${file}\nrm ${file}`;
      case 'text':
        return '';
      default:
        throw new Error(`${page} has a block of "${language}", which this test has no way to run.`);
    }
  });
  return ['set -euo pipefail', ...steps].join('\n');
}

/** In a shown line, … stands for any text. */
function patternOf(line: string) {
  return new RegExp(`^${line.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.*')}$`, 'm');
}

test.for(Object.entries(ELSEWHERE))('`%s` is in the docs and is not run with them: %s', ([command]) => {
  const lines = PAGES.flatMap(blocksOf).flatMap(({ code }) => code.split('\n'));
  expect(lines.map(commandOf)).toContain(command);
});

describeWith(['jq', 'openssl'], 'against the installed tarball', () => {
  test.for(PAGES)('the code in %s runs, and prints what the page shows', { timeout: 240_000 }, async (page) => {
    const [user, relay, prefix] = [await newUser(), await startRelay(), scratchFolder()];
    const cwd = writeTree(join(scratchFolder(), 'checkout'), { ...EXAMPLE, 'package.json': '{ "private": true }' });
    // Only the compiler is copied, since other tests' files come and go beside it.
    const [cached, own] = [CACHE, user.CRABRIX_HOME].map((home) => findToolchain({ home }).path);
    if (existsSync(cached)) cpSync(cached, own);
    const script = sessionOf(page)
      .replace(/\/path\/to\/crabrix-[\d.]+\.tgz/g, (named) => {
        expect(installed.tarball.endsWith(named.replace('/path/to', ''))).toBe(true);
        return `'${installed.tarball}'`;
      })
      .replaceAll('https://crabrix.example.com', relay.url);

    // A page that shows how to install must get by with what it shows.
    const installsItself = script.includes('npm install');
    if (!installsItself) await succeed('npm', [...NPM_INSTALL, '--offline', installed.tarball], { cwd });
    const bin = installsItself ? join(prefix, 'bin') : join(cwd, 'node_modules/.bin');
    const tunnel = cloudflaredStandIn().env;
    const env = { ...user, ...tunnel, PATH: [bin, tunnel.PATH].join(delimiter), npm_config_prefix: prefix };
    const { status, stdout, stderr } = await run('bash', ['-c', `${OFFLINE}\n${script}`], { cwd, env });

    expect(status, stdout + stderr).toBe(0);
    const shown = blocksOf(page).flatMap(({ language, code }) =>
      language === 'text' ? code.trimEnd().split('\n') : [],
    );
    for (const line of shown) expect(stdout).toMatch(patternOf(line));
  });
});
