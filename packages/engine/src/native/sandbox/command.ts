import type { Duplex } from 'node:stream';

/** The descriptor of a stream that only a command and this process share. */
export const CHANNEL_FD = 3;

/** A folder of the host, and where a sandbox shows it. */
export interface Mount {
  host: string;
  inside: string;
  writable?: boolean;
}

/** A file that a sandbox holds in memory. */
export interface Copy {
  inside: string;
  data: string | Uint8Array;
  executable?: boolean;
}

export interface Caps {
  /** For each process and, with `tree`, for all of them together. */
  memoryBytes: number;
  /** For any one file. */
  fileBytes: number;
  /** For each scratch folder. */
  scratchBytes: number;
  cpuSeconds?: number;
  /** The command may neither fork nor open a socket. */
  oneProcess?: boolean;
  /** For a command whose processes run the room's code. Threads count as processes, and `folder` is the host's. */
  tree?: { processes: number; folder: string; diskBytes: number };
}

export type Breach = 'memory' | 'processes' | 'disk';

/** Paths in `argv`, `cwd` and `env` are as the command sees them: see `seenAs`. Without a sandbox, only those count. */
export interface Command {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** In order, so a later one may lie within an earlier one. */
  mounts: Mount[];
  copies?: Copy[];
  /** Folders in memory, besides /tmp. */
  scratch?: string[];
  /** Shows the Rust toolchain, the linker and the system's other programs. */
  tools?: boolean;
  /** The host's network. Never for a command that runs anything from a room. */
  network?: boolean;
  channel?: boolean;
  caps: Caps;
}

export interface Launched {
  /**
   * As a shell reports it: 128 plus the number of a fatal signal. Settles once all output has been read and, in a
   * sandbox, every process has gone.
   */
  readonly exitCode: Promise<number>;
  /** The cap for which it was killed. */
  readonly breach?: Breach;
  stream(fd: number): Duplex;
  kill(): void;
}
