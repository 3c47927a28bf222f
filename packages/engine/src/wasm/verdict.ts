import type { JobResult } from '@crabrix/runtime';
import {
  COMPILE_ERROR,
  COMPILED,
  engineError,
  exited,
  type Invocation,
  type Observer,
  outOfMemory,
  STACK_OVERFLOW,
} from '../backend.ts';
import { CompilerOutput, mainSpan, plainDiagnostic, type RustcDiagnostic } from '../diagnostics.ts';
import type { RewrittenCrate } from '../edition/index.ts';
import { restoringStream } from '../edition/restore.ts';
import type { JobLimits } from '../limits.ts';
import type { Ending, Report } from './task.ts';

/** What a shell reports for SIGABRT. */
const ABORTED = 134;

/** Passes a task's reports on to an observer, and works out what its ending means. */
export class Verdict {
  readonly #files: Invocation['files'];
  readonly #observer: Observer;
  readonly #limits: JobLimits;
  readonly #compiler = new CompilerOutput((diagnostic) => this.#diagnose(diagnostic));
  readonly #crate: RewrittenCrate;
  readonly #streams: Record<'stdout' | 'stderr', (bytes?: Uint8Array) => void>;
  #running = false;
  #failure?: JobResult;

  constructor({ files }: Invocation, observer: Observer, limits: JobLimits, crate: RewrittenCrate) {
    this.#crate = crate;
    const stream = (name: 'stdout' | 'stderr') =>
      restoringStream(crate.restoreOutput, (bytes) => observer.output(name, bytes));
    this.#streams = { stdout: stream('stdout'), stderr: stream('stderr') };
    this.#files = files;
    this.#observer = observer;
    this.#limits = limits;
  }

  hear(report: Report): void {
    if (report.kind === 'running') {
      this.#running = true;
      this.#observer.running();
    } else if (report.kind === 'compiler') this.#compiler.write(report.bytes);
    else if (report.kind === 'debugger') this.#observer.debugger(report.bytes);
    else if (report.kind !== 'end') this.#streams[report.kind](report.bytes);
  }

  result(ending: Ending): JobResult {
    for (const flush of Object.values(this.#streams)) flush();
    if (this.#failure) return this.#failure;
    if (ending.cause === 'exit' && this.#running) return exited(ending.code & 255);
    if (ending.cause === 'exit' && ending.code === 0) return COMPILED;
    if (ending.cause === 'depth') return STACK_OVERFLOW;
    // The 32-bit compiler panics on a size of 4 GiB or more.
    if (ending.cause === 'memory' || /TryFromIntError|capacity overflow/.test(this.#compiler.other)) {
      return outOfMemory(this.#limits);
    }
    const reason =
      /panicked at .*\n(.*)/.exec(this.#compiler.other)?.[1] ?? ('message' in ending ? ending.message : 'it gave up');
    return engineError(`The wasm engine's compiler crashed (${reason}). The native engine may run this program.`);
  }

  #diagnose(reported: RustcDiagnostic): void {
    const diagnostic = this.#crate.restore(reported);
    if (!diagnostic) return;
    const message = diagnostic.level === 'error' && this.#crate.unsupported(diagnostic);
    if (message) this.#failure ??= { outcome: 'unsupported', exitCode: null, message };
    if (diagnostic.level === 'error') this.#failure ??= this.#running ? this.#fault(diagnostic) : COMPILE_ERROR;
    if (!this.#running && /^(error|warning)$/.test(diagnostic.level)) this.#observer.diagnostic(diagnostic);
  }

  /** The interpreter ended the program. Its own report is mostly frames of the standard library, so this is rewritten. */
  #fault(diagnostic: RustcDiagnostic): JobResult {
    if (diagnostic.message.startsWith('resource exhaustion')) return outOfMemory(this.#limits);
    if (diagnostic.message.startsWith('abnormal termination')) return exited(ABORTED);
    const unsupported = /^unsupported operation: (.*)/s.exec(diagnostic.message)?.[1];
    const message = unsupported
      ? `The wasm engine has no network, processes or C libraries, and few system calls: ${unsupported}`
      : diagnostic.message;
    const span = mainSpan(diagnostic, this.#files);
    const place = span && { path: span.file_name, line: span.line_start, column: span.column_start };
    this.#observer.fault(plainDiagnostic('error', message, place));
    return { outcome: unsupported ? 'unsupported' : 'failed', exitCode: null, message };
  }
}
