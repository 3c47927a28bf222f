import type { RustcDiagnostic } from '../diagnostics.ts';
import type { JobLimits } from '../limits.ts';
import type { Members } from '../toolchain/archive.ts';
import type { Toolchain } from '../toolchain/bundle.ts';
import type { Mailbox } from './stdin.ts';

/** Holds the standard library, compiled libraries and devices. No project path can start with this name. */
export const SYSTEM_FOLDER = '/target';

export const TARGET = 'x86_64-unknown-linux-gnu';

/** What a worker is asked to do: run the compiler's module once. */
export interface Task {
  toolchain: Toolchain;
  limits: JobLimits;
  args: string[];
  env: string[];
  /** What the compiler is to do after the checks. A `library` is written to the system folder and sent back. */
  goal: 'library' | 'check' | 'run' | 'expand';
  /** Path → bytes. Those in shared memory are posted without a copy. */
  files: Members;
  /** Compiled in place of the files with these paths. The program itself still reads the originals. */
  sources?: Record<string, string>;
  /** Placed in the system folder. */
  libraries: Members;
  /** The files to rewrite for this older compiler. */
  rewrite?: { root: string; edition: string; paths: string[] };
  /** What was rewritten in the libraries, whose panics name columns too. */
  rewritten?: Record<string, string>;
  /** Refuses `#![feature]`, as stable Rust does. */
  stable?: boolean;
  program?: { stdin: string; mailbox?: Mailbox };
  debug?: {
    breakpoints: Uint8Array<SharedArrayBuffer>;
    /** Zero while the program waits for an action. */
    action: Int32Array<SharedArrayBuffer>;
  };
}

export type Exit =
  | { cause: 'exit'; code: number }
  | { cause: 'memory' | 'depth' }
  /** The program asked for a file that every Linux has, and the engine does not. */
  | { cause: 'lacking'; path: string }
  /** The module also traps after each error that it reports. */
  | { cause: 'trap'; message: string };

export type Ending = Exit & {
  /** The start of what the compiler printed besides diagnostics. */
  remarks: string;
  /** The files that the compiler opened. */
  read: string[];
  rewritten: Record<string, string>;
  metadata?: Uint8Array;
};

export type Report =
  | { kind: 'stdout' | 'stderr' | 'debugger'; bytes: Uint8Array }
  /** `unsupported` is set on an error that is the rewriting's fault. */
  | { kind: 'diagnostic'; diagnostic: RustcDiagnostic; unsupported?: string }
  | { kind: 'running' }
  /** The program has read all of its input so far, and waits at the mailbox. */
  | { kind: 'reading' }
  | { kind: 'end'; ending: Ending };

/** A worker that performs tasks, on either platform. */
export interface TaskWorker {
  /** Keeps a Node process alive until `rest`. */
  perform(task: Task, onReport: (report: Report) => void, onError: (error: Error) => void): void;
  rest(): void;
  terminate(): void;
}
