import {
  type Bytes,
  CrabrixError,
  type CreatorKeys,
  creatorKeys,
  formatLink,
  isCreatorOf,
  type Mode,
  type Order,
  signOrder,
} from '@crabrix/protocol';
import type { Membership } from './membership.ts';

const END_MS = 10_000;

/** What a participant may hand on, and what only the creator may do. */
export class Rights {
  constructor(private readonly membership: Membership) {}

  get isCreator(): boolean {
    return !!this.membership.ticket.creator;
  }

  async claim(creatorKey: string): Promise<void> {
    const creator = await creatorKeys(creatorKey);
    const { header } = this.membership;
    if (!header || !isCreatorOf(header, creator)) {
      throw new CrabrixError('ACCESS_DENIED', 'That creator key belongs to another room.', {
        action: "Pass this room's creatorKey, or connect without one.",
      });
    }
    this.membership.ticket.creator = creator;
  }

  canShare(mode: Mode): boolean {
    const { link, isNarrowed } = this.membership.ticket;
    return (mode === link.mode && !isNarrowed) || (mode === 'view' && this.isCreator);
  }

  link(mode: Mode): string {
    const { link, keys, isNarrowed } = this.membership.ticket;
    if (mode === link.mode && !isNarrowed) return formatLink(link);
    if (mode === 'edit') throw new CrabrixError('READ_ONLY', 'A view link cannot be turned into an edit link.');
    const { viewToken } = this.creatorOnly('make a view link');
    return formatLink({ ...link, mode, contentKey: keys.contentKey, viewToken });
  }

  /** Ends the room for everyone. */
  async end(): Promise<void> {
    const order = await this.sign({ type: 'end' }, 'end the room');
    const { membership } = this;
    await membership.connected(END_MS);
    const asked = membership.connectionState;
    membership.connection.send({
      type: 'end',
      header: membership.ticket.header as Bytes,
      credential: membership.ticket.credential ?? '',
      order,
    });
    await membership.whileMoving(() => membership.connectionState !== asked, END_MS);
    const { connectionState } = membership;
    if (connectionState.name === 'closed' && connectionState.cause.code === 'ROOM_EXPIRED') return;
    throw new CrabrixError('OUTCOME_UNKNOWN', 'The relay did not confirm that the room has ended.', {
      action: 'End the room again; ROOM_EXPIRED then means that it had ended.',
    });
  }

  async sign(order: Order, deed: string): Promise<Bytes> {
    const { ticket, header } = this.membership;
    return signOrder(order, ticket.link.roomId, this.creatorOnly(deed), header);
  }

  creatorOnly(deed: string): CreatorKeys {
    const { creator } = this.membership.ticket;
    if (creator) return creator;
    throw new CrabrixError('ACCESS_DENIED', `Only the room's creator can ${deed}.`, {
      action: 'Ask the creator. If that is you, connect again with your key as creatorKey or CRABRIX_CREATOR_KEY.',
    });
  }
}
