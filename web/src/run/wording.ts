import { type Ending, type Job, Refused } from '@crabrix/runtime';
import { inOneLine } from '../explanation.ts';
import { baseName, count } from '../wording.ts';
import { outcomeWords } from './outcome.ts';
import type { Shown } from './shown.ts';

function successWords({ operation, diagnostics, formatting }: Job, ranTests: boolean): string {
  if (operation === 'clippy') {
    return diagnostics.length > 0 ? `Clippy has ${count(diagnostics.length, 'warning')}` : 'Clippy found nothing';
  }
  if (operation === 'format') {
    return formatting?.paths.length ? `Formatted ${count(formatting.paths.length, 'file')}` : 'Already formatted';
  }
  return ranTests ? 'Tests passed' : 'Finished';
}

export function stateWords({ job, wish }: Shown): string {
  const { state, outcome, exitCode, pause } = job.progress;
  if (pause) return `Paused at ${baseName(pause.location.path)}:${pause.location.line}`;
  if (!outcome)
    return job.operation === 'format' ? 'Formatting…' : `${state.replace(/^./, (first) => first.toUpperCase())}…`;
  if (wish?.test && (outcome === 'ok' || outcome === 'failed')) {
    return `${wish.test} ${outcome === 'ok' ? 'passed' : 'failed'}`;
  }
  if (outcome === 'ok') return successWords(job, job.operation === 'test');
  if (outcome === 'failed' && job.operation === 'test') return 'Tests failed';
  if (job.operation === 'format' && (outcome === 'failed' || outcome === 'compile-error')) return 'Not formatted';
  return outcome === 'failed' && exitCode ? `Failed with exit code ${exitCode}` : outcomeWords(outcome);
}

function endingWords(ending: Ending, { host, requester }: Shown): string {
  const [other, isGuest] = [host ?? requester ?? 'The other person', !!host];
  const words: Record<Ending, string> = {
    stopped: requester ? `${other} stopped it.` : '',
    'source-changed': 'The code was edited, so the paused run no longer matched it.',
    expired: isGuest
      ? `Your time on ${other}’s device ran out. Run again to ask anew.`
      : `${other}’s time here ran out.`,
    revoked: isGuest ? `${other} no longer allows you to run there.` : `You no longer allow ${other} to run here.`,
    'host-stopped': isGuest
      ? `${other} stopped it. Run again to ask anew.`
      : `You stopped it, so ${other} must ask again.`,
    released: isGuest ? '' : `${other} no longer needs this device.`,
    left: `${other} left or reloaded, or the connection was away for too long.`,
    frozen: 'The browser put the tab that ran it to sleep.',
    closed: isGuest ? `${other} stopped offering their device.` : '',
  };
  return words[ending];
}

/** An engine names options as a program passes them. */
const REWORDING: [RegExp, string][] = [
  [/Set includeIgnored to run ignored tests\./, 'Run one from the Tests tab.'],
  [/Debug one of its tests by giving its name as the filter/, 'Press Test and debug one of its tests from the list'],
  [/Choose ((?:bin|example) .*)\.$/, 'Under Options, choose $1.'],
  [/Run the job on a native engine, which `crabrix runner` offers/, 'Run it on the machine of someone who has Cargo'],
];

/** What there is to say of a job beyond its outcome, for a person. */
export function remarkOn(shown: Shown): string {
  const { ending, message = '' } = shown.job.progress;
  if (ending) return endingWords(ending, shown);
  return REWORDING.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
}

const BLOCKERS: Record<string, string> = {
  'no-entry': 'No file is set as the one to run. In the menu of a Rust file, choose “Set as entry”.',
};

/** Why a job did not start. `name` is that of the other device's person. */
export function refusalWords(error: unknown, name = 'The other person'): string {
  const refusal = error instanceof Refused ? Refused.reasonFor(error) : undefined;
  switch (refusal?.reason) {
    case 'busy':
      return `${name}’s device is busy with another job. It runs one at a time.`;
    case 'pestering':
      return `${name} has turned down too many requests for now. Send a message, and ask again in a few minutes.`;
    case 'not-offered':
      return `${name}’s device does not offer that.`;
    case 'failed':
      return `${name}’s device could not start it. Try again, or choose another under “Run on”.`;
    case 'blocked':
      return BLOCKERS[refusal.blocker] ?? inOneLine(error);
    default:
      return inOneLine(error);
  }
}
