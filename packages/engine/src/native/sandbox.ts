import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import type { Machine } from './machine.ts';

export const PROJECT_FOLDER = '/project';

/** The descriptor of a stream that only the sandboxed command and this process share. */
export const CHANNEL_FD = 3;

const LIBRARIES = ['/lib', '/lib64', '/usr/lib', '/usr/lib64', '/etc/ld.so.cache'];

export interface Confinement {
  command: string[];
  /** Copied into the project folder, which is the working folder. It is in memory and goes with the sandbox. */
  files: Record<string, string>;
  /** More of bubblewrap's options. */
  options: string[];
  oneProcess: boolean;
  memoryBytes: number;
  /** For any one file, and for each of the project folder and /tmp. */
  fileBytes: number;
  cpuSeconds: number;
}

export function readOnly(paths: string[]): string[] {
  return paths.flatMap((path) => ['--ro-bind-try', path, path]);
}

/** One command under bubblewrap, with no network, no environment, and of the host's files only its libraries. */
export class Sandbox {
  /** As a shell reports it: 128 plus the number of a fatal signal. Settles once all output has been read. */
  readonly exitCode: Promise<number>;
  readonly #child: ChildProcess;

  constructor(machine: Machine, confinement: Confinement) {
    const { command, files, options, oneProcess, memoryBytes, fileBytes, cpuSeconds } = confinement;
    const inputs: (string | Buffer)[] = [];
    const input = (content: string | Buffer) => String(CHANNEL_FD + inputs.push(content));
    const args = [
      ...[`--as=${memoryBytes}`, `--fsize=${fileBytes}`, `--cpu=${cpuSeconds}`, '--core=0', '--', machine.bwrap],
      ...['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent', '--hostname', 'crabrix'],
      ...readOnly(LIBRARIES),
      ...['--proc', '/proc', '--ro-bind', '/dev/null', '/proc/cmdline', '--dev', '/dev'],
      ...[PROJECT_FOLDER, '/tmp'].flatMap((folder) => ['--size', String(fileBytes), '--tmpfs', folder]),
      ...Object.entries(files).flatMap(([path, text]) => ['--file', input(text), `${PROJECT_FOLDER}/${path}`]),
      // Each thread would otherwise reserve an arena of 64 MiB, which counts against the memory cap.
      ...['--setenv', 'MALLOC_ARENA_MAX', '1', ...options],
      ...['/proc', '/dev', '/'].flatMap((mount) => ['--remount-ro', mount]),
      ...(oneProcess ? ['--seccomp', input(machine.seccomp)] : []),
      ...['--chdir', PROJECT_FOLDER, '--', ...command],
    ];
    // Detached, it has no terminal to type into, and a process group that can be killed as one.
    const stdio = Array<'pipe'>(CHANNEL_FD + 1 + inputs.length).fill('pipe');
    this.#child = spawn(machine.prlimit, args, { env: {}, cwd: '/', detached: true, stdio });
    this.exitCode = once(this.#child, 'close').then(
      ([code, signal]) => code ?? 128 + constants.signals[signal as NodeJS.Signals],
    );
    // Without descriptors to spare there are no streams, and `exitCode` rejects.
    if (!this.#child.stdio) {
      this.exitCode.catch(() => {});
      throw new Error('The sandbox could not start: too many files are open.');
    }
    // A command may exit without reading its input.
    for (const stream of this.#child.stdio) stream?.on('error', () => {});
    for (const [index, content] of inputs.entries()) this.stream(CHANNEL_FD + 1 + index).end(content);
  }

  stream(fd: number): Duplex {
    return this.#child.stdio[fd] as Duplex;
  }

  kill(): void {
    const { pid, exitCode, signalCode } = this.#child;
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
  }
}
