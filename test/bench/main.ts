// Runs Crabrix and the alternatives side by side. docs/performance.md explains the rows.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'tsup';
import { engine } from './engine.ts';
import { type Contest, hold, markdownTable } from './figures.ts';
import { madeUpTyping, recordedTyping } from './inputs.ts';
import { WORKER_FOLDER } from './processes.ts';
import * as rooms from './rooms.ts';
import { tools, toolsIn } from './tools.ts';

const PEERS = 'test/bench/peers';

process.env.CRABRIX_HOME ||= resolve('.cache');

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trace: { type: 'string' },
    repository: { type: 'string' },
    rounds: { type: 'string', default: '3' },
    only: { type: 'string' },
  },
});
const typing = values.trace ? recordedTyping(values.trace) : madeUpTyping(128 * 1024, 20_000);
const folder = values.repository;
const contests: Record<string, Contest<any>> = {
  burst: rooms.burst(typing),
  keystroke: rooms.keystroke,
  'far-keystroke': rooms.farKeystroke,
  crowd: rooms.crowd,
  memory: rooms.memory,
  join: rooms.join,
  'far-join': rooms.farJoin,
  ...(folder && {
    repository: rooms.repository(folder),
    'far-repository': rooms.farRepository(folder),
    'repository-memory': rooms.repositoryMemory(folder),
    ...toolsIn(folder),
  }),
  tools,
  engine,
};

const unknown = positionals.find((name) => !contests[name]);
if (unknown?.includes('repository') && !folder) throw new Error('Name a Git checkout with --repository DIR.');
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(contests).join(', ')}.`);
if (Number.parseInt(process.versions.node, 10) < 22) throw new Error('Hocuspocus needs Node 22 or later.');

if (!existsSync(`${PEERS}/node_modules`)) execSync('npm ci --ignore-scripts', { cwd: PEERS, stdio: ['ignore', 2, 2] });
// Bundled as the package is, so that no TypeScript loader runs inside a measurement.
await build({
  config: false,
  entry: ['test/bench/worker.ts'],
  outDir: WORKER_FOLDER,
  format: 'esm',
  target: 'node22',
  clean: true,
  silent: true,
  external: Object.keys(JSON.parse(readFileSync(`${PEERS}/package.json`, 'utf8')).dependencies),
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
});

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}, medians of ${values.rounds} rounds`,
);
let shown = '';
for (const name of positionals.length > 0 ? positionals : Object.keys(contests)) {
  const { entrants, measure } = contests[name]!;
  const contest = {
    measure,
    entrants: entrants.filter((entrant, index) => index === 0 || entrant.match(values.only ?? '')),
  };
  const head = ['work', ...contest.entrants, 'best other ÷ Crabrix'];
  const table = markdownTable([head, ...(await hold(contest, Number(values.rounds)))]);
  console.log(shown === head.join() ? table.split('\n').slice(2).join('\n') : `\n${table}`);
  shown = head.join();
}
