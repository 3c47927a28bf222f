export interface JobLimits {
  /** For each run of the compiler. */
  compileMs: number;
  /** Time spent paused does not count. */
  runMs: number;
  /** In place of `runMs`, for the tests of a Cargo project. It is `runMs` where only that is given. */
  testMs: number;
  /** In place of `runMs`, for a program that waits for someone's typing. */
  interactiveMs: number;
  memoryBytes: number;
  /** Stdout and stderr together. */
  outputBytes: number;
  /** What a program may write to its scratch files. */
  scratchBytes: number;
}

export const MIB = 1024 * 1024;

export const DEFAULT_JOB_LIMITS: JobLimits = {
  compileMs: 60_000,
  runMs: 30_000,
  testMs: 600_000,
  interactiveMs: 600_000,
  memoryBytes: 512 * MIB,
  outputBytes: MIB,
  scratchBytes: 16 * MIB,
};

export interface EngineOptions {
  limits?: Partial<JobLimits>;
  /** For a wasm engine: why it stands in for the native one. */
  fallback?: string;
}
