import { formatLink, parseLink } from '@crabrix/protocol';
import { Explained } from '../explanation.ts';
import { addressWith } from '../handover.ts';
import { leaveFor } from '../navigation.ts';
import { Prompt, showDialog } from '../ui/dialog.tsx';
import type { Session } from './session.ts';

/** Browsers refuse an address of a million characters or two. */
const MAX_ADDRESS_LENGTH = 900_000;

function destinationOf(session: Session, pasted: string): string {
  const { link } = session.room;
  const next = parseLink(pasted);
  // Only someone who has this very link can have made the new one.
  if (formatLink({ ...next, relay: link.relay }) !== formatLink(link)) {
    throw next.roomId === link.roomId
      ? new Explained('That is another kind of link to this room.', `Ask for the new ${link.mode} link.`)
      : new Explained('That link leads to another room.', 'Open it in a new tab.');
  }
  if (next.relay === link.relay) throw new Explained('That is the link you have.', 'This tab keeps trying it.');
  const address = addressWith(formatLink(next), session);
  if (address.length <= MAX_ADDRESS_LENGTH) return address;
  throw new Explained('Too much is unsent to take along.', 'Download the files, then open the link in a new tab.');
}

/** For a room whose tunnel has come back under another address. */
export function askForNewLink(session: Session): void {
  const waiting = session.people.outgoing.pending.value.length + session.waiting.all.value.length;
  const staysBehind = waiting > 0 ? ' Messages and file actions that are still waiting do not.' : '';
  showDialog(
    <Prompt
      title="Use a new link"
      label="The room’s new link"
      verb="Move this tab"
      initial=""
      hint={`Take it only from the room’s host. Your seat and your unsent typing come along.${staysBehind}`}
      submit={async (pasted) => leaveFor(destinationOf(session, pasted))}
    />,
  );
}
