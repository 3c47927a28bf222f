import { displayName } from '@crabrix/room';
import { Pencil } from 'lucide-preact';
import { AgentStates } from '../agent/slots.tsx';
import { ownName } from '../preferences.ts';
import type { Session } from '../room/session.ts';
import { Prompt, showDialog } from '../ui/dialog.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { baseName } from '../wording.ts';
import { Avatar } from './avatar.tsx';
import { LockControl, RemoveButton } from './door.tsx';
import { Feed } from './feed.tsx';
import { HeldChanges } from './held.tsx';
import { MessageBox } from './message-box.tsx';
import type { Person } from './people.ts';

function askName(): void {
  const submit = async (name: string): Promise<void> => {
    ownName.value = displayName(name);
  };
  showDialog(<Prompt title="Change your name" label="Your name" verb="Save" initial={ownName.value} submit={submit} />);
}

function PersonRow({ session, person }: { session: Session; person: Person }) {
  const { people } = session;
  const path = session.find(person.fileId)?.path;
  const isFollowed = people.following.id.value === person.id;
  const typing = people.typing.value.includes(person.id);
  const about = [
    person.self && 'You',
    person.kind === 'agent' && 'Agent',
    person.mode === 'view' && 'Viewer',
    path && (typing ? `typing in ${baseName(path)}` : baseName(path)),
  ];
  return (
    <li>
      <Avatar people={people} person={person} />
      <div>
        <strong title={person.name}>{person.name}</strong>
        <span title={path}>{about.filter(Boolean).join(' · ')}</span>
      </div>
      {!person.self && <RemoveButton session={session} person={person} />}
      {person.self ? (
        <IconButton icon={Pencil} label="Change your name" onClick={askName} />
      ) : (
        <button
          type="button"
          class="button small quiet"
          aria-label={`Follow ${person.name}`}
          aria-pressed={isFollowed}
          onClick={() => people.toggleFollowing(person)}
        >
          {isFollowed ? 'Following' : 'Follow'}
        </button>
      )}
    </li>
  );
}

export function PeoplePane({ session }: { session: Session }) {
  const all = session.people.all.value;
  return (
    <aside class="pane people-pane" aria-label="People and messages">
      <div class="pane-head">
        <h2>
          People <span class="count">{all.length}</span>
        </h2>
        <LockControl session={session} />
      </div>
      <ul class="people" aria-label="People">
        {all.map((person) => (
          <PersonRow key={person.id} session={session} person={person} />
        ))}
      </ul>
      <HeldChanges people={all} />
      <div class="pane-head divided">
        <h2>Activity</h2>
      </div>
      <Feed session={session} />
      <AgentStates session={session} />
      <MessageBox session={session} />
    </aside>
  );
}
