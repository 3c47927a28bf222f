import { Lock, LockOpen, UserX } from 'lucide-preact';
import type { Session } from '../room/session.ts';
import { whenConnected } from '../room/waiting.ts';
import { FormDialog, showDialog } from '../ui/dialog.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import type { Person } from './people.ts';

const keepsDoor = ({ room, isOver }: Session): boolean => room.rights.isCreator && !isOver.value;

/** Everyone sees that the room is locked, and its creator can change that. */
export function LockControl({ session }: { session: Session }) {
  const { room, waiting, people } = session;
  const locked = people.locked.value;
  const label = locked ? 'Unlock the room' : 'Lock the room';
  const toggle = () => waiting.attempt(label, (signal) => whenConnected(room, signal, () => room.door.lock(!locked)));
  return (
    <>
      {locked && (
        <span class="tag" title="Nobody new can enter">
          Locked
        </span>
      )}
      {keepsDoor(session) && <IconButton icon={locked ? Lock : LockOpen} label={label} onClick={toggle} />}
    </>
  );
}

export function RemoveButton({ session, person: { id, name } }: { session: Session; person: Person }) {
  const { room } = session;
  const submit = (signal: AbortSignal) => whenConnected(room, signal, () => room.door.remove(id));
  const ask = (): void =>
    showDialog(
      <FormDialog title={`Remove ${name}?`} verb="Remove and lock" danger submit={submit}>
        <p>
          This also locks the room, since they still have the link. If you unlock it, they can come back. What they have
          seen stays with them.
        </p>
      </FormDialog>,
    );
  return keepsDoor(session) ? <IconButton icon={UserX} label={`Remove ${name}`} onClick={ask} /> : null;
}
