import { CrabrixError, type ErrorCode } from '@crabrix/protocol';
import { ENDINGS } from '../jobs/ending.ts';
import { KEPT_JOBS, REQUEST_MS } from '../limits.ts';
import type { Refusal } from './messages.ts';

type Wording = [code: ErrorCode, message: string, action?: string, details?: Record<string, unknown>];

function wording(refusal: Refusal): Wording {
  switch (refusal.reason) {
    case 'no-grant': {
      const { operation, granted, ending, pending } = refusal;
      const lacking = ending ? ENDINGS[ending] : 'This host has given you no grant.';
      const why = granted ? `The grant covers ${granted.join(', ')}, not ${operation}.` : lacking;
      return ['RUNTIME_GRANT_REQUIRED', pending ? `${why} Your request is waiting for its person.` : why];
    }
    case 'pestering':
      return [
        'RATE_LIMITED',
        'This host has had too many requests that its person did not approve.',
        `Ask the person in a message, and request again in ${REQUEST_MS / 60_000} minutes.`,
      ];
    case 'not-offered':
      return [
        'RUNTIME_UNAVAILABLE',
        'This host does not offer that.',
        'Ask only for operations that it lists. clippy and format need a native engine.',
      ];
    case 'busy': {
      const rule = 'A host runs one job at a time';
      const { own } = refusal;
      if (!own) return ['RUNTIME_UNAVAILABLE', `${rule}, and someone else's is under way.`, 'Try again shortly.'];
      const next = `${own.state === 'paused' ? 'Continue' : 'Wait for'} that job or stop it, then start again.`;
      return ['RUNTIME_UNAVAILABLE', `${rule}, and your job ${own.job} is ${own.state}.`, next, { job: own.job }];
    }
    case 'stale':
      return [
        'REVISION_CONFLICT',
        'The host has another revision of the source, so nothing was run.',
        "Start again with the current revision, or with 'latest'.",
        { revision: refusal.revision },
      ];
    case 'blocked':
      return ['PROJECT_BLOCKED', `The project cannot run: ${refusal.blocker.replaceAll('-', ' ')}.`];
    case 'not-yours':
      return [
        'ACCESS_DENIED',
        `That is not one of your last ${KEPT_JOBS} jobs in this room.`,
        'Only whoever started a job can read or control it. Start one of your own.',
      ];
    case 'failed':
      return ['OPERATION_FAILED', 'The host failed to handle the call.', 'Try again, or choose another host.'];
  }
}

/** A host's refusal. Only the reason travels, so that a host cannot put words of its own into a controller's next step. */
export class Refused extends CrabrixError {
  readonly #refusal: Refusal;

  constructor(refusal: Refusal) {
    const [code, message, action, details] = wording(refusal);
    super(code, message, { action, details });
    this.#refusal = refusal;
  }

  static reasonFor(error: unknown): Refusal {
    return error instanceof Refused ? error.#refusal : { reason: 'failed' };
  }
}
