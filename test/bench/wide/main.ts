// Times every feature through every interface. docs/performance.md explains the rows.
// npm run bench:wide -- [library] [mcp] [http] [cli] [pair] [go] [rust] [page]
//                       [agent] [acp] [tunnel] [analysis] [history] [keystroke]
//   --project DIR   a project to set beside the tiny one, in place of a large made-up one; repeatable
//   --only PATTERN  only the rows that match
//   --skip PATTERN  leave out the rows that match
//   --seed N        other made-up source and edits
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { Browser } from 'playwright-core';
import { openEngine } from '../../../packages/sdk/src/jobs/machine.ts';
import { launchChromium } from '../../support/browser.ts';
import { run } from '../../support/commands.ts';
import { CACHE, findProgram, type Program } from '../../support/programs.ts';
import { type Figures, markdownTable, rounded } from '../figures.ts';
import type { Interface } from './driver.ts';
import { buildGo, buildRust, commandLine, libraryWith, mcpOverHttp, mcpWith } from './interfaces.ts';
import { inPage } from './page.ts';
import { pair } from './pair.ts';
import { measureAnalysis } from './parts/analysis.ts';
import { measureAcp, measureAgent } from './parts/assistants.ts';
import { measureHistory } from './parts/history.ts';
import { measureKeystroke } from './parts/keystroke.ts';
import { measureTunnel } from './parts/tunnel.ts';
import { withPeer } from './peer.ts';
import { editing } from './rows/editing.ts';
import { asking, entering } from './rows/entering.ts';
import { folder } from './rows/folder.ts';
import { jobs } from './rows/jobs.ts';
import { reading } from './rows/reading.ts';
import { fromFolder, large, tiny } from './samples.ts';
import { Rows, Steps } from './steps.ts';

process.env.CRABRIX_HOME ||= CACHE;

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { project: { ...text, multiple: true }, only: text, skip: text, seed: { ...text, default: '1' } },
});
const seed = Number(values.seed);

function need(name: Program): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is not installed. Install it, or name the parts that do not need it.`);
  return path;
}

let browser: Browser | undefined;
const chromium = async (): Promise<Browser> => (browser ??= await launchChromium(need('chromium')));

const INTERFACES: Record<string, () => Interface | Promise<Interface>> = {
  library: libraryWith,
  mcp: mcpWith,
  http: () => mcpOverHttp,
  cli: () => commandLine,
  pair: () => pair,
  go: () => buildGo(need('go')),
  rust: () => buildRust(need('cargo')),
  page: async () => inPage(await chromium()),
};
const OTHERS: Record<string, (rows: Rows) => Promise<void>> = {
  agent: measureAgent,
  acp: measureAcp,
  tunnel: measureTunnel,
  analysis: measureAnalysis,
};
const PARTS = [...Object.keys({ ...INTERFACES, ...OTHERS }), 'history', 'keystroke'];
const unknown = positionals.find((name) => !PARTS.includes(name));
if (unknown) throw new Error(`There is no part ${unknown}. Choose from: ${PARTS.join(', ')}.`);
const wants = (part: string): boolean => positionals.length === 0 || positionals.includes(part);

function print(title: string, columns: Record<string, Figures>): void {
  const all = Object.values(columns);
  const rows = [...new Set(all.flatMap(Object.keys))];
  const cells = (row: string): string[] => all.map((figures) => (row in figures ? rounded(figures[row]!) : '–'));
  console.log(`\n${markdownTable([[title, ...Object.keys(columns)], ...rows.map((row) => [row, ...cells(row)])])}`);
}

const engine = await openEngine();
engine.close();
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}, medians in ms.`);
console.log(`Jobs use the ${engine.name} engine (rustc ${engine.version}), and in the page the wasm engine.`);
if ((wants('go') || wants('rust')) && (await run('npx', ['tsx', 'scripts/bridge.ts', '--check'])).status !== 0) {
  console.log('Go and Rust carry an older build. `npm run bridge` renews it.');
}

const given = await Promise.all((values.project ?? []).map((path) => fromFolder(path, seed)));
const samples = [tiny(seed), ...(values.project ? given : [large(seed)])];
for (const { title, files } of samples) {
  const texts = Object.values(files);
  console.log(`${title}: ${texts.length} files, ${rounded(Buffer.byteLength(texts.join('')) / 1000)} KB`);
}
console.log('* marks a row whose work grows with the project. No other row should.');

const isWanted = (row: string): boolean => !!row.match(values.only ?? '') && !(values.skip && row.match(values.skip));

async function measureFeatures(subject: Interface, column: Rows): Promise<void> {
  const steps = new Steps(subject, column);
  try {
    for (const rows of [entering, reading, editing, jobs, folder, asking]) await rows(steps);
  } finally {
    await steps.driver?.close();
  }
}

async function onEverySample(title: string, measure: (rows: Rows) => Promise<void>): Promise<void> {
  const columns: Record<string, Figures> = {};
  for (const sample of samples) {
    const figures: Figures = {};
    await withPeer(sample, seed, (peer) => measure(new Rows(peer, isWanted, figures)));
    columns[sample.title] = figures;
  }
  print(title, columns);
}

try {
  for (const [name, prepare] of Object.entries(INTERFACES)) {
    const subject = wants(name) && (await prepare());
    if (subject) await onEverySample(name, (rows) => measureFeatures(subject, rows));
  }
  for (const [name, measure] of Object.entries(OTHERS)) if (wants(name)) await onEverySample(name, measure);
  if (wants('history')) {
    const { young, old } = await withPeer(samples[0]!, seed, (peer) => measureHistory(peer, seed));
    print('history', { 'after 10 edits': young, 'after 10,000': old });
  }
  if (wants('keystroke')) {
    const columns = await measureKeystroke(await chromium(), given, seed);
    print('a keystroke in 63 KiB, three others typing (a frame is 16.7)', columns);
  }
} finally {
  await browser?.close();
}
