import type { Membership } from './membership.ts';
import type { Presence } from './presence.ts';
import type { Replica } from './replica.ts';

/** Longer than the longest backoff. */
const REGROUP_MS = 5000;

/**
 * After a restore, another editor may hold acknowledged commits that the room lacks. A commit made before
 * those are back would pass its condition wrongly, so commits wait a little for the editors who were there.
 */
export class Regrouping {
  private epoch: string | undefined;
  private editors: string[] = [];
  private until = 0;

  constructor(
    private readonly membership: Membership,
    replica: Replica,
    private readonly presence: Presence,
  ) {
    let wasConnected = false;
    membership.on('standing', ({ name }) => {
      const now = membership.environment.clock.now();
      if (wasConnected) {
        const present = presence.others().flatMap(({ id, mode }) => (mode === 'edit' ? [id] : []));
        this.editors = [...new Set([...present, ...(now < this.until ? this.editors : [])])];
      }
      wasConnected = name === 'connected';
      if (!wasConnected) return;
      if (this.epoch && this.epoch !== replica.log.epoch) this.until = now + REGROUP_MS;
      this.epoch = replica.log.epoch;
    });
  }

  async done(): Promise<void> {
    const { watch, environment } = this.membership;
    // A clock that is set back must not lengthen the wait.
    const left = Math.min(REGROUP_MS, this.until - environment.clock.now());
    if (left <= 0) return;
    const areBack = (): boolean => this.editors.every((id) => this.presence.get(id)?.announced);
    await watch.until(() => areBack() || this.membership.standing.name !== 'connected', left);
    if (this.membership.standing.name === 'connected') this.until = 0;
  }
}
