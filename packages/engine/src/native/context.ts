import { totalmem } from 'node:os';
import { type EngineOptions, type JobLimits, MIB } from '../limits.ts';
import type { BuildFolders } from './builds/build-folders.ts';
import type { Machine } from './machine.ts';

const GIB = 1024 * MIB;

/** For a project with a manifest. */
export interface CargoLimits extends Pick<JobLimits, 'compileMs' | 'runMs' | 'memoryBytes' | 'scratchBytes'> {
  fetchMs: number;
  /** In place of `runMs` for tests, since documentation tests are compiled as they run. */
  testMs: number;
  /** Threads included. */
  processes: number;
  /** One room's source, crates and build. */
  diskBytes: number;
  /** What all rooms together keep between jobs. */
  keptBytes: number;
}

export const DEFAULT_CARGO_LIMITS: CargoLimits = {
  fetchMs: 300_000,
  compileMs: 600_000,
  runMs: 120_000,
  testMs: 600_000,
  memoryBytes: Math.min(8, Math.max(2, Math.floor(totalmem() / GIB / 2))) * GIB,
  scratchBytes: GIB,
  processes: 1024,
  diskBytes: 12 * GIB,
  keptBytes: 20 * GIB,
};

export interface NativeOptions extends EngineOptions {
  limits?: Partial<JobLimits & CargoLimits>;
  /** Where build folders are kept. The default is `crabrixHome()`. */
  home?: string;
  /** Only `false` runs without one. */
  sandbox?: boolean;
  allowGit?: boolean;
}

/** What the jobs of one engine share. */
export interface NativeContext {
  machine: Machine;
  limits: JobLimits;
  cargoLimits: CargoLimits;
  folders: BuildFolders;
  allowGit: boolean;
  debugLibrary?: Promise<Buffer>;
}
