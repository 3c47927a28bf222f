import { formatLink, type Mode, parseLink, reachOf } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { CrabrixEvents, Handoff } from '../types/rooms.ts';
import type { PublicAddress } from './public-address.ts';

const THIS_MACHINE_ONLY =
  'This link works on this machine only. For one that works anywhere, make the room with `crabrix share --public`, ' +
  'from an MCP server started as `crabrix mcp --public`, or with `new Crabrix({ public: true })`.';

/** A link under the address by which others reach the room. */
export function handoffOf(room: Room, published: PublicAddress | undefined, mode: Mode): Handoff {
  const link = formatLink({ ...parseLink(room.rights.link(mode)), relay: published?.url ?? room.link.relay });
  // A tunnel's address is for others, whatever its name.
  const reach = published ? 'network' : reachOf(room.link.relay);
  const reachNote = reach === 'this-machine' ? THIS_MACHINE_ONLY : published?.outage;
  return { link, mode, expiresAt: new Date(room.link.expiresAt).toISOString(), reach, ...(reachNote && { reachNote }) };
}

export function tunnelEvent(room: Room, published: PublicAddress, moved: boolean): CrabrixEvents['tunnel'] {
  const linkFor = (mode: Mode): string => handoffOf(room, published, mode).link;
  const { error } = published;
  const viewLink = room.rights.canShare('view') ? linkFor('view') : undefined;
  return { up: !error, moved, link: linkFor(room.link.mode), viewLink, error };
}
