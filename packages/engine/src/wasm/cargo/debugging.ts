import type { JobResult } from '@crabrix/runtime';
import { exited, unsupported } from '../../backend.ts';
import { harnessArguments } from '../../libtest.ts';
import type { Controls } from '../controls.ts';
import { Build, type Crate, externsOf, USE_CARGO } from './build.ts';
import { inWords, lacking, type Run, type Runner } from './runner.ts';
import { startStep, step } from './step.ts';
import { announcer } from './testing.ts';

export async function debugProgram(runner: Runner, crate: Crate): Promise<JobResult> {
  const { result, read } = await runner.step(crate);
  return result.outcome === 'ok' ? debug(runner, crate, read, { args: runner.context.driver.request.args }) : result;
}

/** Debugs the first test program that has a test of this name. */
export async function debugTest(runner: Runner, crates: Crate[]): Promise<JobResult> {
  const { context, build } = runner;
  const args = harnessArguments(context.driver.request);
  let refusal: JobResult | undefined;
  for (const crate of crates.filter(({ role, target }) => role === 'test' && target.harness)) {
    let listed = '';
    let read: string[] = [];
    const result = await step(context, async (controls, observer) => {
      const listing = { ...build.compilation(crate), goal: 'run' as const, program: { args: [...args, '--list'] } };
      const output = (_: string, bytes: Uint8Array) => {
        listed += new TextDecoder().decode(bytes);
      };
      const performed = await runner.perform(crate, listing, controls, { ...observer, running() {}, output });
      read = performed.read;
      if (performed.pruned) {
        const { names, lacks } = performed.pruned;
        context.driver.omit(`Left out: ${inWords(names)}. ${lacking(lacks)} ${USE_CARGO}`);
      }
      return performed.result;
    });
    if (result.outcome === 'unsupported') refusal ??= result;
    else if (result.outcome !== 'ok') return result;
    else if (/: test$/m.test(listed)) return debug(runner, crate, read, { args, announce: announcer(runner, crate) });
  }
  const isDocTest = / - .*\(line \d+\)$/.test(context.driver.request.filter ?? '');
  return isDocTest
    ? unsupported('A documentation test cannot be debugged. Copy it into a #[test].')
    : (refusal ?? exited(0));
}

/** The project's libraries are compiled again with checkpoints, and the pinned crates are not. */
function debug(runner: Runner, crate: Crate, read: string[], run: Run): Promise<JobResult> {
  const { context, build: plain } = runner;
  const { driver } = context;
  return driver.debug(
    (debugBuild, observer) => {
      const build = new Build(context, debugBuild);
      const running = () => {
        observer.running();
        run.announce?.(observer);
      };
      const work = async (controls: Controls) => {
        await build.compile([...externsOf(crate).values()], controls, observer);
        const program = { args: run.args, stdin: driver.request.stdin };
        const compilation = { ...build.compilation(crate), goal: 'run' as const, program };
        return (await runner.perform(crate, compilation, controls, { ...observer, running })).result;
      };
      return startStep(context, work, observer, debugBuild);
    },
    { paths: [...new Set([...read, ...plain.readFor(crate)])].filter((path) => path.endsWith('.rs')) },
  );
}
