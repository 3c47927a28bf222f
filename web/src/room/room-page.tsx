import { useSignal } from '@preact/signals';
import { Code, FolderTree, type LucideIcon, SquareTerminal, Users } from 'lucide-preact';
import { useEffect, useMemo } from 'preact/hooks';
import { CodePane } from '../editor/code-pane.tsx';
import { Editor } from '../editor/editor.ts';
import { Peers } from '../editor/peers/peers.ts';
import { droppedFiles } from '../files/adding/picked.ts';
import { FilesPane } from '../files/files-pane.tsx';
import { isWhole, preload } from '../on-demand.ts';
import { PeoplePane } from '../people/people-pane.tsx';
import { RunControls } from '../run/controls.tsx';
import { notify } from '../ui/toasts.tsx';
import { Header } from './header.tsx';
import { download, finding, uploading } from './lazy-parts.ts';
import type { Pane } from './pane.ts';
import type { Session } from './session.ts';
import { listenFor } from './shortcuts.ts';
import { RoomBanner, StatusBar, WaitingBanners } from './status.tsx';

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
  useEffect(
    () =>
      listenFor(() => ({
        'Download as zip': () => download(session),
        'Go to file': () => finding.use(({ goToFile }) => goToFile(session, editor)),
        'Search in all files': () => finding.use(({ searchAll }) => searchAll(session, editor)),
      })),
    [session],
  );
  const { running, failed } = useRunning(session, editor);

  useEffect(preload, []);

  const onDrop = ({ dataTransfer }: DragEvent): void => {
    if (!dataTransfer?.types.includes('Files')) return;
    if (session.canEdit.value) {
      const picked = droppedFiles(dataTransfer);
      uploading.use(({ upload }) => upload(session, picked));
    } else notify({ text: 'You cannot add files to this room.', problem: true });
  };

  return (
    <div class="room" data-pane={session.pane} data-whole={isWhole.value || undefined} {...{ onDrop }}>
      <Header session={session}>
        <RunControls runner={running?.runner} />
      </Header>
      <main>
        <div class="banners">
          <RoomBanner session={session} />
          <WaitingBanners session={session} />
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
