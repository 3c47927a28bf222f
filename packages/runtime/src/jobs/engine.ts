/** What a host needs from something that runs Rust. Everything but the functions is plain JSON. */

export const OPERATIONS = ['check', 'build', 'run', 'test', 'debug', 'clippy', 'format'] as const;
export type Operation = (typeof OPERATIONS)[number];

export const STEP_MODES = ['into', 'over', 'out'] as const;
export type StepMode = (typeof STEP_MODES)[number];

export const OUTCOMES = [
  /** Cargo would say so too. */
  'ok',
  /** A test job in which no test ran. */
  'no-tests',
  /** What ran passed, but Cargo would have done more; the result's `message` says what. */
  'incomplete',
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

export interface TestCounts {
  passed: number;
  failed: number;
  ignored: number;
}

export interface TestCase {
  /** As libtest prints it, and as `filter` with `exact` takes it. */
  name: string;
  status: keyof TestCounts;
  /** The target that holds it, such as `tests/cli.rs`. */
  suite?: string;
  /** What a failed test printed, its panic included. */
  output?: string;
  /** Where it failed, or where a documentation test stands. */
  path?: string;
  line?: number;
}

/** Crates fetched or compiled so far. `total` is 0 while unknown. */
export interface BuildProgress {
  step: 'fetching' | 'compiling';
  done: number;
  total: number;
  /** The crate that is being fetched or compiled. */
  name: string;
}

/** A file of the project. A loaded `FileView` is one. Never spread it: `text` is a getter. */
export interface SourceFile {
  readonly path: string;
  /** Equal hashes mean equal content. */
  readonly hash: string;
  readonly binary: boolean;
  readonly executable: boolean;
  /** With LF line ends. Throws if binary. */
  readonly text: string;
  /** Exactly what goes to disk or to a compiler. */
  data(): Uint8Array;
}

/** What a caller may choose about a job. These comments also reach the library, Go and Rust. */
export interface JobOptions {
  /** As Cargo's `--package`. */
  package?: string;
  /** As Cargo's `--bin`. */
  bin?: string;
  /** As Cargo's `--example`. */
  example?: string;
  /** As Cargo's `--features`. */
  features?: string[];
  /** As Cargo's `--release`. */
  release?: boolean;
  /** For the program, or for the test harness. */
  args?: string[];
  /** Only the tests whose names contain this. With `debug`, the test to debug. */
  filter?: string;
  /** `filter` is a whole name. */
  exact?: boolean;
  includeIgnored?: boolean;
  /** Keeps stdin open after `stdin`, for `input`. A wait then also ends once the program has printed something. */
  interactive?: boolean;
  stdin?: string;
  /** For `debug`. With none, the job pauses at its first statement. */
  breakpoints?: SourceLocation[];
}

export interface JobRequest extends JobOptions {
  files: readonly SourceFile[];
  /** Awaited, while the engine loads, before any file is read. Its failure ends the job. */
  loading?: Promise<void>;
  /** Picks the program to run. A Cargo project can be checked and tested without one. */
  entryFile: string | null;
  /** For a project without a manifest. */
  edition: '2015' | '2018' | '2021' | '2024';
  operation: Operation;
  /** Whose warm build folder to use, and when that may go, on this device's clock. Without it nothing is kept. */
  room?: { id: string; expiresAt: number };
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
  | { kind: 'build'; build: BuildProgress }
  /** `test` is absent when only the counts changed. A failed test comes once its output is known. */
  | { kind: 'test'; counts: TestCounts; test?: TestCase }
  /** For `format`: the new text of a file that changes. */
  | { kind: 'formatted'; path: string; text: string }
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
  /** Feeds an interactive job's stdin. What comes before the program runs waits for it. */
  input(text: string, close: boolean): void;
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
  /** Whether a project with a `Cargo.toml` goes to the machine's real Cargo. */
  readonly cargo: boolean;
  /** False only under `--no-sandbox`: the room's code can then do whatever this user can. */
  readonly sandboxed: boolean;
  /** Set on a wasm engine that stands in for the native one: why, and what to do about it. */
  readonly fallback?: string;
  readonly readiness: Readiness;
  /** Returns a function that unsubscribes. */
  onReadiness(listener: (readiness: Readiness) => void): () => void;
  /** Loads the engine ahead of the first job. Rejects with `RUNTIME_UNAVAILABLE`. */
  prepare(): Promise<void>;
  /** Events begin after this returns. Jobs may overlap; keeping to one at a time is the host's rule. */
  start(request: JobRequest, listener: (event: JobEvent) => void): EngineJob;
  /** Deletes what was kept for a room that has ended. */
  forget(roomId: string): void;
  /** Stops every job and frees what was loaded. */
  close(): void;
}
