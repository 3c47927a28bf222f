import { CrabrixError } from '@crabrix/protocol';
import { totalBytes } from '../drafts/limits.ts';
import { changesBetween } from './compare.ts';
import { diffViews } from './diff.ts';
import type { ProjectView } from './view.ts';

/** What a view's lists cost for each file, whether or not that file has changed. */
const BYTES_PER_ROW = 16;

/** The revisions that a client handed out lately, kept as bases for merges and diffs. */
export class Revisions {
  readonly #maxViews: number;
  readonly #maxBytes: number;
  /** Least recently used first. A view weighs what it holds and the one remembered after it does not. */
  readonly #views = new Map<string, { view: ProjectView; bytes: number }>();
  #newest: { view: ProjectView; bytes: number } | undefined;
  #bytes = 0;

  constructor({ maxViews = 1024, maxBytes = 64 * 1024 * 1024 } = {}) {
    this.#maxViews = maxViews;
    this.#maxBytes = maxBytes;
  }

  remember(view: ProjectView): void {
    if (this.recall(view.revision)) return;
    const previous = this.#newest;
    if (previous && this.#views.has(previous.view.revision)) {
      const replaced = changesBetween(previous.view, view).filter(({ before, after }) => before?.hash !== after?.hash);
      previous.bytes = BYTES_PER_ROW * view.files.length + totalBytes(replaced.flatMap(({ before }) => before ?? []));
      this.#bytes += previous.bytes;
    }
    this.#newest = { view, bytes: 0 };
    this.#views.set(view.revision, this.#newest);
    for (const [revision, oldest] of this.#views) {
      if (oldest.view === view || (this.#views.size <= this.#maxViews && this.#bytes <= this.#maxBytes)) break;
      this.#views.delete(revision);
      this.#bytes -= oldest.bytes;
    }
  }

  recall(revision: string): ProjectView | undefined {
    const kept = this.#views.get(revision);
    if (kept && this.#views.delete(revision)) this.#views.set(revision, kept);
    return kept?.view;
  }

  /**
   * Checks a caller's revision. Returns undefined when it is current, and otherwise the base for a merge. A base that
   * is not remembered is an empty view marked `forgotten`, which serves every change that needs no old text.
   */
  base(current: ProjectView, expectedRevision: string, merge: boolean): ProjectView | undefined {
    if (expectedRevision === current.revision) return undefined;
    const known = this.recall(expectedRevision);
    // Each conflict below tells the caller the current revision, so it must be remembered.
    this.remember(current);
    const base = known ?? { ...current, revision: expectedRevision, files: [], recovery: [], forgotten: true };
    if (merge) return base;
    if (base.forgotten) throw forgottenRevision(base, current);
    throw revisionConflict(base, current, 'The project has changed since expectedRevision.', {
      action:
        'Call again with merge: true to keep both sets of changes, ' +
        `or allow for the diff and call with expectedRevision ${current.revision}.`,
    });
  }
}

export function revisionConflict(
  base: ProjectView,
  current: ProjectView,
  message: string,
  { action, ...details }: { action: string; [detail: string]: unknown },
): CrabrixError {
  return new CrabrixError('REVISION_CONFLICT', `${message} Nothing was changed.`, {
    action,
    details: { revision: current.revision, ...details, diff: diffViews(base, current) },
  });
}

export function forgottenRevision(base: ProjectView, current: ProjectView): CrabrixError {
  const message =
    'The project is not at expectedRevision, and this client has forgotten that revision or never handed it out.';
  return revisionConflict(base, current, message, {
    action:
      'Send edits with merge: true, which need no earlier revision, or read the files again and use their revision.',
    forgotten: true,
  });
}
