// Times Run in the page, on a device that has the toolchain, beside another built version.
// npm run bench:run -- [--against FOLDER] [--rounds N]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { chromium, type Page } from 'playwright-core';
import { playground, QUIET } from '../support/browser.ts';
import { environment, succeed, writeTree } from '../support/commands.ts';
import { ROOT } from '../support/processes.ts';
import { CACHE, findProgram } from '../support/programs.ts';
import { type Figures, hold, markdownTable, median } from './figures.ts';
import { rustSource } from './inputs.ts';

/** A person reads for a moment before the first Run, and looks at each result before the next edit. */
const READING_MS = 3000;
const LOOKING_MS = 500;
const WARM_RUNS = 5;

const { values } = parseArgs({ options: { against: { type: 'string' }, rounds: { type: 'string', default: '3' } } });
const executablePath = findProgram('chromium');
if (!executablePath) throw new Error('Install Chromium first.');
const scratch = mkdtempSync(join(tmpdir(), 'crabrix-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

const project = writeTree(join(scratch, 'project'), {
  'src/main.rs':
    '#![allow(dead_code)]\nmod part;\nfn main() {\n    println!("The sum is {}.", (1..=5).sum::<u32>());\n}\n',
  'src/part.rs': rustSource(1024, 1),
});

/** From the click to the frame that shows the end. It is taken in the page, since Playwright looks only now and then. */
async function timeRun(page: Page): Promise<number> {
  await page.waitForFunction(() => document.querySelector('button[aria-label="Run"]:enabled'));
  const ms = await page.evaluate(async () => {
    const start = performance.now();
    document.querySelector<HTMLElement>('button[aria-label="Run"]')?.click();
    for (let hasBegun = false; performance.now() - start < 120_000; ) {
      await new Promise(requestAnimationFrame);
      const isFinished = document.querySelector('[aria-label="Run state"]')?.textContent?.startsWith('Finished');
      if (isFinished && hasBegun) return performance.now() - start;
      hasBegun ||= !isFinished;
    }
    throw new Error('The run did not finish.');
  });
  await page.getByRole('log', { name: 'Output' }).getByText('The sum is 15.').waitFor();
  return ms;
}

/** A version's own relay and page, with a browser profile that has run something once. */
async function enter(folder: string): Promise<() => Promise<Figures>> {
  const cli = join(folder, 'dist/cli.js');
  const env = { CRABRIX_HOME: CACHE };
  const relay = spawn(process.execPath, [cli, 'relay', '--port', '0'], {
    env: environment(env),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  process.on('exit', () => relay.kill());
  const [url] = await once(createInterface(relay.stdout), 'line');
  const { link } = JSON.parse(
    await succeed(process.execPath, [cli, 'share', project, '--json', '--relay', url], { env }),
  );
  const profile = mkdtempSync(join(scratch, 'profile-'));
  const visit = async <T>(body: (page: Page) => Promise<T>): Promise<T> => {
    const browser = await chromium.launchPersistentContext(profile, { executablePath, args: QUIET });
    try {
      await browser.addInitScript(() => localStorage.setItem('crabrix.name', 'Pat'));
      const page = await browser.newPage();
      await page.goto(link);
      return await body(page);
    } finally {
      await browser.close();
    }
  };
  await visit(timeRun);

  return async () => ({
    'First Run, pressed as soon as it can be, ms': await visit(timeRun),
    ...(await visit(async (page) => {
      await sleep(READING_MS);
      const first = await timeRun(page);
      const warm: number[] = [];
      while (warm.length < WARM_RUNS) {
        await sleep(LOOKING_MS);
        await playground(page).type(`const N${Date.now()}: u8 = 0;`);
        warm.push(await timeRun(page));
      }
      return {
        [`First Run, ${READING_MS / 1000} s after the page opens, ms`]: first,
        'Run after an edit, ms': median(warm),
      };
    })),
  });
}

const entrants = new Map([['Crabrix', await enter(ROOT)]]);
if (values.against) entrants.set(basename(resolve(values.against)), await enter(resolve(values.against)));
const names = [...entrants.keys()];
const rows = await hold({ entrants: names, measure: (name) => entrants.get(name)!() }, Number(values.rounds));
console.log(markdownTable([['work', ...names, 'other ÷ Crabrix'], ...rows]));
process.exit();
