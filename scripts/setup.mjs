// Installs and builds what is missing. Plain JavaScript, since it runs before anything is installed.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const SOURCES = ['packages', 'relay', 'web', 'examples', 'scripts', 'tsup.config.ts', 'package-lock.json'];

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
 * Runs the command unless it has already succeeded for these sources.
 * @param {string} title
 * @param {string} command
 * @param {string[]} sources
 * @param {string} stamp
 */
function step(title, command, sources, stamp) {
  const state = String(Math.max(...sources.map(lastChange)));
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === state) return;
  console.error(title);
  execSync(command, { stdio: 'inherit' });
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, state);
}

try {
  step(
    'Installing…',
    'npm ci --ignore-scripts --include=dev --no-audit --no-fund',
    ['package-lock.json'],
    'node_modules/.installed',
  );
  if (!process.argv.includes('--install-only'))
    step('Building…', 'npm run --silent build', SOURCES, 'dist/built.stamp');
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
