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
};
const BURST_SECONDS = 5;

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
