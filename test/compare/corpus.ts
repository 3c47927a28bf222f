import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const USAGE = `Usage: npm run compare:corpus -- DESTINATION CHECKOUT...

Fills DESTINATION for \`npm run compare\` with each checkout and with published crates that nobody picked: of the
checkouts' locked dependencies on this platform whose archives are under 128 KiB, the first 34 by the SHA-256 of the name.`;

const CRATES = 34;
const MAX_ARCHIVE_BYTES = 128 * 1024;

const [destination, ...checkouts] = process.argv.slice(2);
if (!destination || checkouts.length === 0) {
  console.error(USAGE);
  process.exit(1);
}

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 28 });
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const host = /^host: (.*)/m.exec(run('rustc', '-vV'))![1];

const archives = new Map<string, string>();
mkdirSync(destination, { recursive: true });
for (const checkout of checkouts) {
  const copy = join(destination, basename(checkout));
  cpSync(checkout, copy, { recursive: true, filter: (path) => !/\/(\.git|target)$/.test(path) });
  const flags = ['--format-version=1', '--locked', `--filter-platform=${host}`, `--manifest-path=${copy}/Cargo.toml`];
  for (const { name, source, manifest_path } of JSON.parse(run('cargo', 'metadata', ...flags)).packages) {
    const archive = `${dirname(manifest_path).replace('/registry/src/', '/registry/cache/')}.crate`;
    if (source && !archives.has(name) && statSync(archive).size < MAX_ARCHIVE_BYTES) archives.set(name, archive);
  }
}
const names = [...archives.keys()].sort((a, b) => sha256(a).localeCompare(sha256(b)));
for (const name of names.slice(0, CRATES)) run('tar', '-xzf', archives.get(name)!, '-C', destination);
console.log(readdirSync(destination).join('\n'));
