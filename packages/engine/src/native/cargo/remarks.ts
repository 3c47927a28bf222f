import type { Diagnostic, JobResult } from '@crabrix/runtime';
import { COMPILE_ERROR, type Driver, engineError } from '../../backend.ts';
import { plainDiagnostic, projectPath } from '../../diagnostics.ts';

/** Cargo sets the verb of a status line flush right in twelve columns. */
const STATUS = /^(?=.{11}[a-z] ) *([A-Z][A-Za-z-]+) (.*)$/;
const REMARK = /^(warning|error)(?:\[\w+\])?: (.*)/;
/** These only count what the compiler has said already. */
const TALLY = /^(could not compile .*|build failed, waiting.*|.* generated \d+ warnings?.*)$/;
const PLACE = /^ *--> (.+?):(\d+):(\d+)$/m;
const MAX_LENGTH = 64 * 1024;

type Listener = Pick<Driver, 'texts' | 'note'>;

/** What Cargo itself writes to stderr: status lines, and warnings and errors that are not the compiler's. */
export class CargoRemarks {
  /** All but the status lines. */
  text = '';
  readonly #status: (verb: string, subject: string) => unknown;
  #line = Buffer.alloc(0);

  /** `status` returns true for the last line that is Cargo's. */
  constructor(status: (verb: string, subject: string) => unknown) {
    this.#status = status;
  }

  /** Returns what follows Cargo's last line, once that has come. */
  write(bytes: Buffer): Buffer | undefined {
    const pending = Buffer.concat([this.#line, bytes]);
    let from = 0;
    for (const { index, 0: ending } of pending.toString('latin1').matchAll(/\r\n|[\r\n]/g)) {
      // A progress bar is wiped with spaces or with this escape.
      const line = pending.toString('utf8', from, index).replaceAll('\x1b[K', '').trimEnd();
      from = index + ending.length;
      const [, verb, subject = ''] = STATUS.exec(line) ?? [];
      if (verb && this.#status(verb, subject)) return pending.subarray(from);
      if (!verb && (line || ending !== '\r')) this.#keep(line);
    }
    this.#line = pending.subarray(from, from + MAX_LENGTH);
    return undefined;
  }

  /** Shows what Cargo has remarked on since the last call, and gives the errors. */
  report(listener: Listener): Diagnostic[] {
    const { texts } = listener;
    const diagnostics = this.text.split(/^(?=(?:warning|error)(?:\[\w+\])?: )/m).flatMap((rendered) => {
      const [, level, message = ''] = REMARK.exec(rendered) ?? [];
      if (!level || (TALLY.test(message) && !rendered.includes('Caused by:'))) return [];
      const [, name = '', line, column] = PLACE.exec(rendered) ?? [];
      const path = projectPath(name.replace(/^\/?project\//, ''), texts) ?? projectPath(name, texts);
      const place = path ? { path, line: Number(line), column: Number(column) } : undefined;
      return {
        ...plainDiagnostic(level as Diagnostic['level'], message, place),
        rendered: `${rendered.trimEnd()}\n\n`,
      };
    });
    this.text = '';
    for (const diagnostic of diagnostics) listener.note(diagnostic);
    return diagnostics.filter(({ level }) => level === 'error');
  }

  /** The result of a Cargo that gave up before it ran anything. */
  failure(code: number, listener: Listener): JobResult {
    const { text } = this;
    const [error] = this.report(listener);
    if (error) return { ...COMPILE_ERROR, message: error.message };
    return /^error: /m.test(text) ? COMPILE_ERROR : engineError(`Cargo ended with code ${code}. ${text}`.trim());
  }

  /** The end is what explains a failure. */
  #keep(line: string): void {
    this.text += `${line}\n`;
    if (this.text.length > 2 * MAX_LENGTH)
      this.text = `${this.text.slice(0, MAX_LENGTH / 2)}\n…\n${this.text.slice(-MAX_LENGTH)}`;
  }
}
