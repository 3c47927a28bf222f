import { type Bytes, CREATOR_SEATS, type Mode, type RelayFrameOf, type Sealer } from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import { Throttle } from '../async/throttle.ts';
import type { Membership } from '../connection/membership.ts';
import { displayName, type PresenceState, readState, writeState } from './state.ts';

const THROTTLE_MS = 50;

export interface Participant extends PresenceState {
  /** The seat. It and `mode` come from the relay; the rest is the participant's own word. */
  id: string;
  mode: Mode;
  self: boolean;
  /** False until the participant has said who it is. */
  announced: boolean;
}

export interface PresenceEvents {
  /** Anyone came, went or changed state, oneself included. */
  change: undefined;
  /** Another participant's state arrived. */
  state: { participant: Participant; before: Participant | undefined };
  /** `deliberate` is false when only the socket was lost, so the participant may be back. */
  leave: { participant: Participant; deliberate: boolean };
}

/** Who is in the room. People come and go only when the relay says so, never by a timeout. */
export class Presence extends Emitter<PresenceEvents> {
  private readonly peers = new Map<string, Participant>();
  private readonly throttle: Throttle;
  private own: PresenceState;

  constructor(
    private readonly membership: Membership,
    private readonly sealer: Sealer,
    own: PresenceState,
    /** An editor stays silent until it has published what a restored room lacks, so others can wait for that. */
    private readonly maySpeak: () => boolean,
  ) {
    super();
    this.own = { ...own, name: displayName(own.name) };
    this.throttle = new Throttle(membership.environment.clock, THROTTLE_MS, () => this.send());
    membership.on('connectionState', ({ name }) => (name === 'closed' ? this.throttle.stop() : this.announce()));
  }

  get self(): Participant {
    return {
      ...this.own,
      id: this.membership.seat,
      mode: this.membership.ticket.link.mode,
      self: true,
      announced: true,
    };
  }

  get(id: string): Participant | undefined {
    return this.peers.get(id);
  }

  others(): Participant[] {
    return [...this.peers.values()];
  }

  /** Changes some of one's own state. A field set to `undefined` is removed. */
  set(change: Partial<PresenceState>): void {
    const own = { ...this.own, ...change, name: displayName(change.name ?? this.own.name) };
    writeState(own, this.membership.limits);
    this.own = own;
    this.announce();
    this.emit('change', undefined);
  }

  announce(): void {
    if (this.membership.connectionState.name === 'connected' && this.maySpeak()) this.throttle.request();
  }

  async welcomed(peers: RelayFrameOf<'welcome'>['peers']): Promise<void> {
    for (const id of this.peers.keys()) if (!peers.some(({ seat }) => seat === id)) this.left(id, false);
    for (const peer of peers) await this.update(peer);
  }

  async update({ seat: id, mode, presence }: { seat: string; mode: Mode; presence: Bytes }): Promise<void> {
    const { maxEditors, maxViewers } = this.membership.limits;
    const before = this.peers.get(id);
    if (id === this.membership.seat || (!before && this.peers.size >= maxEditors + maxViewers + 2 * CREATOR_SEATS))
      return;
    const state = presence.length > 0 ? readState(await this.sealer.open(presence)) : undefined;
    const shown = state ?? before ?? { name: displayName(''), kind: 'person' };
    const participant = { ...shown, id, mode, self: false, announced: !!state };
    this.peers.set(id, participant);
    if (state) this.emit('state', { participant, before });
    this.emit('change', undefined);
  }

  left(id: string, deliberate: boolean): void {
    const participant = this.peers.get(id);
    if (!participant) return;
    this.peers.delete(id);
    this.emit('leave', { participant, deliberate });
    this.emit('change', undefined);
  }

  /** Sends one's state at once. Others then have it before whatever this client sends next. */
  async send(): Promise<void> {
    const { connectionState, connection } = this.membership;
    const packet = await this.sealer.seal(writeState(this.own));
    if (
      connectionState.name === 'connected' &&
      this.membership.connectionState === connectionState &&
      this.maySpeak()
    ) {
      connection.send({ type: 'presence', packet });
    }
  }
}
