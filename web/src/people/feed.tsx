import type { ViewChange } from '@crabrix/project';
import type { ActivityEvent } from '@crabrix/room';
import type { Session } from '../room/session.ts';
import { outcomeWords } from '../run/outcome.ts';
import { useStickToEnd } from '../ui/stick-to-end.ts';
import { baseName, count, timeOfDay } from '../wording.ts';
import { CommitButtons } from './commit-buttons.tsx';
import type { Entry } from './entries.ts';

const NAMED = 3;

const VERBS: Record<ViewChange['kind'], string> = {
  created: 'created',
  modified: 'changed',
  moved: 'renamed',
  deleted: 'deleted',
  restored: 'restored',
  purged: 'deleted',
};

function FileName({ session, change: { id, kind, path, from } }: { session: Session; change: ViewChange }) {
  if (kind === 'purged') return <span title={path}>{baseName(path)}</span>;
  const keptName = kind === 'moved' && baseName(from ?? '') === baseName(path);
  const open = () => session.find(id) && session.open(id);
  return (
    <>
      {kind === 'moved' && from && `${keptName ? from : baseName(from)} to `}
      <button type="button" class="link" aria-label={`Open ${path}`} title={path} onClick={open}>
        {keptName ? path : baseName(path)}
      </button>
    </>
  );
}

function Changes({ session, changes }: { session: Session; changes: ViewChange[] }) {
  const kinds = [...new Set(changes.map(({ kind }) => kind))];
  return kinds.map((kind, index) => {
    const alike = changes.filter((change) => change.kind === kind);
    const named = () =>
      alike.map((change, at) => [at > 0 && ', ', <FileName key={change.id} session={session} change={change} />]);
    return [
      index > 0 && '; ',
      VERBS[kind],
      ' ',
      alike.length > NAMED ? count(alike.length, 'file') : named(),
      kind === 'purged' && ' for good',
    ];
  });
}

function Name({ session, by }: { session: Session; by: ActivityEvent['by'] }) {
  return <b class={session.people.hue(by.id)}>{by.name}</b>;
}

function Names({ session, all, verb }: { session: Session; all: ActivityEvent['by'][]; verb: string }) {
  if (all.length === 0) return null;
  const named = all.slice(0, all.length > NAMED ? NAMED - 1 : NAMED);
  return (
    <div class="happening">
      {named.map((by, index) => [
        index > 0 && (index === all.length - 1 ? ' and ' : ', '),
        <Name key={by.id} session={session} by={by} />,
      ])}
      {all.length > named.length && ` and ${all.length - named.length} others`} {verb}
    </div>
  );
}

function Event({ session, event }: { session: Session; event: ActivityEvent }) {
  const who = <Name session={session} by={event.by} />;
  switch (event.kind) {
    case 'message':
    case 'question':
      return (
        <div class={`message ${event.kind}`}>
          <div>
            {who} {event.kind === 'question' && <span class="tag">Viewer’s question</span>}{' '}
            <time>{timeOfDay(event.at)}</time>
          </div>
          <p>{event.text}</p>
        </div>
      );
    case 'edit':
      return (
        <div class="happening">
          <CommitButtons session={session} author={event.by.name} changes={event.changes} />
          {who} <Changes session={session} changes={event.changes} />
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
      return null;
  }
}

function Line({ session, entry }: { session: Session; entry: Entry }) {
  switch (entry.kind) {
    case 'event':
      return <Event session={session} event={entry.event} />;
    case 'traffic':
      return (
        <>
          <Names session={session} all={entry.joined} verb="joined" />
          <Names session={session} all={entry.left} verb="left" />
        </>
      );
    case 'name':
      return (
        <div class="happening">
          {entry.was} is now <Name session={session} by={entry.by} />
        </div>
      );
    case 'setting':
      return <Names session={session} all={[entry.by]} verb={entry.words} />;
  }
}

export function Feed({ session }: { session: Session }) {
  const entries = session.people.entries.value;
  const pending = session.people.outgoing.pending.value;
  return (
    <div class="feed" role="log" aria-label="Activity" {...useStickToEnd(true, pending.at(-1))}>
      {entries.length + pending.length === 0 && (
        <p class="empty">Messages and changes from people and agents appear here.</p>
      )}
      {entries.map((entry) => (
        <Line key={entry.key} session={session} entry={entry} />
      ))}
      {pending.map((message) => (
        <div key={message} class="message pending">
          <div>
            Not sent yet{' '}
            <button type="button" class="link" aria-label="Cancel this message" onClick={message.cancel}>
              Cancel
            </button>
          </div>
          <p>{message.text}</p>
        </div>
      ))}
    </div>
  );
}
