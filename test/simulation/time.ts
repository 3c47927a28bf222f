import type { Clock } from '@crabrix/protocol';
// Keeps work off the thread pool, which virtual time would not wait for.
import './stand-ins.ts';

const START = Date.UTC(2030, 0, 1);
const MAX_STEPS = 500_000;

interface Timer {
  at: number;
  run: () => void;
}

/** A tick that a promise job asks for runs once no promise job is left. */
const promisesSettled = () => new Promise<void>((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Virtual time. Timers run one at a time, and all that a timer sets off finishes before the next. */
export class Time {
  now = START;
  /** The latest first. */
  private readonly timers: Timer[] = [];

  get elapsed() {
    return this.now - START;
  }

  after(ms: number, run: () => void) {
    const timer = { at: this.now + Math.max(0, ms), run };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      const index = this.timers.lastIndexOf(timer);
      if (index >= 0) this.timers.splice(index, 1);
    };
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve));
  }

  /** Runs until the condition holds, and says whether it came to within `ms`. */
  async until(condition: () => boolean, ms = 60_000) {
    const end = this.now + ms;
    await promisesSettled();
    for (let steps = 0; !condition(); steps++) {
      if (steps > MAX_STEPS) throw new Error('Timers keep firing without end.');
      const timer = this.timers.at(-1);
      if (!timer || timer.at > end) {
        this.now = end;
        return false;
      }
      this.timers.pop();
      this.now = timer.at;
      timer.run();
      await promisesSettled();
    }
    return true;
  }

  async pass(ms: number) {
    await this.until(() => false, ms);
  }

  /** Runs until the promise settles. */
  async finish<T>(promise: Promise<T>, ms = 120_000) {
    let settled = false;
    const note = () => {
      settled = true;
    };
    promise.then(note, note);
    if (!(await this.until(() => settled, ms))) throw new Error(`A call did not return within ${ms} ms.`);
    return promise;
  }
}

/** One machine's view of virtual time. */
export class MachineClock implements Clock {
  /** Timers that have neither fired nor been cancelled. */
  readonly pending = new Set<unknown>();
  /** Timers fire only at multiples of this, as in a hidden tab. */
  throttleMs = 0;

  constructor(
    private readonly time: Time,
    public skewMs = 0,
  ) {}

  now() {
    return Math.floor(this.time.now + this.skewMs);
  }

  after(ms: number, run: () => void) {
    const { time, throttleMs } = this;
    const delay = throttleMs ? Math.ceil((time.now + ms) / throttleMs) * throttleMs - time.now : ms;
    const cancel = time.after(delay, () => {
      this.pending.delete(cancel);
      run();
    });
    this.pending.add(cancel);
    return () => {
      if (this.pending.delete(cancel)) cancel();
    };
  }
}
