import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createNativeEngine, createWasmEngine } from '@crabrix/engine/node';
import type { Engine, JobRequest } from '@crabrix/runtime';
import { perform } from '../engine/jobs.ts';

/** Debug steps through this many pauses, reading the locals at each, and then continues. */
const STEPS = 40;

type Edition = JobRequest['edition'];

/** Tests finish in any order, and their summary holds a time. */
function comparable(stdout: string, tests: boolean): string {
  const verdicts = stdout.match(/^test \S+|\b(ok|FAILED|ignored)$|\d+ passed; \d+ failed/gm);
  return tests ? String(verdicts?.sort()) : stdout;
}

/** What plain rustc makes of a file, or why that is no reference. */
async function reference(path: string, source: string, tests: boolean, edition: Edition, scratch: string) {
  const program = join(scratch, 'program');
  const args = [basename(path), `--edition=${edition}`, '-o', program, ...(tests ? ['--test'] : [])];
  if (spawnSync('rustc', args, { cwd: dirname(path) }).status !== 0) return 'plain rustc does not build it';
  const run = () => {
    const { stdout, status } = spawnSync(program, { cwd: scratch, env: {}, encoding: 'utf8', timeout: 30_000 });
    return { stdout: comparable(stdout, tests), exitCode: status };
  };
  const runs = Array.from({ length: 5 }, run);
  // A program that prints the time repeats itself within one second.
  if (source.includes('SystemTime')) runs.push(await setTimeout(1000).then(run));
  return new Set(runs.map((each) => JSON.stringify(each))).size === 1 ? runs[0]! : 'its output varies from run to run';
}

/** Compares each .rs file under a folder with plain rustc. */
export async function compareFiles(folder: string, names: Engine['name'][], edition: Edition, withTests: boolean) {
  const scratch = mkdtempSync(join(tmpdir(), 'crabrix-compare-'));
  const engines = await Promise.all(names.map((name) => (name === 'wasm' ? createWasmEngine() : createNativeEngine())));
  const tally = new Map<string, { matched: number; of: number }>();
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.rs'));
  for (const path of paths.sort()) {
    const entryFile = basename(path);
    const source = readFileSync(join(folder, path), 'utf8');
    for (const tests of withTests && source.includes('#[test]') ? [false, true] : [false]) {
      const expected = await reference(join(folder, path), source, tests, edition, scratch);
      if (typeof expected === 'string') {
        console.log(`skipped ${path}: ${expected}`);
        continue;
      }
      for (const engine of engines) {
        for (const operation of tests ? (['test'] as const) : (['run', 'debug'] as const)) {
          const job = await perform(
            engine,
            { [entryFile]: source },
            {
              entryFile,
              edition,
              operation,
              onPause: (paused, { length }) => (length < STEPS ? paused.step('into') : paused.continue()),
            },
          );
          // A function that the debugger had to leave out counts against it, even though the output is right.
          const obstacle = job.diagnostics.find(({ message }) => message.startsWith('The debugger cannot'));
          const same = comparable(job.stdout, tests) === expected.stdout && job.exitCode === expected.exitCode;
          const row = `${engine.name} ${operation}`;
          const { matched, of } = tally.get(row) ?? { matched: 0, of: 0 };
          tally.set(row, { matched: matched + Number(same && !obstacle), of: of + 1 });
          if (same && !obstacle) continue;
          const error = job.diagnostics.find(({ level }) => level === 'error');
          const reason =
            job.message ?? (error ?? obstacle)?.message ?? `exit code ${job.exitCode}, ${JSON.stringify(job.stdout)}`;
          console.log(`DIFFERS ${path} (${row}): ${job.outcome}: ${reason}`);
          process.exitCode = 2;
        }
      }
    }
  }
  for (const [row, { matched, of }] of tally) console.log(`${row}: ${matched} of ${of} match`);
  if (tally.size === 0) {
    console.error('There was nothing to compare.');
    process.exitCode = 1;
  }
  rmSync(scratch, { recursive: true });
}
