import { useSignal } from '@preact/signals';
import { Code, FolderTree, type LucideIcon, SquareTerminal, Users } from 'lucide-preact';
import { useEffect, useMemo } from 'preact/hooks';
import { CodePane } from '../editor/code-pane.tsx';
import { Editor } from '../editor/editor.ts';
import { Peers } from '../editor/peers.ts';
import { FilesPane } from '../files/files-pane.tsx';
import { droppedFiles } from '../files/picked.ts';
import { upload } from '../files/upload.tsx';
import { PeoplePane } from '../people/people-pane.tsx';
import { RunControls } from '../run/controls.tsx';
import { download } from './archive.ts';
import { Header } from './header.tsx';
import type { Pane } from './pane.ts';
import type { Session } from './session.ts';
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

/** All that runs code loads once the editor is on screen, so that editing never waits for it. */
function useRunning(session: Session, editor: Editor) {
  const load = async () => {
    const parts = await import('../run/index.ts');
    return { ...parts, runner: await parts.openRunner(session, editor) };
  };
  const running = useSignal<Awaited<ReturnType<typeof load>> | undefined>(undefined);
  const failed = useSignal(false);
  useEffect(() => {
    load().then(
      (loaded) => {
        running.value = loaded;
      },
      () => {
        failed.value = true;
      },
    );
  }, [session]);
  return { running: running.value, failed: failed.value };
}

export function RoomPage({ session }: { session: Session }) {
  const editor = useMemo(() => {
    const made = new Editor(session);
    new Peers(session, made);
    return made;
  }, [session]);
  useEffect(() => listenFor(() => ({ 'Download as zip': () => download(session.currentView()) })), [session]);
  const { running, failed } = useRunning(session, editor);

  // Left to itself, the browser would leave the room to show the file.
  const dropFiles = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop' && session.canEdit.value) void upload(session, droppedFiles(event.dataTransfer));
  };

  return (
    <div class="room" data-pane={session.pane}>
      <Header session={session}>
        <RunControls runner={running?.runner} />
      </Header>
      <main onDragOver={dropFiles} onDrop={dropFiles}>
        <div class="banners">
          <RoomBanner session={session} />
          {running && <running.Grants runner={running.runner} />}
        </div>
        <FilesPane session={session} editor={editor} />
        <CodePane session={session} editor={editor} />
        {running ? (
          <running.OutputPane runner={running.runner} />
        ) : (
          <div class="pane output-pane">
            {failed && <p class="empty">The part of this page that runs code did not load. Reload to try again.</p>}
          </div>
        )}
        <PeoplePane session={session} />
      </main>
      <StatusBar session={session} editor={editor} />
      <PaneTabs session={session} />
    </div>
  );
}
