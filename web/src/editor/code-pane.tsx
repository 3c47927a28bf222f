import { Search, Trash2, TriangleAlert } from 'lucide-preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { FileActions } from '../files/actions.tsx';
import type { Session } from '../room/session.ts';
import { Banner } from '../ui/banner.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { baseName, folderOf } from '../wording.ts';
import type { Editor } from './editor.ts';
import { SymbolKeys } from './symbol-keys.tsx';

function FileBar({ session, editor }: { session: Session; editor: Editor }) {
  const { people } = session;
  const file = session.file.value;
  if (!file) return <p class="empty">This project has no files.</p>;
  const canEdit = session.canEdit.value;
  const actions = new FileActions(session, editor);
  const deleted = session.outline.value.recovery.find(({ id }) => id === file.id);
  const followed = people.all.value.find(({ id }) => id === people.following.value);
  return (
    <>
      <div class="pane-head file-bar">
        <h2 title={file.path}>
          <span>{folderOf(file.path)}</span>
          <b>{baseName(file.path)}</b>
        </h2>
        {followed && (
          <button
            type="button"
            class={`following ${people.hue(followed.id)}`}
            title="Stop following"
            onClick={() => people.toggleFollowing(followed.id)}
          >
            Following {followed.name}
          </button>
        )}
        <IconButton icon={Search} label="Find in file" onClick={() => editor.search()} />
      </div>
      {deleted && (
        <Banner tone="warning" icon={Trash2} actions={{ Restore: canEdit && (() => actions.restore(deleted)) }}>
          This file was deleted. Its text, with any typing, is kept under “Deleted files”.
        </Banner>
      )}
      {!deleted && file.conflict && (
        <Banner tone="warning" icon={TriangleAlert} actions={{ Rename: canEdit && (() => actions.move(file)) }}>
          {file.claim
            ? `Two files were given the path ${file.claim} at the same moment. Both are kept, this one under a made-up name.`
            : 'This file was given a path that is not allowed, so it is kept under a made-up name.'}
        </Banner>
      )}
    </>
  );
}

export function CodePane({ session, editor }: { session: Session; editor: Editor }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    host.current?.append(editor.view.dom);
    editor.focus();
  }, [editor]);
  return (
    <section class="pane code-pane" aria-label="Editor">
      <FileBar session={session} editor={editor} />
      <div ref={host} class="editor" hidden={!session.fileId.value} />
      {session.canEdit.value && <SymbolKeys view={editor.view} />}
    </section>
  );
}
