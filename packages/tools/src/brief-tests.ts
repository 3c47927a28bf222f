import type { JobStatus } from '@crabrix/sdk';

/** In characters of JSON. */
const ROOM = { failures: 3000, outputs: 1500, warnings: 1000 };
const SUMMARY = /^test result: .* (?:[1-9]\d* passed|[1-9]\d* failed);.*\n/gm;
const CARGO_STEP = /^(?: +(?:Running|Doc-tests) |error: (?:(?:doc)?test|\d+ targets?) failed| {4}`).*\n/gm;

/** The items up to and including the one that fills `room`. */
function leading<Item>(items: Item[], room: number): Item[] {
  let left = room;
  return items.filter((item) => {
    const fits = left > 0;
    left -= JSON.stringify(item).length;
    return fits;
  });
}

/**
 * A test job's result for a model: the counts and the failures, without the list of passes and Cargo's steps.
 * One that broke off keeps its log, which is then the only explanation.
 */
export function briefTests(status: JobStatus): JobStatus {
  const { job, outcome, tests, stdout, stderr, diagnostics } = status;
  const isExplained = outcome === 'failed' ? !!tests?.failures.length : outcome === 'ok' || outcome === 'incomplete';
  if (!tests || !isExplained) return status;
  const { stdout: isLong, ...nextCursors } = status.nextCursors;
  const summaries = stdout.match(SUMMARY) ?? [];
  const warnings = leading(diagnostics, ROOM.warnings);
  const told = leading(tests.failures, ROOM.outputs).length;
  const failures = leading(
    tests.failures.map((failure, index) => (index < told ? failure : { ...failure, output: '' })),
    ROOM.failures,
  );
  const why =
    told < tests.failed
      ? 'Not every failure is shown in full. Run one with filter, or read the log'
      : 'The full log, seldom needed';
  return {
    ...status,
    tests: { ...tests, failures },
    stdout: isLong || summaries.length > 3 ? '' : summaries.join(''),
    stderr: stderr.replace(CARGO_STEP, ''),
    diagnostics: warnings,
    nextCursors: warnings.length < diagnostics.length ? { ...nextCursors, diagnostics: warnings.length } : nextCursors,
    action: `${why}: crabrix_runtime_inspect {"job":"${job}","operation":"stdout"}`,
  };
}
