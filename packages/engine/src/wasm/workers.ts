import type { Ending, Report, Task, TaskWorker } from './task.ts';

/** A worker is kept for the next task unless it had to be killed, which is the only way to interrupt the module. */
export class WorkerPool {
  readonly #spawn: () => TaskWorker;
  readonly #idle: TaskWorker[] = [];

  constructor(spawn: () => TaskWorker) {
    this.#spawn = spawn;
  }

  async perform(task: Task, signal: AbortSignal, hear: (report: Report) => void): Promise<Ending> {
    signal.throwIfAborted();
    const worker = this.#idle.pop() ?? this.#spawn();
    return new Promise((resolve, reject) => {
      const fail = (cause: unknown) => {
        worker.terminate();
        reject(cause);
      };
      const abort = () => fail(signal.reason);
      const onReport = (report: Report) => {
        if (signal.aborted) return;
        if (report.kind !== 'end') return hear(report);
        signal.removeEventListener('abort', abort);
        // A worker would hold on to a large memory until it next collects garbage.
        if (report.ending.cause === 'memory' || report.ending.cause === 'depth') worker.terminate();
        else {
          worker.rest();
          this.#idle.push(worker);
        }
        resolve(report.ending);
      };
      signal.addEventListener('abort', abort);
      worker.perform(task, onReport, fail);
    });
  }

  /** Ends the idle workers beyond this many. */
  trim(kept: number): void {
    for (const worker of this.#idle.splice(kept)) worker.terminate();
  }
}
