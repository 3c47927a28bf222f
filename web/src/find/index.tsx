import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { showDialog } from '../ui/dialog.tsx';
import { GoToFile } from './go-to-file.tsx';
import { SearchAll } from './search-all.tsx';

export function goToFile(session: Session, editor: Editor): void {
  showDialog(<GoToFile session={session} editor={editor} />);
}

export function searchAll(session: Session, editor: Editor): void {
  showDialog(<SearchAll session={session} editor={editor} />);
}
