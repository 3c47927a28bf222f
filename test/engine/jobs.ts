import type { Diagnostic, Engine, EngineJob, JobEvent, JobRequest, Pause } from '@crabrix/runtime';

export type JobOptions = Partial<JobRequest> & {
  /** Continues by default. */
  onPause?(job: EngineJob, pauses: Pause[]): void;
  onEvent?(job: EngineJob, event: JobEvent): void;
};

/** Runs a job to its end and gathers all that it reported. A string is the text of main.rs. */
export async function perform(engine: Engine, source: string | Record<string, string>, options: JobOptions = {}) {
  const { onPause = (job) => job.continue(), onEvent, ...request } = options;
  const files = typeof source === 'string' ? { 'main.rs': source } : source;
  const seen = {
    stdout: '',
    stderr: '',
    states: [] as string[],
    diagnostics: [] as Diagnostic[],
    pauses: [] as Pause[],
  };
  const job = engine.start({ files, entryFile: 'main.rs', edition: '2021', operation: 'run', ...request }, (event) => {
    if (event.kind === 'state') seen.states.push(event.state);
    else if (event.kind === 'diagnostic') seen.diagnostics.push(event.diagnostic);
    else if (event.kind !== 'paused') seen[event.kind] += event.text;
    else {
      seen.pauses.push(event.pause);
      onPause(job, seen.pauses);
    }
    onEvent?.(job, event);
  });
  const result = await job.result;
  return { ...result, ...seen };
}
