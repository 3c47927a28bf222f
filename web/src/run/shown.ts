import type { ProjectView } from '@crabrix/project';
import type { Job } from '@crabrix/runtime';

/** The job in the output pane. */
export interface Shown {
  job: Job;
  /** The project when it started, which its line numbers refer to. */
  source: ProjectView;
  /** The controller who started it here under a grant. */
  requester?: string;
  /** The participant whose device runs it, when that is not this one. */
  host?: string;
}
