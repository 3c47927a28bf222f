import { execFile } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { createRelay } from '@crabrix/relay';
import { Crabrix, type JobStatus } from '@crabrix/sdk';
import { type Answer, cargoAnswer } from './reference.ts';

const CLI = resolve(import.meta.dirname, '../../dist/cli.js');
const WAIT = { waitMs: 25_000 };

const isProject = (folder: string) => existsSync(join(folder, 'Cargo.toml'));

export function projectsIn(folder: string): string[] {
  return isProject(folder)
    ? [resolve(folder)]
    : readdirSync(folder)
        .map((name) => resolve(folder, name))
        .filter(isProject);
}

/** Does what a user does: `crabrix share`, with no options, and then Test. */
async function testShared(
  project: string,
  engine: 'wasm' | 'native',
): Promise<Pick<JobStatus, 'outcome' | 'tests' | 'message'>> {
  const relay = await createRelay({ port: 0 });
  const crabrix = new Crabrix({ allowRun: true, engine });
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [
      CLI,
      'share',
      project,
      '--json',
      '--relay',
      relay.url,
    ]);
    const { link, creatorKey } = JSON.parse(stdout);
    await crabrix.connect(link, { creatorKey });
    let status = await crabrix.start('self', 'test', 'latest', WAIT);
    while (!status.outcome) status = await crabrix.inspect('self', 'latest', status.job, 'status', WAIT);
    await crabrix.endRoom();
    const error = status.diagnostics.find(({ level }) => level === 'error');
    return {
      ...status,
      message: status.message ?? error?.message ?? status.tests?.failures.map(({ name }) => name).join(', '),
    };
  } catch (error) {
    return { outcome: 'engine-error', message: error.message };
  } finally {
    crabrix.close();
    await relay.close();
  }
}

const cell = ({ outcome, passed, failed }: { outcome: unknown; passed: number; failed: number }) =>
  `${outcome}, ${passed} / ${failed}`;

/** Prints a table of each project's passed and failed tests, under Cargo and on each engine. */
export async function compareProjects(folder: string, engines: ('wasm' | 'native')[], only?: string[]) {
  const projects = projectsIn(folder).filter((project) => !only || only.includes(basename(project)));
  // Cargo's answers are kept beside a set of projects, never inside one.
  const cache = isProject(folder) ? join(tmpdir(), `crabrix-answers-${process.pid}`) : join(folder, '.answers');
  for (const engine of engines) {
    const tally = { equal: 0, wronglyOk: 0 };
    console.log(`| project | cargo test: passed / failed | ${engine} engine | |\n| --- | --- | --- | --- |`);
    for (const project of projects) {
      const cargo: Answer = cargoAnswer(project, resolve(cache));
      const { outcome, tests: { passed = 0, failed = 0 } = {}, message = '' } = await testShared(project, engine);
      const sameCounts = passed === cargo.passed && failed === cargo.failed;
      const isEqual = sameCounts && (outcome === 'no-tests' ? 'ok' : outcome) === cargo.outcome;
      const isWronglyOk = outcome === 'ok' && (cargo.outcome !== 'ok' || passed < cargo.passed);
      tally.equal += Number(isEqual);
      tally.wronglyOk += Number(isWronglyOk);
      const remark = isEqual
        ? ''
        : `${isWronglyOk ? 'WRONGLY OK' : 'DIFFERS'} ${message.replace(/\s+/g, ' ').slice(0, 300)}`;
      console.log(`| ${basename(project)} | ${cell(cargo)} | ${cell({ outcome, passed, failed })} | ${remark} |`);
    }
    console.log(
      `\n${engine}: ${tally.equal} of ${projects.length} equal Cargo's answer; ${tally.wronglyOk} wrongly ok\n`,
    );
    if (tally.equal < projects.length) process.exitCode = 2;
  }
  if (isProject(folder)) rmSync(cache, { recursive: true, force: true });
}
