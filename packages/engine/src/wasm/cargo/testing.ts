import type { JobResult } from '@crabrix/runtime';
import { exited, type Observer } from '../../backend.ts';
import { plainDiagnostic } from '../../diagnostics.ts';
import { harnessArguments } from '../../libtest.ts';
import { runDocTests } from '../doctests/run.ts';
import { NO_SYSTEM_CALL } from '../verdict.ts';
import { type Crate, USE_CARGO } from './build.ts';
import {
  inWords,
  isBeyondEngine,
  type LeaveOut,
  lacking,
  type Performed,
  type Runner,
  type TestRun,
} from './runner.ts';

const MAX_STARTS = 12;

/** All that a program has printed when it is cut short in a test, if no test wrote past the harness and hid a verdict. */
const CUT_IN_TEST = /^\nrunning .*\n(test .* \.\.\. (ok|FAILED|ignored.*)\n)*test .* \.\.\. $/;

/** Names a test program to the job, and to whoever reads its output, as Cargo does. */
export function announcer({ context: { driver } }: Runner, { target, role }: Crate): (observer: Observer) => void {
  const title = role === 'doctest' ? `   Doc-tests ${target.name}` : `     Running ${target.path}`;
  return (observer) => {
    driver.suite(target.path, target.harness || role === 'doctest');
    observer.output('stderr', new TextEncoder().encode(`${title}\n`));
  };
}

/** As `cargo test --no-fail-fast`. What the engine cannot do is left out and named, and the rest still runs. */
export async function testAll(runner: Runner, crates: Crate[]): Promise<JobResult> {
  const { driver } = runner.context;
  /** What was left out, by why. */
  const omitted = new Map<string, string[]>();
  const omit: LeaveOut = (what, { message = '' }, lacks) => {
    const why = lacks ? lacking(lacks) : message.replace(/\.?$/, '.');
    omitted.set(why, [...(omitted.get(why) ?? []), what]);
  };
  let failure: JobResult | undefined;
  for (const crate of crates) {
    const run = { args: harnessArguments(driver.request), announce: announcer(runner, crate) };
    const perform = { plain: () => runner.step(crate), test: runTests, doctest: runDocTests }[crate.role];
    const { result, lacks } = await perform(runner, crate, run, omit);
    if (result.outcome === 'compile-error' || result.outcome === 'stopped') return result;
    if (isBeyondEngine(result)) omit(crate.target.path, result, lacks);
    else if (result.outcome !== 'ok') failure ??= result;
  }
  const sentences = [...omitted].map(([why, what]) => `Left out: ${inWords(what)}. ${why}`);
  if (sentences.length > 0 && !sentences.join().includes('crabrix runner')) sentences.push(USE_CARGO);
  for (const sentence of sentences) driver.omit(sentence);
  if (!failure) return exited(0);
  const message = [failure.message ?? [], sentences].flat().join(' ');
  return message ? { ...failure, message } : failure;
}

/**
 * The interpreter ends a whole program at a call that it lacks, so the tests after that one get a new start. So does a
 * test that runs out of memory under the checks for undefined behaviour, without them: Cargo makes no such checks.
 */
async function runTests(runner: Runner, crate: Crate, run: TestRun, omit: LeaveOut): Promise<Performed> {
  // Only whole names can be skipped safely, and `--exact` would change what a filter means.
  const canResume = crate.target.harness && run.args.every((arg) => /^--(include-)?ignored$/.test(arg));
  const begun: string[] = [];
  const { driver } = runner.context;
  let hasFailed = false;
  let unchecked = !runner.build.compilation(crate).checked;
  for (let starts = 1; ; starts++) {
    let stdout = '';
    const hear = (text: string) => {
      stdout += text;
    };
    const skips = begun.length > 0 ? ['--exact', ...begun.flatMap((name) => ['--skip', name])] : [];
    const performed = await runner.step(crate, { ...run, args: [...run.args, ...skips], hear, unchecked });
    for (const name of performed.pruned?.names ?? []) omit(name, performed.result, performed.pruned?.lacks);
    const lines = [...stdout.matchAll(/^test (\S+) (?:- should panic )?\.\.\. (.*)/gm)];
    const [, culprit, status] = lines.at(-1) ?? [];
    const outputs = [...stdout.matchAll(/^---- (\S+) stdout ----$(.*?)(?=^---- |^failures:$)/gms)];
    const excused = outputs.filter(([, , text = '']) => NO_SYSTEM_CALL.test(text)).map(([, name]) => name as string);
    hasFailed ||= lines.some(([, name = '', each]) => each === 'FAILED' && !excused.includes(name));
    if (excused.length > 0) {
      for (const name of excused) omit(name, performed.result);
      return { read: [], result: exited(hasFailed || outputs.length > excused.length ? 101 : 0) };
    }
    const finished = lines.slice(0, -1).map(([, name]) => name as string);
    const canRetry = !unchecked && CUT_IN_TEST.test(stdout) && (canResume || finished.length === 0);
    if (performed.result.outcome === 'memory-limit' && canRetry && crate.target.harness) {
      const place = `From ${culprit} on, ${crate.target.path}`;
      driver.note(
        plainDiagnostic('warning', `${place} ran without the checks for undefined behaviour, to save memory.`),
      );
      driver.resumeSuite();
      begun.push(...finished);
      unchecked = true;
      continue;
    }
    const isCut = isBeyondEngine(performed.result);
    if (isCut && culprit && status === '' && canResume && starts < MAX_STARTS) {
      omit(culprit, performed.result);
      begun.push(...finished, culprit);
      continue;
    }
    if (!hasFailed || !(isCut || performed.result.outcome === 'ok')) return performed;
    if (isCut) omit(`the rest of ${crate.target.path}`, performed.result);
    return { read: [], result: exited(101) };
  }
}
