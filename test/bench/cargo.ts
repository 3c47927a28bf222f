// A warm check and test after a one-line edit: through MCP, and by plain Cargo in a copy of the same project.
// npm run bench:cargo -- [DIR]   without DIR, a tiny project
//   --file PATH      the file to edit (default: the largest .rs file in a src/ folder)
//   --only PATTERN   check or test
//   --filter TEXT    only the tests whose names hold it
//   --edits N        for each row and side (default: 9)
// Both sides' builds are kept in .cache/cargo-bench, so only a project's first run is long.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { parseLink } from '@crabrix/protocol';
import { createRelay } from '@crabrix/relay';
import { keyOf } from '../../packages/engine/src/native/builds/build-folders.ts';
import { readTree, run, succeed, writeTree } from '../support/commands.ts';
import { markdownTable, median, rounded, timed } from './figures.ts';
import { rustSource } from './inputs.ts';
import { mcpWith } from './wide/interfaces.ts';
import { CLI, newFolder, ROOT } from './wide/places.ts';
import { Script } from './wide/samples.ts';

/** Between turns, so that neither side is timed while the other tidies up. */
const REST_MS = 250;
const TINY = {
  'Cargo.toml': '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"\n',
  'src/lib.rs': `${rustSource(2048)}#[test]\nfn adds() {\n    assert_eq!(1 + 1, 2);\n}\n`,
};

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { file: text, only: text, filter: text, edits: { ...text, default: '9' } },
});
const [project] = positionals;
const title = project ? basename(resolve(project)) : 'tiny';
const kept = join(ROOT, '.cache/cargo-bench', title);
const [copy, build] = [join(kept, 'plain'), join(kept, 'room')];
const home = join(kept, 'home');
Object.assign(process.env, { CRABRIX_HOME: home, CRABRIX_ENGINE: 'native' });

const relay = await createRelay({ port: 0 });
const crabrix = (...args: string[]) =>
  succeed(process.execPath, [CLI, ...args], { env: { CRABRIX_HOME: home, CRABRIX_RELAY: relay.url } });
const { link } = JSON.parse(await crabrix('share', project ?? writeTree(newFolder(), TINY), '--json'));
if (!existsSync(copy)) await crabrix('save', link, copy);

const saved = newFolder();
await crabrix('save', link, saved);
const files = readTree(saved);
const sources = Object.keys(files).filter((path) => /(^|\/)src\/.*\.rs$/.test(path));
const edited = values.file ?? sources.sort((a, b) => files[b]!.length - files[a]!.length)[0]!;
const script = new Script({ files, edited }, 1);

// A build folder belongs to one room, so the last run's is handed to this one's.
rmSync(join(home, 'builds'), { recursive: true, force: true });
mkdirSync(join(home, 'builds'), { recursive: true });
const own = join(home, 'builds', `${keyOf(parseLink(link).roomId)}-jobs-0`);
if (existsSync(build)) renameSync(build, own);

const driver = await mcpWith().start(relay.url);
let { revision } = (await driver.call('connect', { link })).result;

/** Makes one edit on both sides, and times each from the edit to the verdict. */
async function turn(operation: string): Promise<[ours: number, plain: number]> {
  const changes = script.next();
  const filter = operation === 'test' ? values.filter : undefined;
  let job: any;
  const ours = await timed(async () => {
    ({ revision } = (await driver.call('apply_changes', { expectedRevision: revision, changes })).result);
    job = (await driver.call('runtime_start', { target: 'self', operation, sourceRevision: revision, filter })).result;
  });
  await pause(REST_MS);
  let cargo: any;
  const plain = await timed(async () => {
    writeFileSync(join(copy, edited), script.files[edited]!);
    cargo = await run('cargo', [operation, ...(filter ? [filter] : [])], { cwd: copy });
  });
  await pause(REST_MS);
  assert.equal(job.outcome, 'ok', JSON.stringify(job));
  assert.equal(cargo.status, 0, cargo.stderr);
  assert.match(cargo.stderr, /Checking|Compiling/, `Cargo does not build ${edited}. Name another with --file.`);
  const passed = [...cargo.stdout.matchAll(/^test result: ok\. (\d+)/gm)].reduce((sum, [, n]) => sum + Number(n), 0);
  assert.equal(job.tests?.passed ?? 0, passed);
  return [ours, plain];
}

try {
  const rows = [[`${title}, after an edit to ${edited}`, 'Crabrix, ms', 'plain Cargo, ms', 'more, ms', 'ratio']];
  for (const operation of ['check', 'test'].filter((name) => name.match(values.only ?? ''))) {
    await turn(operation);
    const turns: number[][] = [];
    while (turns.length < Number(values.edits)) turns.push(await turn(operation));
    const [ours, plain] = [0, 1].map((side) => median(turns.map((times) => times[side]!))) as [number, number];
    rows.push([operation, ...[ours, plain, ours - plain].map(rounded), (ours / plain).toFixed(2)]);
  }
  // A verdict that ignored the edits would have passed every turn so far.
  const changes = [{ path: edited, text: `${script.files[edited]}\ncompile_error!("The edit was seen.");\n` }];
  ({ revision } = (await driver.call('apply_changes', { expectedRevision: revision, changes })).result);
  const operation = 'check'.match(values.only ?? '') ? 'check' : 'test';
  const { result: broken } = await driver.call('runtime_start', {
    target: 'self',
    operation,
    sourceRevision: revision,
  });
  assert.equal(broken.outcome, 'compile-error', JSON.stringify(broken));
  console.log(
    `${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}, medians of ${values.edits} edits`,
  );
  console.log(markdownTable(rows));
} finally {
  await driver.close();
  await relay.close();
  if (existsSync(own)) renameSync(own, build);
}
