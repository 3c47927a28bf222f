import { type ChildProcess, execFile, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import type { Launched } from './command.ts';

const IS_WINDOWS = process.platform === 'win32';

/** A program and the processes that it starts, which end with it. */
export class Subprocess implements Launched {
  readonly exitCode: Promise<number>;
  readonly #child: ChildProcess;
  #hasExited = false;

  constructor([program = '', ...args]: string[], options: Pick<SpawnOptions, 'cwd' | 'env' | 'stdio'>) {
    // Detached, it has no terminal to type into, and a process group that can be killed as one.
    this.#child = spawn(program, args, { ...options, detached: !IS_WINDOWS, windowsHide: true });
    this.exitCode = once(this.#child, 'close').then(
      ([code, signal]) => code ?? 128 + constants.signals[signal as NodeJS.Signals],
    );
    // Without descriptors to spare there are no streams, and `exitCode` rejects.
    if (!this.#child.stdio) {
      this.exitCode.catch(() => {});
      throw new Error('The job could not start: too many files are open.');
    }
    // A command may exit without reading its input.
    for (const stream of this.#child.stdio) stream?.on('error', () => {});
    const kill = (): void => this.kill();
    process.on('exit', kill);
    this.#child.on('close', () => process.off('exit', kill));
    this.#child.on('exit', () => {
      if (!IS_WINDOWS) this.kill();
      this.#hasExited = true;
    });
  }

  stream(fd: number): Duplex {
    return this.#child.stdio[fd] as Duplex;
  }

  kill(): void {
    const { pid, stdio } = this.#child;
    if (!pid) return;
    // Only a process that left the group, which no sandboxed one outlives, can still hold the streams open.
    if (this.#hasExited) for (const stream of stdio) stream?.destroy();
    else if (IS_WINDOWS) execFile('taskkill', ['/pid', String(pid), '/t', '/f'], () => {});
    else {
      try {
        process.kill(-pid, 'SIGKILL');
      } catch {
        // The group has gone already.
      }
    }
  }
}
