import { startOnTerms, Terms } from '../front/terms.tsx';
import { Dialog, FormDialog, Prompt, showDialog } from '../ui/dialog.tsx';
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

export function askToCopy(session: Session): void {
  const submit = (signal: AbortSignal): Promise<void> => {
    const { name, edition, entryFile, files } = session.currentView();
    const texts = Object.fromEntries(files.map(({ path, text }) => [path, text]));
    return startOnTerms({ project: { name, edition, entryFile: entryFile ?? undefined, files: texts }, signal });
  };
  showDialog(
    <FormDialog title="Copy to a new room" verb="Create room" submit={submit}>
      <p>
        You leave this room for a new one with the same files and new links. Messages and deleted files stay behind.
      </p>
      <Terms limits={session.room.limits} />
    </FormDialog>,
  );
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
