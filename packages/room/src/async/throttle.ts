import type { Cancel, Clock } from '@crabrix/protocol';

/** Runs a task at once after a pause, and otherwise at most once per interval, never overlapping itself. */
export class Throttle {
  private state: 'idle' | 'resting' | 'due' | 'stopped' = 'idle';
  private cancel: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly intervalMs: number,
    private readonly task: () => Promise<void>,
  ) {}

  request(): void {
    if (this.state === 'idle') void this.run();
    else if (this.state === 'resting') this.state = 'due';
  }

  stop(): void {
    this.state = 'stopped';
    this.cancel?.();
  }

  private async run(): Promise<void> {
    this.state = 'resting';
    const rested = new Promise<void>((resolve) => {
      this.cancel = this.clock.after(this.intervalMs, resolve);
    });
    await Promise.all([rested, this.task()]);
    this.next();
  }

  private next(): void {
    if (this.state === 'due') void this.run();
    else if (this.state === 'resting') this.state = 'idle';
  }
}
