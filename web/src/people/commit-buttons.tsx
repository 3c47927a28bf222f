import type { ViewChange } from '@crabrix/project';
import { hasVersions } from '@crabrix/room';
import { FileDiff, Undo2 } from 'lucide-preact';
import { reviewing } from '../room/lazy-parts.ts';
import type { Session } from '../room/session.ts';
import { IconButton } from '../ui/icon-button.tsx';

interface Props {
  session: Session;
  author: string;
  changes: ViewChange[];
}

export function CommitButtons({ session, author, changes }: Props) {
  if (!hasVersions(changes) || changes.every(({ kind }) => kind === 'purged')) return null;
  return (
    <span class="commit-buttons">
      <IconButton
        icon={FileDiff}
        label={`Show this change by ${author}`}
        onClick={() => reviewing.use(({ showCommit }) => showCommit(session, author, changes))}
      />
      {session.canEdit.value && (
        <IconButton
          icon={Undo2}
          label={`Undo this change by ${author}`}
          onClick={() => reviewing.use(({ undoCommit }) => undoCommit(session, author, changes))}
        />
      )}
    </span>
  );
}
