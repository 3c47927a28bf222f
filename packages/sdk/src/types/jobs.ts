import type {
  BuildProgress,
  Diagnostic,
  Frame,
  JobOptions,
  Local,
  Outcome,
  SourceLocation,
  StepMode,
} from '@crabrix/runtime/engine';

export type { BuildProgress, Diagnostic, Frame, Local, Outcome, SourceLocation, StepMode };

export type RuntimeOperation = 'check' | 'build' | 'run' | 'test' | 'debug' | 'clippy' | 'format';
export type InspectOperation = 'status' | 'stdout' | 'stderr' | 'diagnostics' | 'locals';
export type ControlOperation = 'stop' | 'step' | 'continue' | 'breakpoints' | 'input';

export interface WaitOptions {
  /** At most 25,000. The default is not to wait. */
  waitMs?: number;
  /** Ends the wait. It also stops a job that `start` had not yet returned. */
  signal?: AbortSignal;
}

export interface StartOptions extends JobOptions, WaitOptions {}

export interface InspectOptions extends WaitOptions {
  /** A `nextCursor`, or the `end` of a page to wait for what follows it. */
  cursor?: number;
}

export interface ControlOptions extends WaitOptions {
  /** For `step`. The default is `over`. */
  mode?: StepMode;
  /** Replaces all of them. With `step` or `continue`, they are set first. */
  breakpoints?: SourceLocation[];
  /** For `input`: what to type, with its newline, and whether stdin then ends. */
  text?: string;
  close?: boolean;
}

export interface RuntimeGrant {
  operations: RuntimeOperation[];
  /** An ISO time. Null for the standing approval of `allowRun`. */
  expiresAt: string | null;
}

/** How far an engine has loaded. `fetching` is a relay getting it, `downloading` the host itself. */
export interface EngineDownload {
  step: 'fetching' | 'downloading' | 'starting';
  /** Bytes, except when `starting`. */
  loaded: number;
  total: number;
}

export interface RuntimeClient {
  /** The `target` of other calls. `self` is this machine. */
  fingerprint: string;
  /** A label, not an identity. */
  name: string;
  engine: 'wasm' | 'native';
  /** Of rustc. */
  version: string;
  operations: RuntimeOperation[];
  /** Whether a project with a `Cargo.toml` goes to that machine's real Cargo. */
  cargo: boolean;
  /** False when the room's code runs there with all of its user's rights. */
  sandboxed: boolean;
  /** For `self`: why the wasm engine stands in for the native one. */
  fallback?: string;
  /** Whether the engine is loaded. If it is not, the first job loads it. */
  ready: boolean;
  busy: boolean;
  grant: RuntimeGrant | null;
  /** Whether a request of yours is waiting for its person. */
  pending: boolean;
  download?: EngineDownload;
}

export interface RuntimeClients {
  /** Your own fingerprint, which a person sees when you ask. */
  controller: string;
  /** `paths` holds the first 16 of the project's `fileCount` files. */
  source: { revision: string; paths: string[]; fileCount?: number };
  clients: RuntimeClient[];
  /** When there are no clients: how to get one. */
  action?: string;
}

export interface RuntimeRequest {
  state: 'pending' | 'granted' | 'denied';
  target: string;
  controller: string;
  grant: RuntimeGrant | null;
  /** When denied: the person said no, did not answer in time, or the host went away. */
  reason?: 'declined' | 'lapsed' | 'left';
  /** The next step, unless granted. */
  action?: string;
}

export interface JobSummary {
  /** The ID that other calls take. */
  job: string;
  target: string;
  sourceRevision: string;
  state: 'preparing' | 'compiling' | 'running' | 'paused' | 'finished' | 'stopped';
  /** Null until the job has finished or stopped. */
  outcome: Outcome | null;
  /** Null unless the program ran and exited by itself. */
  exitCode: number | null;
}

export interface TestFailure {
  name: string;
  /** What it printed, its panic included. The middle of a long output is left out; `stdout` has all. */
  output: string;
  /** Where it panicked, or where a documentation test stands. */
  path?: string;
  line?: number;
}

/** Documentation tests included. */
export interface TestResults {
  passed: number;
  failed: number;
  ignored: number;
  /** The first of them, when there are very many. */
  failures: TestFailure[];
}

export interface JobStatus extends JobSummary {
  operation: RuntimeOperation;
  /** Why it ended, where the outcome and the output do not say. */
  message?: string;
  /** The first page of each. */
  stdout: string;
  stderr: string;
  diagnostics: Diagnostic[];
  /** For each part that has more than its first page: the `cursor` with which `inspect` gives the next. */
  nextCursors: { stdout?: number; stderr?: number; diagnostics?: number; locals?: number };
  /** On `self`: why the wasm engine stands in for the native one. */
  fallback?: string;
  /** Set while the job takes `input`. */
  interactive?: boolean;
  /** For a job that runs tests. */
  tests?: TestResults;
  /** After `format`: the files that changed, and the room's revision with them. */
  formatted?: string[];
  revision?: string;
  /** While Cargo fetches or compiles. */
  build?: BuildProgress;
  /** While preparing. */
  download?: EngineDownload;
  /** While paused: the line about to run, the frames from the innermost out, and the innermost one's locals. */
  location?: SourceLocation;
  frames?: Frame[];
  locals?: Local[];
  /** The next step, while the job is under way. */
  action?: string;
}

/** Positions count UTF-16 code units of output, or items of a list. */
export interface JobPage extends JobSummary {
  part: 'stdout' | 'stderr' | 'diagnostics' | 'locals';
  /** For `stdout` and `stderr`. */
  text?: string;
  diagnostics?: Diagnostic[];
  locals?: Local[];
  /** Where this page starts and ends, and how much there is so far. */
  cursor: number;
  end: number;
  total: number;
  /** Null when this page holds all that there is so far. */
  nextCursor: number | null;
}

export type JobCall<Operation, Options> = [
  target: string | undefined,
  sourceRevision: string | undefined,
  job: string,
  operation: Operation,
  options?: Options,
];

export type JobAnswer<Operation> = Operation extends JobPage['part'] ? JobPage : JobStatus;

/** What `approveRun` shows its person. */
export interface RunApproval {
  controller: string;
  operations: RuntimeOperation[];
  engine: 'wasm' | 'native';
  /** False under `sandbox: false`. Say so to the person. */
  sandboxed: boolean;
  minutes: number;
  /** Fires when the request has lapsed or was replaced. */
  signal: AbortSignal;
}
