import { useSignal } from '@preact/signals';
import fuzzysort from 'fuzzysort';
import { useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { baseName, count, folderOf } from '../wording.ts';
import { Picker } from './picker.tsx';

const MAX_SHOWN = 50;

export function GoToFile({ session, editor }: { session: Session; editor: Editor }) {
  const query = useSignal('');
  const { files } = session.outline.value;
  // As a compiler writes a place: src/main.rs:12:5.
  const [, name = '', line, column] = /^(.*?)(?::(\d*)(?::(\d*))?)?$/s.exec(query.value.trim()) ?? [];
  const { paths, total } = useMemo(() => {
    const all = files.map(({ path }) => path);
    if (name) {
      const found = fuzzysort.go(name, all, { limit: MAX_SHOWN, threshold: 0 });
      return { paths: found.map(({ target }) => target), total: found.total };
    }
    const recent = session.recent.flatMap((id) => session.find(id)?.path ?? []).filter((path) => session.at(path));
    // The open file comes second, so that Enter goes back to the one before it.
    const first = line ? recent : [...recent.slice(1, 2), ...recent];
    return { paths: [...new Set([...first, ...all.slice(0, MAX_SHOWN)])].slice(0, MAX_SHOWN), total: all.length };
  }, [files, name, !line]);
  const choose = (path: string): void => {
    if (line) editor.goTo(path, Number(line), Number(column) || 1);
    else {
      session.open(session.at(path)?.id);
      editor.focus();
    }
  };
  return (
    <Picker
      title="Go to file"
      placeholder="Part of a path, with :line if you like"
      query={query}
      items={paths}
      choose={choose}
      draw={(path) => (
        <>
          <b>{baseName(path)}</b> <span class="muted">{folderOf(path)}</span>
        </>
      )}
      status={total > paths.length ? `${paths.length} of ${count(total, 'file')}` : count(total, 'file')}
    />
  );
}
