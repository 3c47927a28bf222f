import { formatLink, type Link } from '@crabrix/protocol';
import { Connection, type Room } from '@crabrix/room';

/**
 * Whether a client can stay in its room for this link. One that has lost its relay follows the same link to another
 * address, with its seat and its unsent edits. A creator does not, since that would hand the creator's seat to
 * whoever runs the new address.
 */
export async function staysFor(room: Room, link: Link, signal: AbortSignal): Promise<boolean> {
  if (formatLink({ ...link, relay: room.link.relay }) !== formatLink(room.link)) return false;
  // The room may have ended or put this client out a moment ago.
  await room.refresh();
  if (link.relay === room.link.relay) return room.connectionState.name !== 'closed';
  if (!room.mayBeStale || room.connectionState.name === 'closed' || room.rights.isCreator) return false;
  const [trial] = await Connection.open(link.relay, room.environment, signal);
  trial.close();
  await room.moveTo(link.relay);
  return true;
}
