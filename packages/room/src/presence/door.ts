import { CrabrixError, type DoorOrder, equalBytes } from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';
import type { Rights } from '../connection/rights.ts';
import type { Presence } from './presence.ts';

const ANSWER_MS = 10_000;
/** Someone whose socket was lost this recently still counts as present. */
const RECONNECT_MS = 30_000;
/** Those removed before these are told only that the room is locked. */
const MAX_REMOVED = 128;

type Terms = Pick<DoorOrder, 'locked' | 'admitted' | 'removed'>;

/** Who may come in. The creator decides, and the relay enforces it. */
export class Door extends Emitter<{ change: undefined }> {
  private readonly queue = new SerialQueue();
  /** When each seat lost its socket, oldest first. */
  private readonly lost = new Map<string, number>();

  constructor(
    private readonly membership: Membership,
    private readonly presence: Presence,
    private readonly rights: Rights,
  ) {
    super();
    membership.orders.on('door', () => this.emit('change', undefined));
    presence.on('leave', ({ participant: { id }, deliberate }) => {
      this.lost.delete(id);
      if (!deliberate) this.lost.set(id, membership.now());
      for (const [seat, at] of this.lost) {
        if (at < membership.now() - RECONNECT_MS || this.lost.size > this.places) this.lost.delete(seat);
      }
    });
  }

  get locked(): boolean {
    return !!this.membership.orders.door?.locked;
  }

  /** While locked, nobody new enters, and those who were present can still reconnect. Unlocking lets anyone with a link in. */
  lock(locked: boolean): Promise<void> {
    return this.order(locked ? 'lock the room' : 'unlock the room', () =>
      locked ? this.lockedTerms() : { locked, admitted: [], removed: [] },
    );
  }

  /** Puts a participant out and locks the room, since the link alone would let them back in. */
  remove(participantId: string): Promise<void> {
    return this.order('remove a participant', () => {
      const { admitted, removed } = this.lockedTerms();
      if (participantId === this.membership.seat) {
        throw new CrabrixError('INVALID_ARGUMENT', 'You cannot remove yourself.', {
          action: 'Leave the room instead.',
        });
      }
      if (!admitted.includes(participantId) && !removed.includes(participantId)) {
        throw new CrabrixError('INVALID_ARGUMENT', 'Nobody in the room has that participant ID.', {
          action: 'Take the ID from the participants in status. To keep out someone who has left, lock the room.',
        });
      }
      const others = (seats: string[]): string[] => seats.filter((seat) => seat !== participantId);
      return {
        locked: true,
        admitted: others(admitted),
        removed: [...others(removed), participantId].slice(-MAX_REMOVED),
      };
    });
  }

  private get places(): number {
    return this.membership.limits.maxEditors + this.membership.limits.maxViewers;
  }

  /** Those present, and in a room that is locked already, those whom it admits. */
  private lockedTerms(): Terms {
    const { seat, orders } = this.membership;
    const removed = (orders.door?.removed ?? []).filter((id) => id !== seat);
    const recent = [...this.lost].flatMap(([id, at]) => (at >= this.membership.now() - RECONNECT_MS ? [id] : []));
    const away = orders.door?.locked ? orders.door.admitted : recent;
    const seats = new Set([seat, ...this.presence.others().map(({ id }) => id), ...away]);
    return {
      locked: true,
      admitted: [...seats].filter((id) => !removed.includes(id)).slice(0, 2 * this.places),
      removed,
    };
  }

  private order(deed: string, terms: () => Terms): Promise<void> {
    const { membership } = this;
    return this.queue.run(async () => {
      this.rights.creatorOnly(deed);
      await membership.connected(ANSWER_MS);
      await membership.refresh();
      // By the clock too, so that it outranks an order that this client has never heard of.
      const serial = Math.max((membership.orders.door?.serial ?? 0) + 1, Math.floor(membership.now()));
      const packet = await this.rights.sign({ type: 'door', serial, ...terms() }, deed);
      const asked = membership.connectionState;
      membership.connection.send({ type: 'order', packet });
      const isAnswered = (): boolean => (membership.orders.door?.serial ?? 0) >= serial;
      await membership.whileMoving(() => isAnswered() || membership.connectionState !== asked, ANSWER_MS);
      if (membership.orders.door && equalBytes(membership.orders.door.packet, packet)) return;
      throw new CrabrixError('OUTCOME_UNKNOWN', `The relay did not confirm the order to ${deed}.`, {
        retryable: true,
        action: 'Give it again; a repeat does no harm.',
      });
    });
  }
}
