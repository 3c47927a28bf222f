import { type Clock, systemClock } from '@crabrix/protocol';

/** A real clock that can also jump. With `late`, timers never fire early, as in a hidden tab or on a sleeping device. */
export function jumpingClock() {
  let offset = 0;
  const timers = new Set<{ at: number; fire(): void }>();
  const clock: Clock = {
    now: () => Date.now() + offset,
    after(ms, run) {
      const cancel = () => {
        cancelReal();
        timers.delete(timer);
      };
      const timer = { at: clock.now() + ms, fire: () => [cancel(), run()] };
      const cancelReal = systemClock.after(ms, timer.fire);
      timers.add(timer);
      return cancel;
    },
  };
  const jump = (ms: number, { late = false } = {}) => {
    offset += ms;
    for (const timer of late ? [] : [...timers]) if (timers.has(timer) && timer.at <= clock.now()) timer.fire();
  };
  return { clock, jump };
}
