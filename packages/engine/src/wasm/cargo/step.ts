import type { JobResult } from '@crabrix/runtime';
import { type DebugBuild, type DebugOptions, type Execution, type Observer, unsupported } from '../../backend.ts';
import { type Controls, launch } from '../controls.ts';
import { explainAge } from '../features.ts';
import type { Context } from './build.ts';
import { BuildFailure } from './libraries.ts';

type Work = (controls: Controls, observer: Observer) => Promise<JobResult>;

export function startStep({ driver }: Context, work: Work, observer: Observer, debug?: DebugBuild): Execution {
  return launch({ debug, interactive: driver.request.interactive }, (controls) =>
    work(controls, observer).catch((error) => {
      if (error instanceof BuildFailure) return error.result;
      throw error;
    }),
  );
}

/** One step under the job's caps. An error that Cargo's newer compiler would not give is not the project's. */
export async function step(context: Context, work: Work, time?: DebugOptions): Promise<JobResult> {
  let tooNew: string | undefined;
  const result = await context.driver.execute((observer) => {
    const diagnostic: Observer['diagnostic'] = (each) => {
      if (each.level === 'error') tooNew ??= explainAge(each);
      observer.diagnostic(each);
    };
    return startStep(context, work, { ...observer, diagnostic });
  }, time);
  return result.outcome === 'compile-error' && tooNew ? unsupported(tooNew) : result;
}
