import type { JobLimits } from '../limits.ts';
import type { Members } from '../toolchain/archive.ts';
import type { Toolchain } from '../toolchain/bundle.ts';

/** Holds the standard library, support crates and devices. No project path can start with this name. */
export const SYSTEM_FOLDER = '/target';

export const TARGET = 'x86_64-unknown-linux-gnu';

/** What a worker is asked to do: run the compiler's module once. */
export interface Task {
  toolchain: Toolchain;
  args: string[];
  env: string[];
  /** Ends the task where the program would start. */
  compileOnly?: boolean;
  files: Record<string, string>;
  /** Compiled in place of the files with these paths. The program itself still reads the originals. */
  sources?: Record<string, string>;
  /** Placed in the system folder. */
  support: Members;
  stdin?: string;
  limits: JobLimits;
  /** The name of a file that the compiler writes to the system folder, to be sent back. */
  artifact?: string;
  debug?: {
    breakpoints: Uint8Array<SharedArrayBuffer>;
    /** Zero while the program waits for an action. */
    action: Int32Array<SharedArrayBuffer>;
  };
}

export type Ending =
  | { cause: 'exit'; code: number; artifact?: Uint8Array }
  | { cause: 'memory' | 'depth' }
  /** The module also traps after each error that it reports. */
  | { cause: 'trap'; message: string };

export type Report =
  | { kind: 'compiler' | 'stdout' | 'stderr' | 'debugger'; bytes: Uint8Array }
  | { kind: 'running' }
  | { kind: 'end'; ending: Ending };

/** A worker that performs tasks, on either platform. */
export interface TaskWorker {
  /** Keeps a Node process alive until `rest`. */
  perform(task: Task, onReport: (report: Report) => void, onError: (error: Error) => void): void;
  rest(): void;
  terminate(): void;
}
