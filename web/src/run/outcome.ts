import type { Outcome } from '@crabrix/runtime';

const WORDS: Record<Outcome, string> = {
  ok: 'Finished',
  'no-tests': 'No tests ran',
  incomplete: 'Only partly checked',
  'compile-error': 'Did not compile',
  failed: 'Failed',
  timeout: 'Ran out of time',
  'output-limit': 'Printed too much',
  'memory-limit': 'Ran out of memory',
  'stack-overflow': 'Overflowed its stack',
  unsupported: 'Not supported here',
  stopped: 'Stopped',
  'engine-error': 'The engine failed',
};

/** A peer can report any string. */
export function outcomeWords(outcome: string): string {
  return Object.hasOwn(WORDS, outcome) ? WORDS[outcome as Outcome] : 'Ended';
}
