import { Code, FolderTree, type LucideIcon, SquareTerminal, Users } from 'lucide-preact';
import { useEffect, useMemo } from 'preact/hooks';
import { CodePane } from '../editor/code-pane.tsx';
import { Editor } from '../editor/editor.ts';
import { Peers } from '../editor/peers.ts';
import { FilesPane } from '../files/files-pane.tsx';
import { droppedFiles } from '../files/picked.ts';
import { upload } from '../files/upload.tsx';
import { PeoplePane } from '../people/people-pane.tsx';
import { download } from './archive.ts';
import { Header } from './header.tsx';
import type { Pane, Session } from './session.ts';
import { listenFor } from './shortcuts.ts';
import { RoomBanner, StatusBar } from './status.tsx';

const PANES: [Pane, string, LucideIcon][] = [
  ['files', 'Files', FolderTree],
  ['code', 'Code', Code],
  ['output', 'Output', SquareTerminal],
  ['people', 'People', Users],
];

function PaneTabs({ session: { pane, people } }: { session: Session }) {
  return (
    <nav class="pane-tabs" aria-label="Panes">
      {PANES.map(([name, label, Icon]) => (
        <button
          key={name}
          type="button"
          aria-current={pane.value === name}
          onClick={() => {
            pane.value = name;
          }}
        >
          <Icon />
          {label}
          {name === 'people' && people.unread.value > 0 && <span class="unread">{people.unread}</span>}
        </button>
      ))}
    </nav>
  );
}

export function RoomPage({ session }: { session: Session }) {
  const editor = useMemo(() => {
    const made = new Editor(session);
    new Peers(session, made);
    return made;
  }, [session]);
  useEffect(() => listenFor(() => ({ 'Download as zip': () => download(session.currentView()) })), [session]);

  // Left to itself, the browser would leave the room to show the file.
  const dropFiles = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop' && session.canEdit.value) void upload(session, droppedFiles(event.dataTransfer));
  };

  return (
    <div class="room" data-pane={session.pane}>
      <Header session={session} />
      <main onDragOver={dropFiles} onDrop={dropFiles}>
        <RoomBanner session={session} />
        <FilesPane session={session} editor={editor} />
        <CodePane session={session} editor={editor} />
        <PeoplePane session={session} />
      </main>
      <StatusBar session={session} editor={editor} />
      <PaneTabs session={session} />
    </div>
  );
}
