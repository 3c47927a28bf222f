export type Cancel = () => void;

/** The end of the year 9999. A later time has no RFC 3339 form, and other languages refuse to parse it. */
export const MAX_TIME = 253_402_300_799_999;

/** Room and relay logic see time only through this, so that tests can move it. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** With `unref`, the timer does not keep a process running. */
  after(ms: number, run: () => void, options?: { unref: boolean }): Cancel;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, run, options) {
    // A longer delay overflows and fires at once.
    const timer = setTimeout(run, Math.min(ms, 2 ** 31 - 1));
    // In a browser a timer is a number.
    if (options?.unref) timer.unref?.();
    return () => clearTimeout(timer);
  },
};
