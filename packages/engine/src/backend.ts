import type { Diagnostic, JobRequest, JobResult, Operation } from '@crabrix/runtime';
import type { RustcDiagnostic } from './diagnostics.ts';
import { type JobLimits, MIB } from './limits.ts';

/** One run of the compiler and then, for `run` and `test`, of the program. */
export interface Invocation extends Pick<JobRequest, 'files' | 'entryFile' | 'edition' | 'stdin'> {
  operation: Exclude<Operation, 'debug'>;
  /** Whether the entry may do without a `main`. */
  library?: boolean;
  debug?: {
    /** Compiled in place of the files with these paths. The program itself still reads the originals. */
    sources: Record<string, string>;
    /** A byte for each checkpoint, set where there is a breakpoint. */
    breakpoints: Uint8Array;
  };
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
}

/** What differs between the engines. Caps on time and output, and the debugger, are built on top. */
export interface Backend {
  execute(invocation: Invocation, observer: Observer): Execution;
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

export function outOfMemory({ memoryBytes }: JobLimits): JobResult {
  return {
    outcome: 'memory-limit',
    exitCode: null,
    message: `The job needed over ${memoryBytes / MIB} MiB of memory.`,
  };
}

export function engineError(cause: unknown): JobResult {
  return { outcome: 'engine-error', exitCode: null, message: cause instanceof Error ? cause.message : String(cause) };
}

export function runsProgram({ operation }: Invocation): boolean {
  return operation === 'run' || operation === 'test';
}
