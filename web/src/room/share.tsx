import { type Mode, reachOf } from '@crabrix/protocol';
import { useSignal } from '@preact/signals';
import { Check, Copy } from 'lucide-preact';
import { useRef } from 'preact/hooks';
import { Dialog } from '../ui/dialog.tsx';
import { QrCode } from './qr-code.tsx';
import type { Session } from './session.ts';

const ABOUT: Record<Mode, { tab: string; label: string; rights: string }> = {
  edit: {
    tab: 'Can edit',
    label: 'Edit link',
    rights: 'Anyone with this link, person or agent, can read and change every file.',
  },
  view: {
    tab: 'Can view',
    label: 'View link',
    rights: 'Anyone with this link can watch, ask questions and take a copy, and can change nothing.',
  },
};

export function ShareDialog({ session: { room, isOver, people } }: { session: Session }) {
  const mode = useSignal<Mode>(room.link.mode);
  const copied = useSignal('');
  const field = useRef<HTMLInputElement>(null);
  const modes = (['edit', 'view'] as const).filter((choice) => room.rights.canShare(choice));
  const link = room.rights.link(mode.value);
  const { label, rights } = ABOUT[mode.value];
  const copy = (): void => {
    navigator.clipboard.writeText(link).then(
      () => {
        copied.value = link;
      },
      () => field.current?.select(),
    );
  };
  if (isOver.value) {
    return (
      <Dialog title="Share this room">
        <p>This room is over for you, so there is no link to share. Download the files to keep them.</p>
      </Dialog>
    );
  }
  return (
    <Dialog title="Share this room">
      {modes.length > 1 && (
        <div class="segments">
          {modes.map((choice) => (
            <button
              key={choice}
              type="button"
              aria-pressed={choice === mode.value}
              onClick={() => {
                mode.value = choice;
              }}
            >
              {ABOUT[choice].tab}
            </button>
          ))}
        </div>
      )}
      <p>{rights}</p>
      {people.locked.value && (
        <p class="note warning">The room is locked: this link lets nobody in until its creator unlocks it.</p>
      )}
      <div class="link-row">
        <input ref={field} readOnly aria-label={label} value={link} onFocus={() => field.current?.select()} />
        <button type="button" class="button primary" autofocus onClick={copy}>
          {copied.value === link ? <Check /> : <Copy />}
          {copied.value === link ? 'Copied' : 'Copy'}
        </button>
      </div>
      {reachOf(room.link.relay) === 'this-machine' ? (
        <p class="note warning">
          <strong>This link works on this machine only.</strong> Agents and other tabs here can open it. To invite
          another device, run <code>crabrix pair --public</code> in a folder with these files.
        </p>
      ) : (
        <QrCode text={link} />
      )}
      {modes.length === 1 && mode.value === 'edit' && (
        <p class="muted">Only the room’s creator can make a view link.</p>
      )}
    </Dialog>
  );
}
