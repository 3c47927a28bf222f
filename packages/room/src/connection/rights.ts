import { CrabrixError, type CreatorTokens, creatorTokens, formatLink, isOwner, type Mode } from '@crabrix/protocol';
import type { Membership } from './membership.ts';

const END_MS = 10_000;

/** What a participant may hand on, and what only the creator may do. */
export class Rights {
  private creator: CreatorTokens | undefined;

  constructor(private readonly membership: Membership) {}

  get isCreator(): boolean {
    return !!this.creator;
  }

  async claim(creatorKey: string): Promise<void> {
    const tokens = await creatorTokens(creatorKey);
    const { header } = this.membership;
    if (!header || !isOwner(header, tokens.ownerToken)) {
      throw new CrabrixError('ACCESS_DENIED', 'That creator key belongs to another room.', {
        action: "Pass this room's creatorKey, or connect without one.",
      });
    }
    this.creator = tokens;
  }

  canShare(mode: Mode): boolean {
    return mode === this.membership.ticket.link.mode || (mode === 'view' && this.isCreator);
  }

  link(mode: Mode): string {
    const { link, keys } = this.membership.ticket;
    if (mode === link.mode) return formatLink(link);
    if (mode === 'edit') throw new CrabrixError('READ_ONLY', 'A view link cannot be turned into an edit link.');
    const { viewToken } = this.creatorOnly('make a view link');
    return formatLink({ ...link, mode, contentKey: keys.contentKey, viewToken });
  }

  /** Ends the room for everyone. */
  async end(): Promise<void> {
    const { ownerToken } = this.creatorOnly('end the room');
    const { membership } = this;
    await membership.connected(END_MS);
    const asked = membership.connectionState;
    membership.connection.send({ type: 'end', ownerToken });
    await membership.watch.until(() => membership.connectionState !== asked, END_MS);
    const { connectionState } = membership;
    if (connectionState.name === 'closed' && connectionState.cause.code === 'ROOM_EXPIRED') return;
    throw new CrabrixError('OUTCOME_UNKNOWN', 'The relay did not confirm that the room has ended.', {
      action: 'End the room again; ROOM_EXPIRED then means that it had ended.',
    });
  }

  private creatorOnly(deed: string): CreatorTokens {
    if (this.creator) return this.creator;
    throw new CrabrixError('ACCESS_DENIED', `Only the room's creator can ${deed}.`, {
      action: 'Ask the creator. If that is you, connect again with your creatorKey.',
    });
  }
}
