import type { BuildProgress, Diagnostic, JobRequest, JobResult, Operation, SourceFile } from '@crabrix/runtime';
import type { RustcDiagnostic } from './diagnostics.ts';
import { type JobLimits, MIB } from './limits.ts';

export interface DebugBuild {
  /** Compiled in place of the files with these paths. The program itself still reads the originals. */
  sources: Record<string, string>;
  /** A byte for each checkpoint, set where there is a breakpoint. */
  breakpoints: Uint8Array;
}

/** One run of the compiler on one crate and then, for `run` and `test`, of the program. */
export interface Invocation extends Pick<JobRequest, 'edition' | 'stdin' | 'interactive' | 'release' | 'args'> {
  /** Path → text, of the text files. */
  files: Record<string, string>;
  /** Every file, with its bytes. */
  tree?: readonly SourceFile[];
  entryFile: string;
  operation: Exclude<Operation, 'debug'>;
  /** Whether the entry may do without a `main`. */
  library?: boolean;
  debug?: DebugBuild;
}

export interface Observer {
  diagnostic(diagnostic: RustcDiagnostic): void;
  running(): void;
  output(stream: 'stdout' | 'stderr', bytes: Uint8Array): void;
  /** The engine caught the running program doing something that it may not. */
  fault(diagnostic: Diagnostic): void;
  /** What the debug crate wrote to its channel. */
  debugger(bytes: Uint8Array): void;
}

export interface Execution {
  result: Promise<JobResult>;
  /** `result` then settles with no particular value. */
  kill(): void;
  /** Answers a pause with one of the debug crate's action bytes. */
  resume(action: number): void;
  setBreakpoints(table: Uint8Array): void;
  /** Called only after `running`, and only if the job is interactive. */
  input?(text: string, close: boolean): void;
}

/**
 * A job as the code that plans it sees it. The driver keeps the caps on time and output, reads libtest's output, and
 * turns a plan's `ok` into `no-tests` or `incomplete` where that is due.
 */
export interface Driver {
  readonly request: JobRequest;
  /** Path → text, of the text files. Each is decoded when first read. */
  readonly texts: Record<string, string>;
  /** Fires when the job ends, however it does. */
  readonly signal: AbortSignal;
  /** Runs one step. It has `compileMs` until it calls `running`, and `runMs` from then. */
  execute(
    start: (observer: Observer) => Execution,
    time?: Partial<Pick<JobLimits, 'compileMs' | 'runMs'>>,
  ): Promise<JobResult>;
  /**
   * Compiles `paths` with checkpoints and runs the program, trying again while the compiler objects to checkpoints.
   * Build the untouched source first, since diagnostics are not shown from here.
   */
  debug(start: (build: DebugBuild, observer: Observer) => Execution, options?: DebugOptions): Promise<JobResult>;
  progress(build: BuildProgress): void;
  /** Shows a diagnostic of the engine's own. */
  note(diagnostic: Diagnostic): void;
  /** Names the next test program to begin. One without libtest's harness counts as a run although it lists no tests. */
  suite(name: string, harness?: boolean): void;
  /** The test program that was just cut short starts again, with every test that has no result yet. */
  resumeSuite(): void;
  /** Records, as a sentence, something that Cargo would have done. A pass is then `incomplete`. */
  omit(what: string): void;
  formatted(path: string, text: string): void;
}

export interface DebugOptions extends Partial<Pick<JobLimits, 'compileMs' | 'runMs'>> {
  /** The Rust files that are part of the program. By default, all. */
  paths?: string[];
}

/** What differs between the engines. Caps on time and output, and the debugger, are built on top. */
export interface Backend {
  execute(invocation: Invocation, observer: Observer): Execution;
  /** Which of these fields `execute` heeds. A job that needs another is `unsupported`. */
  readonly heeds?: readonly ('args' | 'release' | 'interactive')[];
  /** Plans and runs a job whose project has a `Cargo.toml` at its root. */
  cargo(driver: Driver): Promise<JobResult>;
  /** Runs `format` for a project without one. */
  format?(driver: Driver): Promise<JobResult>;
  /** Deletes what was kept for a room. */
  forget?(roomId: string): void;
  /** A plain explanation for an error that the age of this compiler causes. */
  explain?(diagnostic: RustcDiagnostic): string | undefined;
  close(): void;
}

export function exited(exitCode: number): JobResult {
  return { outcome: exitCode === 0 ? 'ok' : 'failed', exitCode };
}

export const COMPILED: JobResult = { outcome: 'ok', exitCode: null };

export const COMPILE_ERROR: JobResult = { outcome: 'compile-error', exitCode: null };

export const STOPPED: JobResult = { outcome: 'stopped', exitCode: null };

export const STACK_OVERFLOW: JobResult = {
  outcome: 'stack-overflow',
  exitCode: null,
  message: 'The program overflowed its stack. Look for recursion that never ends.',
};

export function outOfMemory({ memoryBytes }: Pick<JobLimits, 'memoryBytes'>): JobResult {
  return {
    outcome: 'memory-limit',
    exitCode: null,
    message: `The job needed over ${memoryBytes / MIB} MiB of memory.`,
  };
}

export function unsupported(message: string): JobResult {
  return { outcome: 'unsupported', exitCode: null, message };
}

export function engineError(cause: unknown): JobResult {
  return { outcome: 'engine-error', exitCode: null, message: cause instanceof Error ? cause.message : String(cause) };
}

export function runsProgram({ operation }: Invocation): boolean {
  return operation === 'run' || operation === 'test';
}
