// Times every feature through every interface. docs/performance.md explains the rows.
// npm run bench:wide -- [library] [mcp] [cli] [go] [rust] [page] [history] [keystroke]
//   --project DIR   a Cargo project in place of the made-up ones
//   --size PATTERN  only the projects whose title matches
//   --skip PATTERN  leave out the rows that match
//   --all           jobs on the largest project through every interface, not only the library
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
import { measureHistory } from './history.ts';
import { buildGo, buildRust, commandLine, library, mcp } from './interfaces.ts';
import { measureKeystroke, oneLargeFile } from './keystroke.ts';
import { inPage } from './page.ts';
import { withPeer } from './peer.ts';
import { filled, fromFolder, tiny } from './samples.ts';
import { measureFeatures } from './steps.ts';

process.env.CRABRIX_HOME ||= CACHE;

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { project: text, size: text, skip: text, all: { type: 'boolean' }, seed: { ...text, default: '1' } },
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
  library: () => library,
  mcp: () => mcp,
  cli: () => commandLine,
  go: () => buildGo(need('go')),
  rust: () => buildRust(need('cargo')),
  page: async () => inPage(await chromium()),
};
const PARTS = [...Object.keys(INTERFACES), 'history', 'keystroke'];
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

const full = filled('full', 1, seed);
const samples = values.project ? [await fromFolder(values.project)] : [tiny(seed), full, filled('ten times', 10, seed)];
try {
  const interfaces: [string, Interface][] = [];
  for (const [name, prepare] of Object.entries(INTERFACES)) if (wants(name)) interfaces.push([name, await prepare()]);
  for (const sample of samples.filter(({ title }) => interfaces.length > 0 && title.match(values.size ?? ''))) {
    const columns: Record<string, Figures> = {};
    for (const [name, subject] of interfaces) {
      // Each of these jobs takes seconds, nearly all of them in the compiler.
      const isSlow = sample.title === 'ten times' && name !== 'library' && !values.all;
      const skipped = [values.skip, isSlow && 'check|run|debug'].flatMap((pattern) => (pattern ? RegExp(pattern) : []));
      columns[name] = await withPeer(sample, seed, (peer) => measureFeatures(subject, peer, skipped));
    }
    const sources = Object.values(sample.files);
    const size = `${sources.length} files, ${rounded(Buffer.byteLength(sources.join('')) / 1024)} KiB`;
    print(`${sample.title}: ${size}`, columns);
  }
  if (wants('history')) {
    const { young, old } = await withPeer(values.project ? samples[0]! : full, seed, (peer) =>
      measureHistory(peer, seed),
    );
    print('a one-line edit', { 'the 10th': young, 'the 10,000th': old });
  }
  if (wants('keystroke')) {
    const page = await withPeer(oneLargeFile(seed), seed, async (peer) => measureKeystroke(await chromium(), peer));
    print('a keystroke in 63 KiB, three others typing (a frame is 16.7)', page);
  }
} finally {
  await browser?.close();
}
