import type { Participant, Room } from '@crabrix/room';
import { ANNOUNCEMENTS, type Announcements } from './messages.ts';

type Part = keyof Announcements;

function rawPart(participant: Participant | undefined, part: Part): unknown {
  return (participant?.runtime as Partial<Announcements> | null | undefined)?.[part];
}

/** One part of a participant's runtime state, if it is there and well-formed. */
export function announced<P extends Part>(participant: Participant | undefined, part: P): Announcements[P] | undefined {
  const raw = rawPart(participant, part);
  return raw ? (ANNOUNCEMENTS[part].safeParse(raw).data as Announcements[P] | undefined) : undefined;
}

/** Sets one part of one's own runtime state, and sends nothing if it is the same as before. */
export function announce<P extends Part>(room: Room, part: P, value: Announcements[P] | undefined): void {
  const { self } = room.presence;
  if (JSON.stringify(rawPart(self, part)) === JSON.stringify(value)) return;
  room.presence.set({ runtime: { ...(self.runtime as object), [part]: value } });
}
