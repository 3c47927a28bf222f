import type { Example } from './examples.ts';

/** Documentation tests are separate programs, so libtest's part is played here: choosing them, and reporting. */

export function nameOf({ path, item, line }: Example): string {
  return `${path} - ${item && `${item} `}(line ${line})`;
}

const TAKES_VALUE = ['--skip', '--test-threads', '--color', '--format', '--logfile'];

/** The examples that these arguments choose, sorted. Those that stay ignored keep their flag. */
export function choose(examples: Example[], args: string[]): Example[] {
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? [arg]);
  const filters = words.filter((word, at) => !word.startsWith('-') && !TAKES_VALUE.includes(words[at - 1] ?? ''));
  const skips = words.filter((_, at) => words[at - 1] === '--skip');
  const matches = (example: Example) => (text: string) =>
    words.includes('--exact') ? nameOf(example) === text : nameOf(example).includes(text);
  const runsIgnored = words.includes('--ignored') || words.includes('--include-ignored');
  return examples
    .filter((example) => (filters.length === 0 || filters.some(matches(example))) && !skips.some(matches(example)))
    .filter(({ ignore }) => (ignore || !words.includes('--ignored')) && !words.includes('--list'))
    .map((example) => ({ ...example, ignore: example.ignore && !runsIgnored }))
    .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}

export class Report {
  readonly #print: (text: string) => void;
  readonly #counts = { ok: 0, FAILED: 0, ignored: 0 };
  readonly #failures: [name: string, output: string][] = [];

  constructor(total: number, print: (text: string) => void) {
    this.#print = print;
    print(`\nrunning ${total} test${total === 1 ? '' : 's'}\n`);
  }

  add(example: Example, status: 'ok' | 'FAILED' | 'ignored', output = ''): void {
    const mode = example.compileFail ? ' - compile fail' : example.noRun ? ' - compile' : '';
    this.#print(`test ${nameOf(example)}${mode} ... ${status}\n`);
    this.#counts[status]++;
    if (status === 'FAILED') this.#failures.push([nameOf(example), output]);
  }

  /** Whether none failed. */
  end(filteredOut: number): boolean {
    const { ok, FAILED, ignored } = this.#counts;
    if (FAILED > 0) {
      const outputs = this.#failures.map(([name, output]) => `---- ${name} stdout ----\n${output.trim()}\n\n`);
      this.#print(
        `\nfailures:\n\n${outputs.join('')}\nfailures:\n${this.#failures.map(([name]) => `    ${name}\n`).join('')}`,
      );
    }
    const counts = `${ok} passed; ${FAILED} failed; ${ignored} ignored; 0 measured; ${filteredOut} filtered out`;
    this.#print(`\ntest result: ${FAILED > 0 ? 'FAILED' : 'ok'}. ${counts}\n\n`);
    return FAILED === 0;
  }
}
