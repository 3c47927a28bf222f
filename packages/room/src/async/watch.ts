import type { Clock } from '@crabrix/protocol';

/** Lets code wait for a condition on state whose owners call `changed`. */
export class Watch {
  private readonly checks = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  changed(): void {
    for (const check of [...this.checks]) check();
  }

  /** Resolves to whether the condition came to hold before `ms` passed or the signal fired. */
  async until(condition: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
    if (condition()) return true;
    if (ms <= 0 || signal?.aborted) return false;
    return new Promise((resolve) => {
      const finish = (held: boolean): void => {
        cancel();
        this.checks.delete(check);
        signal?.removeEventListener('abort', giveUp);
        resolve(held);
      };
      const giveUp = (): void => finish(condition());
      const check = (): void => void (condition() && finish(true));
      const cancel = this.clock.after(ms, giveUp);
      this.checks.add(check);
      signal?.addEventListener('abort', giveUp);
    });
  }
}
