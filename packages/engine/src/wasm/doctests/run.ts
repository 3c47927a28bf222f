import type { JobResult } from '@crabrix/runtime';
import { COMPILED, exited, type Observer, unsupported } from '../../backend.ts';
import type { Crate } from '../cargo/build.ts';
import { isBeyondEngine, type LeaveOut, type Performed, type Runner, type TestRun } from '../cargo/runner.ts';
import { step } from '../cargo/step.ts';
import { DEAF } from '../compiler.ts';
import { READS_ARGUMENTS } from '../facades.ts';
import { explainAge } from '../features.ts';
import { type Example, findExamples } from './examples.ts';
import { choose, nameOf, Report } from './harness.ts';
import { type Conventions, exampleProgram, readConventions } from './program.ts';

const MAX_OUTPUT = 16 * 1024;
const NOTHING: Performed = { result: COMPILED, read: [] };
const DOCUMENTED = /\/[/*]!|\/\/\/|\/\*\*|\bdoc\b/;

/** Runs each example in a library's documentation as a program of its own, as rustdoc does. */
export async function runDocTests(runner: Runner, crate: Crate, run: TestRun, omit: LeaveOut): Promise<Performed> {
  const { context } = runner;
  const { compileMs, runMs } = context.compiler.limits;
  if (!context.sources.mention(DOCUMENTED, context.sources.reach(crate.target.path))) return NOTHING;
  const { expanded, ...expansion } = await expand(runner, crate);
  const { read } = expansion;
  if (expansion.result.outcome !== 'ok') return expansion;
  const files = Object.fromEntries(read.map((path) => [path, context.sources.texts[path] ?? '']));
  const all = findExamples(expanded, crate.target.path, files);
  const examples = choose(all, run.args);
  if (all.length === 0) return NOTHING;
  const conventions = readConventions(expanded, crate.target.name);

  const work = async ({ signal }: { signal: AbortSignal }, observer: Observer): Promise<JobResult> => {
    observer.running();
    run.announce(observer);
    const report = new Report(examples.length, (text) => observer.output('stdout', new TextEncoder().encode(text)));
    const test = async (example: Example): Promise<void> => {
      if (example.ignore) return report.add(example, 'ignored');
      const late = AbortSignal.timeout(compileMs + runMs);
      const { result, lacks, output } = await attempt(
        runner,
        crate,
        example,
        conventions,
        AbortSignal.any([signal, late]),
      );
      if (isBeyondEngine(result)) return omit(nameOf(example), result, lacks);
      const complaint = judge(example, result);
      report.add(example, complaint ? 'FAILED' : 'ok', `${output}\n${complaint}`);
    };
    try {
      await Promise.all(examples.map((example) => context.libraries.inTurn(test, example)));
    } catch (error) {
      if ((error as Error).name !== 'TimeoutError') throw error;
      const message = `A documentation test took over ${(compileMs + runMs) / 1000} seconds and was stopped.`;
      return { outcome: 'timeout', exitCode: null, message };
    }
    return exited(report.end(all.length - examples.length) ? 0 : 101);
  };
  return { read, result: await step(context, work, { runMs: (compileMs + runMs) * (examples.length + 1) }) };
}

/** The library with its modules, macros and `cfg`s expanded as for rustdoc. */
async function expand(runner: Runner, crate: Crate): Promise<Performed & { expanded: string }> {
  // As the library itself, but with the dev-dependencies that code under `cfg(doctest)` may name.
  const compilation = runner.build.compilation({ ...crate, role: 'test', target: { ...crate.target, harness: false } });
  const args = [
    ...compilation.args.filter((arg) => arg !== '--cfg=test'),
    '--crate-type=lib',
    '--cfg=doc',
    '--cfg=doctest',
    '--cap-lints=allow',
  ];
  const decoder = new TextDecoder();
  let expanded = '';
  let performed: Performed | undefined;
  const result = await step(runner.context, async (controls, observer) => {
    const output = (_: string, bytes: Uint8Array) => {
      expanded += decoder.decode(bytes, { stream: true });
    };
    performed = await runner.perform(crate, { ...compilation, goal: 'expand', args }, controls, {
      ...observer,
      output,
    });
    return performed.result;
  });
  return { read: [], ...performed, result, expanded };
}

async function attempt(
  runner: Runner,
  crate: Crate,
  example: Example,
  conventions: Conventions,
  signal: AbortSignal,
): Promise<Performed & { output: string }> {
  const { path, noRun, compileFail, testHarness } = example;
  const edition = (example.edition ?? crate.target.edition) as Crate['target']['edition'];
  const compilation = runner.build.compilation({ ...crate, target: { ...crate.target, path, edition } });
  const source = exampleProgram(example, conventions);
  let output = '';
  let tooNew: string | undefined;
  const keep = (text: string) => {
    if (output.length < MAX_OUTPUT) output += text.slice(0, MAX_OUTPUT);
  };
  const performed = await runner.perform(
    crate,
    {
      ...compilation,
      goal: noRun || compileFail ? 'check' : 'run',
      args: [...compilation.args, ...(testHarness ? ['--test'] : [])],
      // It takes the place of its own file, so that panics and errors name the right line.
      sources: { [path]: source },
      readsArguments: READS_ARGUMENTS.test(source),
      rewrite: { root: path, edition, paths: [path] },
    },
    { signal },
    {
      ...DEAF,
      output: (_, bytes) => keep(new TextDecoder().decode(bytes)),
      fault: ({ rendered }) => keep(rendered),
      diagnostic(diagnostic) {
        if (diagnostic.level !== 'error') return;
        tooNew ??= explainAge(diagnostic);
        keep(diagnostic.rendered ?? diagnostic.message);
      },
    },
  );
  return { ...performed, ...(tooNew && { result: unsupported(tooNew) }), output };
}

/** Why the test fails, or nothing. */
function judge({ compileFail, shouldPanic, noRun }: Example, { outcome, exitCode, message }: JobResult): string {
  if (compileFail) return outcome === 'compile-error' ? '' : 'It compiled, although it is marked `compile_fail`.';
  if (outcome === 'compile-error') return 'It did not compile.';
  if (outcome === 'ok') return shouldPanic && !noRun ? 'It succeeded, although it is marked `should_panic`.' : '';
  if (exitCode === null) return message ?? outcome;
  return shouldPanic ? '' : `It exited with ${exitCode}.`;
}
