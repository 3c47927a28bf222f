import { setTimeout as sleep } from 'node:timers/promises';

/** Runs a task once, by the earliest time that has been asked for. */
export class Schedule {
  private due: { at: number; cancel(): void } | undefined;
  private isStopped = false;

  constructor(private readonly task: () => void) {}

  within(ms: number): void {
    const at = performance.now() + ms;
    if (this.isStopped || (this.due && this.due.at <= at)) return;
    this.due?.cancel();
    const run = (): void => {
      this.due = undefined;
      this.task();
    };
    // A timer waits a millisecond at the least.
    if (ms > 0) this.due = { at, cancel: clearTimeout.bind(undefined, setTimeout(run, ms)) };
    else this.due = { at, cancel: clearImmediate.bind(undefined, setImmediate(run)) };
  }

  /** Resolves to whether the schedule still runs. */
  async sleep(ms: number): Promise<boolean> {
    await sleep(Math.max(0, ms));
    return !this.isStopped;
  }

  stop(): void {
    this.isStopped = true;
    this.due?.cancel();
  }
}
