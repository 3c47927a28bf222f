import type { JobRequest, JobResult, SourceLocation, TestCase, TestCounts } from '@crabrix/runtime';

const BEGINNING = /^running \d+ tests?$/;
const VERDICT = /^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (.*)$/;
const STATUS = /(?:^|\s)(ok|FAILED|ignored)(?:$|, | \(| <)/;
const STATUSES = { ok: 'passed', FAILED: 'failed', ignored: 'ignored' } as const;
const SECTION = /^---- (.+) stdout ----$/;
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; \d+ measured; (\d+) filtered out/;
const PANIC = /panicked at (.+?):(\d+):\d+:?$/gm;
const DOC_TEST = /^(.+?) - .*\(line (\d+)\)$/;
const BACKTRACE_HINT = /^note: run with `RUST_BACKTRACE=1`.*\n?/m;
const MAX_LINE = 64 * 1024;

export function runsTests({ operation, filter }: JobRequest): boolean {
  return operation === 'test' || (operation === 'debug' && !!filter);
}

/** What goes to a test program, after Cargo's `--`. */
export function harnessArguments({ operation, filter, exact, includeIgnored, args = [] }: JobRequest): string[] {
  return [
    ...(filter ? [filter] : []),
    ...(filter && exact ? ['--exact'] : []),
    ...(includeIgnored ? ['--include-ignored'] : []),
    // A person who steps through a test wants its output as it comes, from one test at a time.
    ...(operation === 'debug' ? ['--nocapture', '--test-threads=1'] : []),
    ...args,
  ];
}

/** One test program, from its first line to its summary. */
interface Suite {
  name?: string;
  counts: TestCounts;
  /** The lines that each failed test printed. */
  failures: Map<string, string[]>;
  /** The failure whose output is being read. */
  section?: string[];
  /** With one thread, libtest names a test before it runs, and gives the status after whatever it printed. */
  begun?: string;
}

const none = (): TestCounts => ({ passed: 0, failed: 0, ignored: 0 });

/** Reads what libtest prints to stdout, for any number of test programs in turn. Stable Rust has no other format. */
export class TestReader {
  readonly #emit: (counts: TestCounts, test?: TestCase) => void;
  readonly #locate: (path: string) => string | undefined;
  readonly #names: string[] = [];
  #ended = none();
  #suite?: Suite;
  #line = '';
  #filteredOut = 0;
  #ranOwnHarness = false;
  /** How many test programs ended with tests that nothing went on to run. */
  #leftEarly = 0;

  /** `locate` gives the project's path for one that a test printed, if it is the project's. */
  constructor(emit: (counts: TestCounts, test?: TestCase) => void, locate: (path: string) => string | undefined) {
    this.#emit = emit;
    this.#locate = locate;
  }

  get counts(): TestCounts {
    const [a, b] = [this.#ended, this.#suite?.counts ?? none()];
    return { passed: a.passed + b.passed, failed: a.failed + b.failed, ignored: a.ignored + b.ignored };
  }

  expect(name: string, harness: boolean): void {
    if (harness) this.#names.push(name);
    else this.#ranOwnHarness = true;
  }

  /** The last test program was cut short, and the next one runs every test that it left. */
  resume(): void {
    this.#leftEarly--;
  }

  write(text: string): void {
    const lines = (this.#line + text).split(/\r?\n/);
    this.#line = (lines.pop() ?? '').slice(0, MAX_LINE);
    for (const line of lines) this.#read(line);
  }

  /** Call when a test program, or the job, has ended. */
  flush(): void {
    if (this.#line) this.write('\n');
    if (this.#suite) this.#close(undefined);
  }

  /** Turns `ok` into `no-tests` or `incomplete`, where the tests that ran call for that. */
  judge(result: JobResult, filter: string | undefined): JobResult {
    const { passed, failed, ignored } = this.counts;
    if (result.outcome !== 'ok') return result;
    if (this.#leftEarly > 0) {
      const message = 'A test program exited before all of its tests had run. Look for a call of process::exit.';
      return { ...result, outcome: 'incomplete', message };
    }
    if (passed + failed > 0 || this.#ranOwnHarness) return result;
    let message = 'There are no tests. Add a function with #[test].';
    if (ignored > 0) message = `No test ran: ${ignored} ignored. Set includeIgnored to run ignored tests.`;
    else if (this.#filteredOut > 0)
      message = `No test ran: none of ${this.#filteredOut} matches ${JSON.stringify(filter ?? 'args')}.`;
    return { ...result, outcome: 'no-tests', message };
  }

  #read(line: string): void {
    const suite = this.#suite;
    if (suite?.section) this.#readFailures(suite, line);
    else if (BEGINNING.test(line)) {
      if (suite) this.#close(undefined);
      this.#suite = { name: this.#names.shift(), counts: none(), failures: new Map() };
    } else if (!suite) return;
    else if (SUMMARY.test(line)) this.#close(line);
    else if (line === 'failures:' || line === 'successes:') suite.section = [];
    else this.#readVerdict(suite, line);
  }

  #readVerdict(suite: Suite, line: string): void {
    const [, name = suite.begun, rest = line] = VERDICT.exec(line) ?? [];
    const word = STATUS.exec(rest)?.[1] as keyof typeof STATUSES | undefined;
    suite.begun = word ? undefined : name;
    if (!name || !word) return;
    const status = STATUSES[word];
    suite.counts[status]++;
    if (status === 'failed') suite.failures.set(name, []);
    this.#emit(this.counts, status === 'failed' ? undefined : this.#case(suite, name, status));
  }

  /** A failed test may print anything, even another run's summary. The real one follows the list of failures. */
  #readFailures(suite: Suite, line: string): void {
    const section = suite.section ?? [];
    const name = SECTION.exec(line)?.[1];
    const isSummary = SUMMARY.test(line);
    const listAt = isSummary ? section.lastIndexOf('failures:') : -1;
    const listed = isSummary ? section.slice(listAt + 1).filter(Boolean) : [];
    if (isSummary && (suite.counts.failed === 0 || listed.every((each) => each.startsWith('    ')))) {
      if (listAt >= 0) section.length = listAt;
      for (const each of listAt < 0 ? [] : listed)
        if (!suite.failures.has(each.trim())) suite.failures.set(each.trim(), []);
      this.#close(line);
    } else if (name) {
      suite.section = [];
      if (suite.failures.has(name) || suite.failures.size === 0) suite.failures.set(name, suite.section);
    } else section.push(line);
  }

  /** The summary's counts stand, since a test's own output can break up the line that gives its status. */
  #close(summary: string | undefined): void {
    const suite = this.#suite as Suite;
    const [, passed, failed, ignored, filteredOut = 0] = (SUMMARY.exec(summary ?? '') ?? []).map(Number);
    if (summary) suite.counts = { passed: passed ?? 0, failed: failed ?? 0, ignored: ignored ?? 0 };
    else this.#leftEarly++;
    this.#filteredOut += filteredOut;
    this.#ended = this.counts;
    this.#suite = undefined;
    for (const [name, lines] of suite.failures) {
      const output = lines.join('\n').replace(BACKTRACE_HINT, '').trim();
      this.#emit(this.counts, { ...this.#panicPlace(output), ...this.#case(suite, name, 'failed'), output });
    }
    this.#emit(this.counts);
  }

  #case({ name: suite }: Suite, name: string, status: TestCase['status']): TestCase {
    return { name, status, ...(suite && { suite }), ...this.#place(DOC_TEST.exec(name)) };
  }

  /** The last panic in the project's own code is the one that ended the test. */
  #panicPlace(output: string): SourceLocation | undefined {
    return [...output.matchAll(PANIC)].map((match) => this.#place(match)).findLast(Boolean);
  }

  #place(match: RegExpMatchArray | null): SourceLocation | undefined {
    const path = match?.[1] && this.#locate(match[1]);
    return path ? { path, line: Number(match[2]) } : undefined;
  }
}
