import type { SaveState } from '@crabrix/room';
import { useComputed, useSignal } from '@preact/signals';
import { CircleAlert, Clock, CloudOff, Hourglass, LockKeyhole } from 'lucide-preact';
import type { Editor } from '../editor/editor.ts';
import { Banner } from '../ui/banner.tsx';
import { count, countdown, progressWords, timeOfDay } from '../wording.ts';
import { download, openDialog } from './lazy-parts.ts';
import { askForNewLink } from './moving.tsx';
import type { Session } from './session.ts';

const WARNING_MS = 10 * 60_000;

const SAVE_WORDS: Record<SaveState, string> = {
  saved: 'Saved',
  saving: 'Saving…',
  offline: 'Offline',
  stuck: 'Not saved',
};

function useTimeLeft({ room, now }: Session) {
  return {
    left: useComputed(() => countdown(room.link.expiresAt - now.value)),
    isShort: useComputed(() => room.link.expiresAt - now.value <= WARNING_MS).value,
  };
}

/** What a person must know about the room right now, if anything. */
export function RoomBanner({ session }: { session: Session }) {
  const { left, isShort } = useTimeLeft(session);
  const dismissed = useSignal(false);
  const isStuck = useComputed(() => session.saveState.value === 'stuck').value;
  const connectionState = session.connectionState.value;
  const Download = () => download(session);
  const copy = { 'Copy to a new room': () => openDialog('askToCopy', session) };
  const rescue = { Download, ...(!session.room.joinOnly && copy) };
  if (connectionState.name === 'closed') {
    const { files } = session.outline.value;
    const held = files.filter(({ loaded }) => loaded).length;
    const which = held < files.length ? `This tab has ${held} of ${count(files.length, 'file')}. They` : 'The files';
    return (
      <Banner tone="info" icon={CircleAlert} actions={rescue}>
        <strong>{connectionState.cause.message}</strong> {which} stay here until you close or reload this tab.
      </Banner>
    );
  }
  if (connectionState.name === 'reconnecting') {
    // Only a tunnel changes its address, and it has TLS.
    const mayMove = location.protocol === 'https:';
    const move = { 'Use a new link': () => askForNewLink(session) };
    const isFull = connectionState.cause.code === 'PARTICIPANT_LIMIT_REACHED';
    return (
      <Banner tone="warning" icon={CloudOff} actions={{ ...(mayMove && move), Download }}>
        <strong>{isFull ? 'Waiting for a free seat…' : 'Reconnecting…'}</strong>{' '}
        {session.canEdit.value ? 'Keep typing: it is sent once you are back.' : 'What you see may be out of date.'}
      </Banner>
    );
  }
  if (isStuck) {
    return (
      <Banner tone="problem" icon={CircleAlert} actions={rescue}>
        <strong>Your typing is not being saved.</strong> The room has used up its space on the relay.
      </Banner>
    );
  }
  if (!isShort || dismissed.value) return null;
  const Dismiss = (): void => {
    dismissed.value = true;
  };
  return (
    <Banner tone="warning" icon={Clock} actions={{ ...rescue, Dismiss }}>
      <strong>
        This room ends in <span aria-live="off">{left}</span>.
      </strong>{' '}
      Take a copy of what you want to keep.
    </Banner>
  );
}

export function WaitingBanners({ session }: { session: Session }) {
  const isAway = session.connectionState.value.name === 'reconnecting';
  // What is merely slow floats over the page. Coming and going, it would move things from under the next click.
  return (
    <div class={isAway ? undefined : 'under-way'}>
      {session.waiting.all.value.map((action) => (
        <div key={action} class={isAway ? undefined : 'delayed'}>
          <Banner tone="info" icon={Hourglass} actions={{ Cancel: action.cancel }}>
            <strong>{isAway ? 'Waiting for the connection' : 'Under way'}:</strong> {action.label}
          </Banner>
        </div>
      ))}
    </div>
  );
}

export function StatusBar({ session, editor }: { session: Session; editor: Editor }) {
  const { left, isShort } = useTimeLeft(session);
  const isOver = session.isOver.value;
  const analysis = editor.analysis.value;
  const transfer = session.transfer.value;
  const state = useComputed((): SaveState => {
    if (session.isOver.value) return 'offline';
    return session.saveState.value === 'saved' && session.hasUnsaved ? 'saving' : session.saveState.value;
  });
  const words = useComputed(() => {
    const connection = session.connectionState.value;
    if (connection.name === 'closed') return connection.cause.code === 'ACCESS_DENIED' ? 'Removed' : 'Ended';
    return session.room.link.mode === 'view' && state.value === 'saved' ? 'Live' : SAVE_WORDS[state.value];
  });
  return (
    <footer class="status-bar">
      <span class="save-state" role="status" aria-live="off" aria-label="Save state" data-state={state}>
        {words}
      </span>
      {session.room.link.mode === 'view' && <span class="on-phone">View only</span>}
      {!isOver && (
        <span
          role="timer"
          aria-label="Time left"
          class={isShort ? 'short' : undefined}
          title={`The room ends at ${timeOfDay(session.room.link.expiresAt)}`}
        >
          <Clock />
          {left} left
        </span>
      )}
      {analysis && <analysis.Status />}
      {transfer && <span>{progressWords(transfer)}</span>}
      <span class="position">{editor.position}</span>
      <span class="encrypted" title="The key is in the link, and the relay never sees it">
        <LockKeyhole />
        End-to-end encrypted
      </span>
    </footer>
  );
}
