import { constants } from 'node:os';
import type { JobRequest, JobResult } from '@crabrix/runtime';
import { exited, type Observer, outOfMemory, STACK_OVERFLOW } from '../backend.ts';
import type { JobLimits } from '../limits.ts';
import { CHANNEL_FD, type Launched } from './sandbox/command.ts';

const ABORTED = 128 + constants.signals.SIGABRT;

/** The streams of a command that ends in running the room's program, and what its exit means. */
export class Program {
  readonly #launched: Launched;
  #lastWords = '';

  constructor(
    launched: Launched,
    { stdin, interactive }: Pick<JobRequest, 'stdin' | 'interactive'>,
    observer: Observer,
  ) {
    this.#launched = launched;
    this.input(stdin ?? '', !interactive);
    launched.stream(2).on('data', (bytes) => {
      this.#lastWords = (this.#lastWords + bytes).slice(-1000);
    });
    // Two turns later, the output that was written before a pause has been read from the other pipes and passed on.
    launched
      .stream(CHANNEL_FD)
      ?.on('data', (bytes) => setImmediate(() => setImmediate(() => observer.debugger(bytes))));
  }

  input(text: string, close: boolean): void {
    const stdin = this.#launched.stream(0);
    if (text) stdin.write(text);
    if (close) stdin.end();
  }

  resume(action: number): void {
    this.#launched.stream(CHANNEL_FD).write(Uint8Array.of(action));
  }

  result(code: number, limits: Pick<JobLimits, 'memoryBytes'>): JobResult {
    if (code === ABORTED && /has overflowed its stack/.test(this.#lastWords)) return STACK_OVERFLOW;
    if (code === ABORTED && /memory allocation of \d+ bytes failed/.test(this.#lastWords)) return outOfMemory(limits);
    return exited(code);
  }
}
