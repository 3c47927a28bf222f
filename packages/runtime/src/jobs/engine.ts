/** What a host needs from something that runs Rust. Everything but the functions is plain JSON. */

export const OPERATIONS = ['check', 'build', 'run', 'test', 'debug'] as const;
export type Operation = (typeof OPERATIONS)[number];

export const STEP_MODES = ['into', 'over', 'out'] as const;
export type StepMode = (typeof STEP_MODES)[number];

export const OUTCOMES = [
  'ok',
  'compile-error',
  /** A non-zero exit code: a panic, a failed test, an abort, or undefined behaviour that the engine caught. */
  'failed',
  'timeout',
  'output-limit',
  'memory-limit',
  'stack-overflow',
  /** The program needs something this engine lacks; the result's `message` says what. */
  'unsupported',
  'stopped',
  /** The engine could not load or broke down; no fault of the program. */
  'engine-error',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A project path, and a line counted from 1. */
export interface SourceLocation {
  path: string;
  line: number;
}

export interface Diagnostic {
  level: 'error' | 'warning';
  /** Such as `E0308` or `unused_variables`. */
  code: string | null;
  message: string;
  /** The position is null when the diagnostic is about no place in the project. */
  path: string | null;
  line: number | null;
  /** From 1, in Unicode code points, as rustc counts. The end is exclusive. */
  column: number | null;
  endLine: number | null;
  endColumn: number | null;
  /** As rustc prints it, without colours. */
  rendered: string;
}

export interface Frame extends SourceLocation {
  /** The function's name. */
  name: string;
}

export interface Local {
  name: string;
  type: string;
  value: string;
}

export interface Pause {
  /** The line that is about to run. */
  location: SourceLocation;
  /** Innermost first. */
  frames: Frame[];
  /** Those of the innermost frame. */
  locals: Local[];
}

export interface JobRequest {
  /** Path → text. */
  files: Record<string, string>;
  entryFile: string;
  edition: '2021' | '2024';
  operation: Operation;
  stdin?: string;
  /** For `debug`. One on a line with no statement moves down to the next. With none, it pauses at the first statement. */
  breakpoints?: SourceLocation[];
}

export interface JobResult {
  outcome: Outcome;
  /** The program's own exit code; null when it never ran or did not exit by itself. */
  exitCode: number | null;
  /** A plain explanation, where the outcome and the output are not enough. */
  message?: string;
}

export type JobEvent =
  /** `preparing` comes only when the engine is not ready yet. `running` also follows each pause. */
  | { kind: 'state'; state: 'preparing' | 'compiling' | 'running' }
  | { kind: 'stdout' | 'stderr'; text: string }
  | { kind: 'diagnostic'; diagnostic: Diagnostic }
  | { kind: 'paused'; pause: Pause };

export interface EngineJob {
  /** Settles after the last event, and never rejects. */
  readonly result: Promise<JobResult>;
  /** Works in every state. The result follows with the outcome `stopped`. */
  stop(): void;
  /** Does nothing unless paused. */
  step(mode: StepMode): void;
  /** Does nothing unless paused. */
  continue(): void;
  /** Replaces them all, whether paused or running. */
  setBreakpoints(breakpoints: SourceLocation[]): void;
}

export type Readiness =
  /** Nothing is loaded yet; `prepare` or the first job starts that. */
  | { state: 'idle' }
  /** `fetching` is the relay getting the toolchain, `downloading` this device. Bytes, except when `starting`. */
  | { state: 'loading'; step: 'fetching' | 'downloading' | 'starting'; loaded: number; total: number }
  | { state: 'ready' }
  /** The next `prepare` or job tries again. */
  | { state: 'failed'; message: string };

export interface Engine {
  readonly name: 'wasm' | 'native';
  /** The version of rustc, such as `1.78.0-dev`. */
  readonly version: string;
  readonly operations: readonly Operation[];
  readonly readiness: Readiness;
  /** Returns a function that unsubscribes. */
  onReadiness(listener: (readiness: Readiness) => void): () => void;
  /** Loads the engine ahead of the first job. Rejects with `RUNTIME_UNAVAILABLE`. */
  prepare(): Promise<void>;
  /** Events begin after this returns. Jobs may overlap; keeping to one at a time is the host's rule. */
  start(request: JobRequest, listener: (event: JobEvent) => void): EngineJob;
  /** Stops every job and frees what was loaded. */
  close(): void;
}
