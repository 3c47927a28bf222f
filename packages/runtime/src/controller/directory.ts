import { type Bytes, type Cancel, fromHex } from '@crabrix/protocol';
import type { Participant, Room } from '@crabrix/room';
import { announced } from '../rpc/announcement.ts';
import { isSignedBy, type Peer, peerAt } from '../rpc/identity.ts';
import type { Announcements } from '../rpc/messages.ts';
import type { AnalysisStatus } from '../rpc/questions.ts';

export const PROOF = 'seat';

const offersOf = (participant: Participant | undefined): string =>
  JSON.stringify([announced(participant, 'offer'), announced(participant, 'analysis')]);

export interface Analyst extends AnalysisStatus {
  peer: Peer;
  name: string;
}

/** The editors who offer an engine or analysis, and have proved that the key they show is theirs. */
export class Directory {
  readonly close: Cancel;
  private readonly claims = new Map<string, { claim: string; checked: Promise<void>; peer?: Peer }>();

  constructor(
    private readonly room: Room,
    private readonly changed: () => void,
  ) {
    const subscriptions = [
      room.presence.on('state', ({ participant, before }) => {
        this.check(participant);
        if (offersOf(participant) !== offersOf(before)) changed();
      }),
      room.presence.on('leave', ({ participant }) => this.claims.delete(participant.id) && changed()),
    ];
    this.close = () => {
      for (const unsubscribe of subscriptions) unsubscribe();
    };
    for (const participant of room.presence.others()) this.check(participant);
  }

  /** Resolves once the proofs received so far have been checked. */
  async settled(): Promise<void> {
    await Promise.all([...this.claims.values()].map(({ checked }) => checked));
  }

  offering<Part extends 'offer' | 'analysis'>(part: Part): (Announcements[Part] & { peer: Peer; name: string })[] {
    return this.room.presence.others().flatMap((participant) => {
      const peer = this.claims.get(participant.id)?.peer;
      const offer = peer && announced(participant, part);
      return offer ? [{ ...offer, peer, name: participant.name }] : [];
    });
  }

  private check(participant: Participant): void {
    const seat = participant.id;
    const identity = participant.mode === 'edit' ? announced(participant, 'identity') : undefined;
    if (!identity) return void this.claims.delete(seat);
    const claim = identity.key + identity.proof;
    if (this.claims.get(seat)?.claim === claim) return;
    const scope = { roomId: this.room.link.roomId, seat, to: PROOF };
    const checked = isSignedBy(fromHex(identity.key) as Bytes, fromHex(identity.proof) as Bytes, scope).then((good) => {
      const current = this.claims.get(seat);
      if (!good || current?.claim !== claim) return;
      current.peer = peerAt(seat, identity.key);
      this.changed();
    });
    this.claims.set(seat, { claim, checked });
  }
}
