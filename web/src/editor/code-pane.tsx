import type { FileView } from '@crabrix/project';
import { Search, Trash2, TriangleAlert } from 'lucide-preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { AskAboutSelection } from '../agent/slots.tsx';
import { FileActions } from '../files/actions.tsx';
import type { Session } from '../room/session.ts';
import { Banner } from '../ui/banner.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { baseName, folderOf } from '../wording.ts';
import type { Editor } from './editor.ts';
import { Placeholder } from './placeholder.tsx';
import { SymbolKeys } from './symbol-keys.tsx';

function FollowingChip({ session: { people } }: { session: Session }) {
  const { leader, present } = people.following;
  if (!leader.value) return null;
  const { id, name } = leader.value;
  return (
    <button
      type="button"
      class={`following ${people.hue(id)}`}
      title="Stop following"
      onClick={() => people.following.set(undefined)}
    >
      {present.value ? 'Following' : 'Waiting for'} {name}
    </button>
  );
}

/** No other file takes the place of one that has gone, or it would get the keys that were meant for that one. */
function NoFile({ session }: { session: Session }) {
  const path = session.fileId.value && session.lastPath;
  if (!path) return <p class="empty">This project has no files.</p>;
  return (
    <Banner tone="warning" icon={Trash2} actions={{ 'Open another file': () => session.openEntry() }}>
      <strong>{path} was deleted for good.</strong>
      {session.canEdit.value && ' What you type now goes nowhere.'}
    </Banner>
  );
}

function FileBar({ session, editor, file }: { session: Session; editor: Editor; file: FileView }) {
  const canEdit = session.canEdit.value;
  const analysis = editor.analysis.value;
  const actions = new FileActions(session, editor);
  return (
    <>
      <div class="pane-head file-bar">
        <h2 title={file.path}>
          <span>{folderOf(file.path)}</span>
          <b>{baseName(file.path)}</b>
        </h2>
        <FollowingChip session={session} />
        <AskAboutSelection session={session} editor={editor} />
        <IconButton icon={Search} label="Find in file" disabled={!editor.shown.value} onClick={() => editor.search()} />
        {analysis && <analysis.Actions />}
      </div>
      {file.deleted && (
        <Banner tone="warning" icon={Trash2} actions={{ Restore: canEdit && (() => actions.restore(file)) }}>
          This file was deleted. Its text, with any typing, is kept under “Deleted files”.
        </Banner>
      )}
      {!file.deleted && file.conflict && (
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
  const file = session.file.value;
  const hasText = !!editor.shown.value;
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    host.current?.append(editor.view.dom);
    editor.focus();
  }, [editor]);
  return (
    <section class="pane code-pane" aria-label="Editor">
      {file ? <FileBar session={session} editor={editor} file={file} /> : <NoFile session={session} />}
      <div ref={host} class="editor" hidden={!hasText} />
      {file && !hasText && <Placeholder session={session} file={file} />}
      {session.canEdit.value && hasText && <SymbolKeys view={editor.view} />}
    </section>
  );
}
