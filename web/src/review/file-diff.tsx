import { contentsOf, type Difference, type Hunk, hunksOf } from '@crabrix/project/review';
import { useSignal } from '@preact/signals';
import { ChevronRight, Undo2 } from 'lucide-preact';
import { useEffect, useMemo } from 'preact/hooks';
import { inOneLine } from '../explanation.ts';
import type { Session } from '../room/session.ts';
import { closeDialog, Problem } from '../ui/dialog.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { count, size } from '../wording.ts';

const FIRST_LINES = 300;
const MAX_LINE_LENGTH = 2000;
const MARKS = { ' ': 'same', '-': 'removed', '+': 'added' };

export interface Reverts {
  file(difference: Difference): void;
  hunk(difference: Difference, hunk: Hunk): void;
}

interface Props {
  session: Session;
  difference: Difference;
  /** Absent for someone who cannot edit. */
  reverts: Reverts | undefined;
}

function kindOf({ before, after, purged }: Difference): string {
  if (purged) return 'deleted for good';
  if (!before || !after) return before ? 'deleted' : 'added';
  return before.path === after.path ? 'edited' : 'moved';
}

function Lines({ hunk, most }: { hunk: Hunk; most: number }) {
  let [oldLine, newLine] = [hunk.oldOffset, hunk.newOffset];
  return hunk.lines.slice(0, most).map(({ mark, text }) => {
    const numbers = [mark === '+' ? '' : ++oldLine, mark === '-' ? '' : ++newLine];
    return (
      <div key={`${numbers}`} class={`diff-line ${MARKS[mark]}`}>
        <span aria-hidden="true">{numbers[0]}</span>
        <span aria-hidden="true">{numbers[1]}</span>
        <span>{mark}</span>
        <code>{text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text.replace(/\n$/, '')}</code>
      </div>
    );
  });
}

function Hunks({ difference, reverts }: Props) {
  const { before, after, path } = difference;
  const [old, fresh] = [before?.content.text ?? '', after?.content.text ?? ''];
  const hunks = useMemo(() => hunksOf(old, fresh), [old, fresh]);
  const limit = useSignal(FIRST_LINES);
  if (hunks.length === 0) {
    return <p class="muted">{before && after ? 'Only line ends or the byte order mark differ.' : 'It is empty.'}</p>;
  }
  let left = limit.value;
  const shown = hunks.map((hunk) => {
    const most = left;
    left -= hunk.lines.length;
    if (most <= 0) return null;
    const line = hunk.newOffset + hunk.lines.findIndex(({ mark }) => mark !== ' ') + 1;
    return (
      <div key={hunk.oldOffset} class="hunk">
        {reverts && before && after && (
          <IconButton
            icon={Undo2}
            label={`Revert the change at line ${line} of ${path}`}
            onClick={() => reverts.hunk(difference, hunk)}
          />
        )}
        <Lines hunk={hunk} most={most} />
      </div>
    );
  });
  return (
    <>
      {shown}
      {left < 0 && (
        <button type="button" class="button small quiet" onClick={() => (limit.value *= 10)}>
          Show more of {count(-left, 'line')}
        </button>
      )}
    </>
  );
}

function Body(props: Props) {
  const { before, after, purged } = props.difference;
  const contents = contentsOf(props.difference);
  const binary = contents.some(({ binary }) => binary);
  const isLoaded = binary || contents.every(({ loaded }) => loaded);
  const outcome = useSignal<{ problem?: string }>({});
  useEffect(() => {
    if (isLoaded) return;
    const leaving = new AbortController();
    props.session.room.load(contents, { signal: leaving.signal }).then(
      () => (outcome.value = {}),
      (error) => {
        if (!leaving.signal.aborted) outcome.value = { problem: inOneLine(error) };
      },
    );
    return () => leaving.abort();
  }, [isLoaded, before?.content.hash, after?.content.hash]);
  const { problem } = outcome.value;
  if (purged) return <p class="muted">What it held is gone from the room.</p>;
  if (binary) return <p class="muted">Binary: {contents.map(({ bytes }) => size(bytes)).join(', now ')}.</p>;
  if (!isLoaded) return problem ? <Problem text={problem} /> : <p class="muted">Fetching…</p>;
  return contents.length > 0 ? <Hunks {...props} /> : <p class="muted">Its content is the same.</p>;
}

export function FileDiff({ startsOpen, ...props }: Props & { startsOpen: boolean }) {
  const { session, difference, reverts } = props;
  const { id, path, before, after, purged } = difference;
  const isOpen = useSignal(startsOpen);
  const open = (): void => {
    closeDialog();
    session.open(id);
  };
  return (
    <section class="file-diff" aria-label={path}>
      <div class="diff-head">
        <button type="button" class="diff-name" aria-expanded={isOpen} onClick={() => (isOpen.value = !isOpen.value)}>
          <ChevronRight />
          <span>
            {before && before.path !== path && `${before.path} → `}
            {path}
          </span>
        </button>
        <span class="tag">{kindOf(difference)}</span>
        {after && after.executable !== !!before?.executable && (
          <span class="tag">{after.executable ? 'executable' : 'no longer executable'}</span>
        )}
        {after && session.find(id) && (
          <button type="button" class="button small quiet" aria-label={`Open ${path}`} onClick={open}>
            Open
          </button>
        )}
        {reverts && !purged && (
          <button
            type="button"
            class="button small"
            aria-label={`Revert ${path}`}
            onClick={() => reverts.file(difference)}
          >
            Revert
          </button>
        )}
      </div>
      {isOpen.value && <Body {...props} />}
    </section>
  );
}
