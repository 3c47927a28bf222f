import type { ProjectView } from '@crabrix/project';
import type { Job, Operation } from '@crabrix/runtime';

/** What a person asked for, which can be asked again elsewhere. */
export interface Wish {
  operation: Operation;
  /** The whole name of the one test to run or debug. */
  test?: string;
}

/** The job in the output pane. */
export interface Shown {
  job: Job;
  /** The project when it started, which its line numbers refer to. */
  source: ProjectView;
  /** Absent for another's job. */
  wish?: Wish;
  /** The controller who started it here under a grant. */
  requester?: string;
  /** The participant whose device runs it, when that is not this one. */
  host?: string;
  /** Whether the wasm engine runs it, here or there. */
  interpreted: boolean;
}
