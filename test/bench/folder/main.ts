// How long a save and a branch switch take from one checkout to another, and what an idle pair costs.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { reachOf } from '../../../packages/folder/src/guard/reach.ts';
import { RoomTree } from '../../../packages/folder/src/guard/room-tree.ts';
import { Replica } from '../../../packages/project/src/document/replica.fixture.ts';
import { EDITS, Saves, summary, withLines } from './saves.ts';
import { type Cleanups, cpuMs, startCrabrix, startMutagen, type Tool } from './tools.ts';

const SWITCHED_FILES = 500;
const LARGEST_FILES = 5;
const SPANS = 4;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    mutagen: { type: 'string' },
    'accept-all': { type: 'boolean', default: false },
    saves: { type: 'string', default: '30' },
    edit: { type: 'string', default: 'line' },
    rounds: { type: 'string', default: '5' },
    switches: { type: 'string', default: '5' },
    idle: { type: 'string', default: '40' },
  },
});
const [source, ...rows] = positionals;
if (
  !source ||
  !EDITS[values.edit] ||
  process.platform !== 'linux' ||
  rows.some((row) => !['saves', 'switches', 'idle'].includes(row))
) {
  console.error(
    'Usage, on Linux: npm run bench:folder -- GIT_REPOSITORY [saves] [switches] [idle] [--mutagen PROGRAM] [--accept-all] [--saves COUNT] [--edit line|letter|scattered] [--rounds COUNT] [--switches COUNT] [--idle SECONDS]',
  );
  process.exit(1);
}

const scratch = mkdtempSync(join(tmpdir(), 'crabrix-bench-'));
const repository = join(scratch, 'repository');
const read = (folder: string, path: string) => readFileSync(join(folder, path), 'utf8');
const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  });

function spread<Item>(items: Item[], wanted: number) {
  const count = Math.min(wanted, items.length);
  return Array.from({ length: count }, (_, n) => items[Math.round((n * (items.length - 1)) / Math.max(1, count - 1))]!);
}

/** The Rust files that reach another folder unasked, or with `--accept-all` any text, from the smallest to the largest. */
function sources() {
  const paths = git(repository, 'ls-files', '-z').split('\0').slice(0, -1);
  const room = new RoomTree();
  room.refresh(
    Replica.of(Object.fromEntries(paths.map((path) => [path, { data: readFileSync(join(repository, path)) }]))).view(),
  );
  const reach = reachOf(room)();
  const passing = values['accept-all']
    ? git(repository, 'grep', '-Ilz', '').split('\0').slice(0, -1)
    : paths.filter((path) => /^[^.]*\.rs$/.test(path) && !reach.reason(path));
  return passing
    .map((path) => ({ path, bytes: statSync(join(repository, path)).size }))
    .sort((a, b) => a.bytes - b.bytes);
}

async function undo(cleanups: Cleanups) {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** Runs `measure` on a pair that has just started, in clones of its own. */
async function withCrabrix(measure: (crabrix: Tool) => Promise<void>) {
  const folder = mkdtempSync(join(scratch, 'pair-'));
  const cleanups: Cleanups = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    const crabrix = await startCrabrix(repository, folder, values['accept-all'], cleanups);
    await sleep(2000);
    await measure(crabrix);
  } finally {
    await undo(cleanups);
  }
}

async function timeSaves(mutagen: Tool | undefined, files: ReturnType<typeof sources>) {
  const saves = new Saves(
    files.map(({ path }) => path),
    EDITS[values.edit]!,
    scratch,
  );
  for (let round = 0; round < Number(values.rounds); round++)
    await withCrabrix((crabrix) => saves.round(crabrix, mutagen));
  console.log(`A save reaches the other folder, for ${files.length} files of up to ${files.at(-1)!.bytes} bytes:`);
  saves.report();
}

/** From the end of `git switch` until the other folder has every file. */
async function timeSwitches(tools: Tool[], paths: string[]) {
  const times = tools.map((): number[] => []);
  for (let round = 0; round < Number(values.switches); round++) {
    for (const [index, { name, left, right, carry }] of tools.entries()) {
      let began = 0;
      await carry(paths.length, () => {
        git(left, 'switch', '-q', '--detach', round % 2 === 0 ? 'origin/changed' : 'origin/unchanged');
        began = performance.now();
      });
      times[index]!.push(performance.now() - began);
      const behind = paths.find((path) => read(left, path) !== read(right, path));
      if (behind) throw new Error(`${name} did not bring ${behind}.`);
      await sleep(1000);
    }
  }
  console.log(`A switch of ${paths.length} files reaches the other folder:`);
  for (const [index, all] of times.entries())
    console.log(`  ${tools[index]!.name}: the first ${all[0]!.toFixed(0)} ms; of all, ${summary(all)}`);
}

/** From the last change on, so the collections that V8 makes once a process has gone quiet count too. */
async function timeIdle(tools: Tool[]) {
  const seconds = Number(values.idle) / SPANS;
  const shares = tools.map((): number[] => []);
  for (let span = 0; span < SPANS; span++) {
    const before = tools.map(({ pids }) => cpuMs(pids[0]!));
    await sleep(seconds * 1000);
    for (const [index, { pids }] of tools.entries())
      shares[index]!.push((cpuMs(pids[0]!) - before[index]!) / seconds / 10);
  }
  const percent = (share: number) => `${share.toFixed(2)}%`;
  console.log(`Idle for ${values.idle} s, as a share of a core:`);
  for (const [index, all] of shares.entries()) {
    const mean = all.reduce((sum, share) => sum + share) / SPANS;
    console.log(`  ${tools[index]!.name}: ${percent(mean)}; in turn ${all.map(percent).join(', ')}`);
  }
}

const cleanups: Cleanups = [() => rmSync(scratch, { recursive: true, force: true })];
try {
  execFileSync('git', ['clone', '-q', '--depth=1', pathToFileURL(source).href, repository]);
  const files = sources();
  const saved = [...spread(files.slice(0, -LARGEST_FILES), Number(values.saves)), ...files.slice(-LARGEST_FILES)];
  const others = files.filter((file) => !saved.includes(file));
  const switched = spread(others, SWITCHED_FILES).map(({ path }) => path);
  git(repository, 'switch', '-qC', 'unchanged');
  git(repository, 'switch', '-qC', 'changed');
  for (const path of switched)
    writeFileSync(join(repository, path), withLines(read(repository, path), '// changed', [0.1, 0.5, 0.9]));
  git(repository, 'commit', '--allow-empty', '-qam', 'Change many files');
  git(repository, 'switch', '-q', 'unchanged');

  const mutagen = values.mutagen ? await startMutagen(values.mutagen, repository, scratch, cleanups) : undefined;
  const wants = (row: string) => rows.length === 0 || rows.includes(row);
  if (wants('switches') || wants('idle')) {
    await withCrabrix(async (crabrix) => {
      const tools = mutagen ? [crabrix, mutagen] : [crabrix];
      if (wants('switches')) await timeSwitches(tools, switched);
      if (wants('idle')) await timeIdle(tools);
    });
  }
  if (wants('saves')) await timeSaves(mutagen, saved);
} finally {
  await undo(cleanups);
}
