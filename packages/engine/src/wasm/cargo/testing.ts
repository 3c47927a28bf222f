import type { JobResult } from '@crabrix/runtime';
import { exited, type Observer } from '../../backend.ts';
import { harnessArguments } from '../../libtest.ts';
import { runDocTests } from '../doctests/run.ts';
import { type Crate, USE_CARGO } from './build.ts';
import { inWords, type Run, type Runner } from './runner.ts';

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
  const omit = (what: string, { message = '' }: JobResult, lacks?: string[]) => {
    const why = lacks ? `The wasm engine lacks ${inWords(lacks)}.` : message.replace(/\.?$/, '.');
    omitted.set(why, [...(omitted.get(why) ?? []), what]);
  };
  let failure: JobResult | undefined;
  for (const crate of crates) {
    const run: Required<Run> = { args: harnessArguments(driver.request), announce: announcer(runner, crate) };
    const { result, lacks } =
      crate.role === 'doctest'
        ? { result: await runDocTests(runner, crate, run, omit), lacks: undefined }
        : await runner.step(crate, crate.role === 'test' ? run : undefined);
    if (result.outcome === 'compile-error' || result.outcome === 'stopped') return result;
    if (result.outcome === 'unsupported' || result.outcome === 'engine-error') omit(crate.target.path, result, lacks);
    else if (result.outcome !== 'ok') failure ??= result;
  }
  const sentences = [...omitted].map(([why, what]) => `Left out: ${inWords(what)}. ${why}`);
  if (sentences.length > 0 && !sentences.join().includes('crabrix runner')) sentences.push(USE_CARGO);
  for (const sentence of sentences) driver.omit(sentence);
  if (!failure) return exited(0);
  const message = [failure.message ?? [], sentences].flat().join(' ');
  return message ? { ...failure, message } : failure;
}
