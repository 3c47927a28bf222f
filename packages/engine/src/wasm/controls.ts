import type { JobResult } from '@crabrix/runtime';
import type { DebugBuild, Execution } from '../backend.ts';
import { TypedInput } from './stdin.ts';
import type { Task } from './task.ts';

/** How an execution reaches the tasks that make it up. */
export interface Controls {
  signal: AbortSignal;
  debug?: Task['debug'];
  input?: TypedInput;
}

export function launch(
  needs: { debug?: DebugBuild; interactive?: boolean },
  perform: (controls: Controls) => Promise<JobResult>,
): Execution {
  const killing = new AbortController();
  const input = needs.interactive ? new TypedInput() : undefined;
  const debug = needs.debug && {
    breakpoints: new Uint8Array(new SharedArrayBuffer(needs.debug.breakpoints.length)),
    action: new Int32Array(new SharedArrayBuffer(4)),
  };
  debug?.breakpoints.set(needs.debug?.breakpoints ?? []);
  return {
    // Whatever was begun beside a step that failed ends with it.
    result: perform({ signal: killing.signal, debug, input }).finally(() => killing.abort()),
    kill: () => killing.abort(),
    resume(action) {
      if (!debug) return;
      Atomics.store(debug.action, 0, action);
      Atomics.notify(debug.action, 0);
    },
    setBreakpoints: (table) => debug?.breakpoints.set(table),
    input: (text, close) => input?.write(text, close),
  };
}
