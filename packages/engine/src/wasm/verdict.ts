import type { JobResult } from '@crabrix/runtime';
import {
  COMPILE_ERROR,
  COMPILED,
  engineError,
  exited,
  type Observer,
  outOfMemory,
  STACK_OVERFLOW,
  unsupported,
} from '../backend.ts';
import { mainSpan, plainDiagnostic, type RustcDiagnostic } from '../diagnostics.ts';
import type { JobLimits } from '../limits.ts';
import type { Ending, Report } from './task.ts';

/** What a shell reports for SIGABRT. */
const ABORTED = 134;

/** How a program shows the error that the interpreter gives for a call such as `realpath`, which Linux has. */
export const NO_SYSTEM_CALL = /code: 38, kind: Unsupported|unsupported \(os error 38\)/;

/** Passes a task's reports on to an observer, and works out what its ending means. */
export class Verdict {
  readonly #files: Record<string, string>;
  readonly #observer: Observer;
  readonly #limits: JobLimits;
  #running = false;
  #failure?: JobResult;
  #lacksCall = false;
  #printed = '';

  constructor(files: Record<string, string>, observer: Observer, limits: JobLimits) {
    this.#files = files;
    this.#observer = observer;
    this.#limits = limits;
  }

  hear(report: Report): void {
    if (report.kind === 'running') {
      this.#running = true;
      this.#observer.running();
    } else if (report.kind === 'diagnostic') this.#diagnose(report.diagnostic, report.unsupported);
    else if (report.kind === 'debugger') this.#observer.debugger(report.bytes);
    else if ('bytes' in report) {
      // A panic's message comes in pieces.
      const recent = this.#printed + new TextDecoder().decode(report.bytes);
      this.#lacksCall ||= NO_SYSTEM_CALL.test(recent);
      this.#printed = recent.slice(-64);
      this.#observer.output(report.kind, report.bytes);
    }
  }

  result(ending: Ending): JobResult {
    if (this.#failure) return this.#failure;
    if (ending.cause === 'exit' && ending.code !== 0 && this.#lacksCall) {
      return unsupported('The wasm engine lacks a system call that this needs, such as the one behind `canonicalize`.');
    }
    if (ending.cause === 'exit' && this.#running) return exited(ending.code & 255);
    if (ending.cause === 'exit' && ending.code === 0) return COMPILED;
    if (ending.cause === 'lacking') {
      return unsupported(`The wasm engine has no processes, devices or executable files: it lacks ${ending.path}.`);
    }
    if (ending.cause === 'depth') return STACK_OVERFLOW;
    // The 32-bit compiler panics on a size of 4 GiB or more.
    if (ending.cause === 'memory' || /TryFromIntError|capacity overflow/.test(ending.remarks)) {
      return outOfMemory(this.#limits);
    }
    const reason =
      /panicked at .*\n(.*)/.exec(ending.remarks)?.[1] ?? ('message' in ending ? ending.message : 'it gave up');
    return engineError(`The wasm engine's compiler crashed (${reason}). The native engine may run this program.`);
  }

  #diagnose(diagnostic: RustcDiagnostic, shortcoming: string | undefined): void {
    if (shortcoming) this.#failure ??= unsupported(shortcoming);
    if (diagnostic.level === 'error') this.#failure ??= this.#running ? this.#fault(diagnostic) : COMPILE_ERROR;
    if (!this.#running && /^(error|warning)$/.test(diagnostic.level)) this.#observer.diagnostic(diagnostic);
  }

  /** The interpreter ended the program. Its own report is mostly frames of the standard library, so this is rewritten. */
  #fault(diagnostic: RustcDiagnostic): JobResult {
    if (diagnostic.message.startsWith('resource exhaustion')) return outOfMemory(this.#limits);
    if (diagnostic.message.startsWith('abnormal termination')) return exited(ABORTED);
    const lacking = /^unsupported operation: (.*)/s.exec(diagnostic.message)?.[1];
    const message = lacking
      ? `The wasm engine has no network, processes or C libraries, and few system calls: ${lacking}`
      : diagnostic.message;
    const span = mainSpan(diagnostic, this.#files);
    const place = span && { path: span.file_name, line: span.line_start, column: span.column_start };
    this.#observer.fault(plainDiagnostic('error', message, place));
    return { outcome: lacking ? 'unsupported' : 'failed', exitCode: null, message };
  }
}
