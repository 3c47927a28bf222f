import { useComputed } from '@preact/signals';
import { CopyPlus, Download, Keyboard, Moon, Pencil, Power, Share2, Sun, SunMoon, Terminal } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { Avatar } from '../people/avatar.tsx';
import { keys, theme } from '../preferences.ts';
import { HOME } from '../relay.ts';
import { Logo } from '../ui/logo.tsx';
import { Menu, type MenuItem } from '../ui/menu.tsx';
import { download, openDialog } from './lazy-parts.ts';
import type { Session } from './session.ts';

const MAX_FACES = 5;

function Faces({ session: { people } }: { session: Session }) {
  const others = people.all.value.filter(({ self }) => !self);
  return (
    <div class="faces">
      {others.slice(0, MAX_FACES).map((person) => (
        <button
          key={person.id}
          type="button"
          aria-label={`Go to ${person.name}`}
          title={`Follow ${person.name}`}
          onClick={() => people.toggleFollowing(person)}
        >
          <Avatar people={people} person={person} />
        </button>
      ))}
      {others.length > MAX_FACES && <span class="muted">+{others.length - MAX_FACES}</span>}
    </div>
  );
}

function RoomMenu({ session }: { session: Session }) {
  const themeItem = (value: string, label: string, icon: MenuItem['icon']): MenuItem => ({
    label,
    icon,
    checked: theme.value === value,
    run: () => {
      theme.value = value;
    },
  });
  const toggleVim = (): void => {
    keys.value = keys.value === 'vim' ? 'standard' : 'vim';
  };
  const canEnd = session.room.rights.isCreator && !session.isOver.value;
  return (
    <Menu
      label="Room menu"
      items={[
        { label: 'Download', icon: Download, run: () => download(session) },
        !session.room.joinOnly && {
          label: 'Copy to a new room…',
          icon: CopyPlus,
          run: () => openDialog('askToCopy', session),
        },
        session.canEdit.value && {
          label: 'Rename the room…',
          icon: Pencil,
          run: () => openDialog('askRoomName', session),
        },
        { ...themeItem('system', 'System theme', SunMoon), apart: true },
        themeItem('light', 'Light theme', Sun),
        themeItem('dark', 'Dark theme', Moon),
        { label: 'Vim keys', icon: Terminal, apart: true, checked: keys.value === 'vim', run: toggleVim },
        { label: 'Keyboard shortcuts', icon: Keyboard, run: () => openDialog('showShortcuts', session) },
        canEnd && {
          label: 'End the room…',
          icon: Power,
          apart: true,
          danger: true,
          run: () => openDialog('askToEnd', session),
        },
      ]}
    />
  );
}

export function Header({ session, children }: { session: Session; children?: ComponentChildren }) {
  const { room } = session;
  const name = useComputed(() => session.outline.value.name);
  return (
    <header class="room-header">
      <div class="title">
        <a href={HOME} aria-label="Crabrix front page" target="_blank" rel="noopener">
          <Logo />
        </a>
        <h1 title={name}>{name}</h1>
        {room.link.mode === 'view' && <span class="tag">View only</span>}
      </div>
      {children}
      <div class="sharing">
        <Faces session={session} />
        {!session.isOver.value && (
          <button type="button" class="button share" onClick={() => openDialog('share', session)}>
            <Share2 />
            <span>Share</span>
          </button>
        )}
        <RoomMenu session={session} />
      </div>
    </header>
  );
}
