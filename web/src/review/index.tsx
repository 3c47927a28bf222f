import type { ViewChange } from '@crabrix/project';
import { ofCommit, sinceStart } from '@crabrix/project/review';
import { Download, Undo2 } from 'lucide-preact';
import type { Session } from '../room/session.ts';
import { showDialog } from '../ui/dialog.tsx';
import { notify } from '../ui/toasts.tsx';
import { downloadPatch, revertFiles } from './actions.ts';
import { ReviewDialog } from './review-dialog.tsx';

function Changes({ session }: { session: Session }) {
  const view = session.view.value;
  return (
    <ReviewDialog
      session={session}
      title="Changes"
      differences={view.knowsStart ? sinceStart(view) : []}
      empty={
        view.knowsStart
          ? 'Nothing has changed since the room began.'
          : 'An older version made this room, and did not keep what it began with.'
      }
      actions={(act) => (
        <button type="button" class="button small" onClick={() => act((signal) => downloadPatch(session, signal))}>
          <Download /> Download as a patch
        </button>
      )}
    />
  );
}

export function showChanges(session: Session): void {
  showDialog(<Changes session={session} />);
}

export function showCommit(session: Session, author: string, changes: ViewChange[]): void {
  const differences = ofCommit(changes);
  showDialog(
    <ReviewDialog
      session={session}
      title={`A change by ${author}`}
      differences={differences}
      empty="It changed only files that are deleted."
      actions={(act) =>
        session.canEdit.value && (
          <button
            type="button"
            class="button small"
            onClick={() => act((signal) => revertFiles(session, differences, signal))}
          >
            <Undo2 /> Undo all of it
          </button>
        )
      }
    />,
  );
}

export function undoCommit(session: Session, author: string, changes: ViewChange[]): Promise<boolean> {
  return session.waiting.attempt(`Undo a change by ${author}`, async (signal) =>
    notify({ text: await revertFiles(session, ofCommit(changes), signal) }),
  );
}
