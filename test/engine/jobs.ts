import {
  type Diagnostic,
  type Engine,
  type EngineJob,
  type JobEvent,
  type JobRequest,
  type Pause,
  type SourceFile,
  sourceFile,
  type TestCase,
  type TestCounts,
} from '@crabrix/runtime';

export type Source = string | Record<string, string> | SourceFile[];

export type JobOptions = Partial<Omit<JobRequest, 'files'>> & {
  /** Continues by default. */
  onPause?(job: EngineJob, pauses: Pause[]): void;
  onEvent?(job: EngineJob, event: JobEvent): void;
};

/** Runs a job to its end and gathers all that it reported. A string is the text of main.rs. */
export async function perform(engine: Engine, source: Source, options: JobOptions = {}) {
  const { onPause = (job) => job.continue(), onEvent, ...request } = options;
  const tree = typeof source === 'string' ? { 'main.rs': source } : source;
  const files = Array.isArray(tree) ? tree : Object.entries(tree).map(([path, text]) => sourceFile(path, text));
  const seen = {
    stdout: '',
    stderr: '',
    states: [] as string[],
    diagnostics: [] as Diagnostic[],
    pauses: [] as Pause[],
    tests: [] as TestCase[],
    counts: undefined as TestCounts | undefined,
    formatted: {} as Record<string, string>,
  };
  const job = engine.start({ files, entryFile: 'main.rs', edition: '2021', operation: 'run', ...request }, (event) => {
    if (event.kind === 'state') seen.states.push(event.state);
    else if (event.kind === 'diagnostic') seen.diagnostics.push(event.diagnostic);
    else if (event.kind === 'stdout' || event.kind === 'stderr') seen[event.kind] += event.text;
    else if (event.kind === 'formatted') seen.formatted[event.path] = event.text;
    else if (event.kind === 'test') {
      seen.counts = event.counts;
      if (event.test) seen.tests.push(event.test);
    } else if (event.kind === 'paused') {
      seen.pauses.push(event.pause);
      onPause(job, seen.pauses);
    }
    onEvent?.(job, event);
  });
  const result = await job.result;
  return { ...result, ...seen };
}
