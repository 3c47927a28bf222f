// Installs and builds what is missing. Plain JavaScript, since it runs before anything is installed.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SOURCES = ['packages', 'relay', 'web', 'examples', 'scripts', 'tsup.config.ts', 'package-lock.json'];
const STAMP = 'dist/built.stamp';

/**
 * @param {string} path
 * @returns {number} when anything under the path last changed
 */
function lastChange(path) {
  const stats = statSync(path);
  const names = stats.isDirectory()
    ? readdirSync(path).filter((name) => !/^(node_modules|target)$|\.test\./.test(name))
    : [];
  return Math.max(stats.isFile() ? stats.mtimeMs : 0, ...names.map((name) => lastChange(join(path, name))));
}

/**
 * @param {string} lockFile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {};
}

/** By npm's own record, so that an install which has this script as its `prepare` step is not done twice. */
function isInstalled() {
  const present = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => !path || optional || (path in present && present[path]?.version === version),
  );
}

/**
 * All output goes to stderr, since scripts read the tarball's name from the stdout of `npm pack`.
 * @param {string} title
 * @param {string} command
 */
function step(title, command) {
  console.error(title);
  // An outer `npm pack --dry-run` or `npm install --global` hands its flags down.
  const env = { ...process.env, npm_config_dry_run: 'false', npm_config_global: 'false' };
  execSync(command, { env, stdio: ['ignore', 2, 2] });
}

function build() {
  const state = String(Math.max(...SOURCES.map(lastChange)));
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === state) return;
  step('Building…', 'npm run --silent build');
  writeFileSync(STAMP, state);
}

try {
  if (!isInstalled()) step('Installing…', 'npm ci --ignore-scripts --include=dev --no-audit --no-fund');
  if (!process.argv.includes('--install-only')) build();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
