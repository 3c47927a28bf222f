import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, test } from 'vitest';
import which from 'which';

/** The checkout's git-ignored folder for what tests fetch once. */
export const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url));

const INSTALL = {
  bwrap: 'apt-get install bubblewrap',
  caddy: 'apt-get install caddy',
  cargo: 'rustup default stable',
  chromium: 'apt-get install chromium',
  'firefox-esr': 'apt-get install firefox-esr',
  go: 'apt-get install golang',
  jq: 'apt-get install jq',
  nginx: 'apt-get install nginx-light',
  node22: 'micromamba create -y -p .cache/node22 -c conda-forge nodejs=22',
  node24: 'micromamba create -y -p .cache/node24 -c conda-forge nodejs=24',
  openssl: 'apt-get install openssl',
  'rust-analyzer':
    'apt-get install rust-web-analyzer; micromamba create -p .cache/rust-src -c conda-forge --no-deps rust-src',
  rustc: 'rustup default stable',
  ssh: 'apt-get install openssh-client',
  sshd: 'apt-get install openssh-server',
  'systemd-analyze': 'apt-get install systemd',
  unzip: 'apt-get install unzip',
  vim: 'apt-get install vim',
  'valkey-server': 'micromamba create -y -p .cache/programs -c conda-forge valkey-server',
};

export type Program = keyof typeof INSTALL;

/** The full path of a system program, or undefined when it is not installed. */
export function findProgram(name: Program): string | undefined {
  if (/^node\d+$/.test(name)) return which.sync(join(CACHE, name, 'bin', 'node'), { nothrow: true }) ?? undefined;
  const path = [process.env.PATH, join(CACHE, 'programs', 'bin'), '/usr/sbin'].join(delimiter);
  return which.sync(name, { path, nothrow: true }) ?? undefined;
}

/**
 * A suite that needs system programs; `body` gets their paths in the same order.
 * When one is missing the suite is skipped, saying how to install it. Under CI=true it fails instead.
 */
export function describeWith(needs: Program | Program[], title: string, body: (...paths: string[]) => void): void {
  const names = [needs].flat();
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length === 0) {
    describe(title, () => body(...names.map((name) => findProgram(name)!)));
    return;
  }
  const reason = `${title}: needs ${missing.map((name) => `${name} (${INSTALL[name]})`).join(' and ')}`;
  test(reason, ({ skip }) => {
    if (process.env.CI === 'true') throw new Error(reason);
    console.warn(`Skipped ${reason}`);
    skip();
  });
}
