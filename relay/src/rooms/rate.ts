import type { ClientFrame, Clock } from '@crabrix/protocol';

/** Frames that cost the relay more than an update does count as several. */
const WEIGHTS: Partial<Record<ClientFrame['type'], number>> = {
  presence: 50,
  snapshot: 20,
  signal: 4,
  catchUp: 500,
  put: 4,
  get: 4,
  lacks: 50,
  drop: 20,
  order: 500,
  end: 500,
  ask: 50,
};
const BURST_SECONDS = 5;

/**
 * A rate limit whose whole state is one time: that by which all that was let through so far is paid for.
 * Gives the next such time, or `undefined` if one more is too many.
 */
export function busyUntil(last: number, now: number, rate: { burst: number; everyMs: number }): number | undefined {
  const next = Math.max(last, now) + rate.everyMs;
  return next - now <= rate.burst * rate.everyMs ? next : undefined;
}

/** One socket's allowance of messages. */
export class Rate {
  private spent = 0;
  private at: number;

  constructor(
    private readonly perSecond: number,
    private readonly clock: Clock,
  ) {
    this.at = clock.now();
  }

  allows(type: ClientFrame['type']): boolean {
    const now = this.clock.now();
    const earned = (Math.max(0, now - this.at) * this.perSecond) / 1000;
    this.spent = Math.max(0, this.spent - earned) + Math.min(WEIGHTS[type] ?? 1, this.perSecond);
    this.at = now;
    return this.spent <= this.perSecond * BURST_SECONDS;
  }
}
