import type { Membership } from '../connection/membership.ts';
import type { Replica } from '../log/replica.ts';
import type { Presence } from '../presence/presence.ts';

/** Longer than the longest backoff. */
const BARRIER_MS = 5000;

/**
 * After a restore, another editor may hold acknowledged commits that the room lacks. A commit made before
 * those are back would pass its condition wrongly, so commits wait a little for the editors who were there.
 */
export class RestoreBarrier {
  private epoch: string | undefined;
  private editors: string[] = [];
  private until = 0;

  constructor(
    private readonly membership: Membership,
    replica: Replica,
    private readonly presence: Presence,
  ) {
    let wasConnected = false;
    membership.on('connectionState', ({ name }) => {
      const now = membership.environment.clock.now();
      if (wasConnected) {
        const present = presence.others().flatMap(({ id, mode }) => (mode === 'edit' ? [id] : []));
        this.editors = [...new Set([...present, ...(now < this.until ? this.editors : [])])];
      }
      wasConnected = name === 'connected';
      if (!wasConnected) return;
      if (this.epoch && this.epoch !== replica.log.epoch) this.until = now + BARRIER_MS;
      this.epoch = replica.log.epoch;
    });
  }

  async done(): Promise<void> {
    const { watch, environment } = this.membership;
    // A clock that is set back must not lengthen the wait.
    const left = Math.min(BARRIER_MS, this.until - environment.clock.now());
    if (left <= 0) return;
    const areBack = (): boolean => this.editors.every((id) => this.presence.get(id)?.announced);
    await watch.until(() => areBack() || this.membership.connectionState.name !== 'connected', left);
    if (this.membership.connectionState.name === 'connected') this.until = 0;
  }
}
