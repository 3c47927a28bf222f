import type { TransferProgress } from '@crabrix/room';
import { useSignal } from '@preact/signals';
import { startOnTerms, Terms } from '../front/terms.tsx';
import { Dialog, FormDialog, Prompt, showDialog } from '../ui/dialog.tsx';
import { count, progressWords } from '../wording.ts';
import type { Session } from './session.ts';
import { ShareDialog } from './share.tsx';
import { SHORTCUTS } from './shortcuts.ts';
import { whenConnected } from './waiting.ts';

export function share(session: Session): void {
  showDialog(<ShareDialog session={session} />);
}

export function askRoomName(session: Session): void {
  const submit = (name: string, signal: AbortSignal) => session.operate([{ kind: 'setName', name }], signal);
  showDialog(
    <Prompt title="Rename the room" label="Room name" verb="Save" initial={session.view.value.name} submit={submit} />,
  );
}

function CopyDialog({ session }: { session: Session }) {
  const progress = useSignal<TransferProgress | undefined>(undefined);
  // After the end nothing more can be fetched, and the files that this tab has are still worth a room.
  const isOver = session.isOver.value;
  const lacking = isOver ? session.currentView().files.filter(({ loaded }) => !loaded).length : 0;
  const submit = async (signal: AbortSignal): Promise<void> => {
    const view = isOver ? session.currentView() : await session.loadedView(signal);
    const held = view.files.filter(({ loaded }) => loaded);
    const files = Object.fromEntries(
      held.map((file) => [file.path, { data: file.data(), executable: file.executable }]),
    );
    const entryFile = held.find(({ path }) => path === view.entryFile)?.path;
    const project = { name: view.name, edition: view.edition, entryFile, files };
    await startOnTerms({ project, signal, onProgress: (now) => (progress.value = now) });
  };
  const shown = progress.value ?? session.transfer.value;
  return (
    <FormDialog title="Copy to a new room" verb="Create room" submit={submit} waiting={shown && progressWords(shown)}>
      <p>
        You leave this room for a new one with the same files and new links. Messages and deleted files stay behind.
      </p>
      {lacking > 0 && (
        <p class="note warning">The copy will lack {count(lacking, 'file')} that this tab never fetched.</p>
      )}
      <Terms limits={session.room.limits} />
    </FormDialog>
  );
}

export function askToCopy(session: Session): void {
  showDialog(<CopyDialog session={session} />);
}

export function askToEnd({ room }: Session): void {
  const submit = (signal: AbortSignal) => whenConnected(room, signal, () => room.rights.end());
  showDialog(
    <FormDialog title="End this room for everyone?" verb="End room" danger submit={submit}>
      <p>The relay erases it and its links stop working. Those who have it open can still download the files.</p>
    </FormDialog>,
  );
}

export function showShortcuts(): void {
  showDialog(
    <Dialog title="Keyboard shortcuts">
      <dl class="shortcuts">
        {Object.entries(SHORTCUTS).map(([deed, keys]) => (
          <div key={deed}>
            <dt>{deed}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>,
  );
}
