import type { LineMatch, SearchQuery } from '@crabrix/project/search';
import { type Signal, signal, useSignal } from '@preact/signals';
import { CaseSensitive, type LucideIcon, Regex } from 'lucide-preact';
import { useEffect, useMemo } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import { inOneLine } from '../explanation.ts';
import type { Session } from '../room/session.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { count, progressWords } from '../wording.ts';
import { Picker } from './picker.tsx';
import { Searcher } from './searcher.ts';

const MAX_SHOWN = 500;
const PAUSE_MS = 150;

// They outlast the dialog, so that one can come back for the next match.
const pattern = signal('');
const regex = signal(false);
const caseSensitive = signal(false);
const active = signal(0);

interface Result {
  matches: LineMatch[];
  status: string;
}

function summary(matches: LineMatch[], unsearched: number): string {
  const files = count(new Set(matches.map(({ path }) => path)).size, 'file');
  const found =
    matches.length > MAX_SHOWN
      ? `The first ${MAX_SHOWN} lines. Narrow the search to see the rest.`
      : matches.length > 0
        ? `${count(matches.length, 'line')} in ${files}.`
        : 'Nothing matches.';
  return unsearched > 0 ? `${found} Not searched: ${count(unsearched, 'file')} that could not be fetched.` : found;
}

function useSearch(session: Session, query: SearchQuery): Result {
  const result = useSignal<Result>({ matches: [], status: '' });
  const searcher = useMemo(() => new Searcher(), []);
  useEffect(() => () => searcher.close(), []);
  useEffect(() => {
    const stopped = new AbortController();
    const { signal } = stopped;
    const say = (status: string, matches: LineMatch[] = []): void => {
      if (!signal.aborted) result.value = { status, matches };
    };
    const texts = () => session.currentView().files.filter(({ binary }) => !binary);
    const search = async (): Promise<void> => {
      const onProgress = (progress: Parameters<typeof progressWords>[0]) => say(progressWords(progress));
      // What cannot be fetched is counted below.
      await session.room.load(texts(), { signal, onProgress }).catch(() => {});
      const all = texts();
      const loaded = all.filter((file) => file.loaded);
      const matches = await searcher.search(loaded, query, MAX_SHOWN + 1, signal);
      say(summary(matches, all.length - loaded.length), matches.slice(0, MAX_SHOWN));
    };
    say(query.pattern && 'Searching…');
    const timer = setTimeout(() => query.pattern && search().catch((error) => say(inOneLine(error))), PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stopped.abort();
    };
  }, [JSON.stringify(query)]);
  return result.value;
}

function Switch({ on, icon, label }: { on: Signal<boolean>; icon: LucideIcon; label: string }) {
  return <IconButton icon={icon} label={label} pressed={on.value} onClick={() => (on.value = !on.value)} />;
}

/** In code points and from 1, as the editor takes it. */
function columnOf({ text, start, column }: LineMatch): number {
  return column - start + [...text.slice(0, start)].length + 1;
}

function drawMatch({ path, line, text, start, end }: LineMatch) {
  return (
    <>
      <code>
        {text
          .slice(0, start)
          .trimStart()
          .replace(/^.+(.{40})$/su, '…$1')}
        <mark>{text.slice(start, end)}</mark>
        {text.slice(end)}
      </code>{' '}
      <small class="muted">
        {path}:{line}
      </small>
    </>
  );
}

export function SearchAll({ session, editor }: { session: Session; editor: Editor }) {
  useMemo(() => {
    const { state } = editor.view;
    const selected = state.sliceDoc(state.selection.main.from, state.selection.main.to);
    if (!selected || selected.includes('\n')) return;
    [pattern.value, regex.value, active.value] = [selected, false, 0];
  }, []);
  const query = { pattern: pattern.value, regex: regex.value, caseSensitive: caseSensitive.value };
  const { matches, status } = useSearch(session, query);
  return (
    <Picker
      title="Search in all files"
      placeholder="Text to find"
      query={pattern}
      active={active}
      items={matches}
      draw={drawMatch}
      choose={(match) => editor.goTo(match.path, match.line, columnOf(match))}
      status={status}
    >
      <Switch on={caseSensitive} icon={CaseSensitive} label="Match case" />
      <Switch on={regex} icon={Regex} label="Regular expression" />
    </Picker>
  );
}
