import { MAX_MESSAGE_LENGTH } from '@crabrix/project';
import type { ActivityEvent } from '@crabrix/room';
import { SendHorizontal } from 'lucide-preact';
import { useMemo, useRef } from 'preact/hooks';
import type { Session } from '../room/session.ts';
import { outcomeWords } from '../run/outcome.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { useStickToEnd } from '../ui/stick-to-end.ts';
import { report } from '../ui/toasts.tsx';
import { baseName, count, timeOfDay } from '../wording.ts';

const NAMED_FILES = 3;

function Changed({ session, fileIds }: { session: Session; fileIds: string[] }) {
  // As of when it happened, whatever is renamed or restored later.
  const { files, recovery } = useMemo(() => session.currentView(), [session]);
  const known = [...files, ...recovery].filter(({ id }) => fileIds.includes(id));
  if (known.length === 0) return <>changed the project</>;
  const verb = known.some((file) => files.includes(file)) ? 'changed' : 'deleted';
  if (known.length > NAMED_FILES)
    return (
      <>
        {verb} {count(known.length, 'file')}
      </>
    );
  return (
    <>
      {verb}
      {known.map(({ id, path }, index) => (
        <>
          {index > 0 ? ', ' : ' '}
          <button type="button" class="link" aria-label={`Open ${path}`} title={path} onClick={() => session.open(id)}>
            {baseName(path)}
          </button>
        </>
      ))}
    </>
  );
}

function Entry({ session, event }: { session: Session; event: ActivityEvent }) {
  const who = <b class={session.people.hue(event.by.id)}>{event.by.name}</b>;
  switch (event.kind) {
    case 'message':
      return (
        <div class="message">
          <div>
            {who} <time>{timeOfDay(event.at)}</time>
          </div>
          <p>{event.text}</p>
        </div>
      );
    case 'edit':
      return (
        <div class="happening">
          {who} <Changed session={session} fileIds={event.fileIds} />
        </div>
      );
    case 'run':
      return (
        <div class="happening">
          {who} reports a run: {outcomeWords(event.outcome).toLowerCase()}
          {event.preview && <pre>{event.preview}</pre>}
        </div>
      );
    default:
      return (
        <div class="happening">
          {who} {event.kind === 'join' ? 'joined' : 'left'}
        </div>
      );
  }
}

export function Feed({ session }: { session: Session }) {
  const events = session.people.events.value;
  return (
    <div class="feed" role="log" aria-label="Activity" {...useStickToEnd()}>
      {events.length === 0 && <p class="empty">Messages and changes from people and agents appear here.</p>}
      {events.map((event) => (
        <Entry key={event.sequence} session={session} event={event} />
      ))}
    </div>
  );
}

export function MessageBox({ session }: { session: Session }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const send = (): void => {
    const input = box.current;
    if (!input?.value.trim()) return;
    const text = input.value;
    input.value = '';
    session.room.say(text).catch((error) => {
      input.value = [text, input.value].filter(Boolean).join('\n');
      report(error);
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  };
  return (
    <div class="message-box">
      <textarea
        ref={box}
        rows={1}
        aria-label="Message"
        placeholder="Message the room"
        enterkeyhint="send"
        maxLength={MAX_MESSAGE_LENGTH}
        onKeyDown={onKeyDown}
      />
      <IconButton icon={SendHorizontal} label="Send" onClick={send} />
    </div>
  );
}
