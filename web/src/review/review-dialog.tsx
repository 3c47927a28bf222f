import type { Difference } from '@crabrix/project/review';
import { SerialQueue } from '@crabrix/room';
import { useSignal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { inOneLine } from '../explanation.ts';
import type { Session } from '../room/session.ts';
import type { Work } from '../room/waiting.ts';
import '../styles/review.css';
import { Dialog, Problem } from '../ui/dialog.tsx';
import { count } from '../wording.ts';
import { revertFiles, revertHunk } from './actions.ts';
import { FileDiff, type Reverts } from './file-diff.tsx';

const OPEN_FILES = 10;
const FIRST_FILES = 100;

/** Runs work in its turn, and shows what it gives as a remark. Closing the dialog cancels what is still waiting. */
export type Act = (work: (...given: Parameters<Work>) => Promise<string>) => void;

interface Props {
  session: Session;
  title: string;
  differences: Difference[];
  /** In place of the list, when that is empty. */
  empty: string;
  actions?(act: Act): ComponentChildren;
}

export function ReviewDialog({ session, title, differences, empty, actions }: Props) {
  const limit = useSignal(FIRST_FILES);
  const outcome = useSignal<{ busy?: true; remark?: string; problem?: string }>({});
  const closing = useMemo(() => new AbortController(), []);
  useEffect(() => () => closing.abort(), []);
  const queue = useMemo(() => new SerialQueue(), []);
  const act: Act = (work) =>
    void queue.run(async () => {
      outcome.value = { busy: true };
      outcome.value = await work(closing.signal).then(
        (remark) => ({ remark }),
        (error) => ({ problem: inOneLine(error) }),
      );
    });
  const reverts: Reverts = {
    file: (difference) => act((signal) => revertFiles(session, [difference], signal)),
    hunk: (difference, hunk) => act((signal) => revertHunk(session, difference, hunk, signal)),
  };
  const { busy, remark, problem = '' } = outcome.value;
  return (
    <Dialog title={title} wide>
      <div class="review">
        <div class="review-head">
          <p>
            {differences.length > 0 ? `${count(differences.length, 'file')}.` : empty}{' '}
            <span role="status">{remark}</span>
          </p>
          {differences.length > 0 && actions?.(act)}
        </div>
        {busy && <p class="note info delayed">Waiting for the relay… Close this to cancel.</p>}
        <Problem text={problem} />
        <div class="review-files">
          {differences.slice(0, limit.value).map((difference, index) => (
            <FileDiff
              key={difference.id}
              session={session}
              difference={difference}
              reverts={session.canEdit.value ? reverts : undefined}
              startsOpen={index < OPEN_FILES}
            />
          ))}
          {differences.length > limit.value && (
            <button type="button" class="button small" onClick={() => (limit.value += FIRST_FILES)}>
              Show more of {count(differences.length - limit.value, 'file')}
            </button>
          )}
        </div>
      </div>
    </Dialog>
  );
}
