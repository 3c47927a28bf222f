import { CrabrixError } from '@crabrix/protocol';
import { diffViews } from './diff.ts';
import type { FileView, ProjectView } from './view.ts';

/** The revisions that a client handed out lately, kept as bases for merges and diffs. */
export class Revisions {
  readonly #maxViews: number;
  readonly #maxBytes: number;
  /** Least recently used first. */
  readonly #views = new Map<string, ProjectView>();
  /** How many views hold each file. A file that they share counts once. */
  readonly #holders = new Map<FileView, number>();
  #bytes = 0;

  constructor({ maxViews = 1024, maxBytes = 16 * 1024 * 1024 } = {}) {
    this.#maxViews = maxViews;
    this.#maxBytes = maxBytes;
  }

  remember(view: ProjectView): void {
    if (this.recall(view.revision)) return;
    this.#views.set(view.revision, view);
    this.#count(view, 1);
    for (const oldest of this.#views.values()) {
      if (oldest === view || (this.#views.size <= this.#maxViews && this.#bytes <= this.#maxBytes)) break;
      this.#views.delete(oldest.revision);
      this.#count(oldest, -1);
    }
  }

  recall(revision: string): ProjectView | undefined {
    const view = this.#views.get(revision);
    if (view && this.#views.delete(revision)) this.#views.set(revision, view);
    return view;
  }

  /**
   * Checks a caller's revision. Returns undefined when it is current, and otherwise the base for a merge. A base that
   * is not remembered is an empty view marked `forgotten`, which serves every change that needs no old text.
   */
  base(current: ProjectView, expectedRevision: string, merge: boolean): ProjectView | undefined {
    if (expectedRevision === current.revision) return undefined;
    const known = this.recall(expectedRevision);
    // Every conflict from here on hands the current revision out.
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

  #count({ files, recovery }: ProjectView, change: 1 | -1): void {
    for (const file of [...files, ...recovery]) {
      const before = this.#holders.get(file) ?? 0;
      if (before + change === 0) this.#holders.delete(file);
      else this.#holders.set(file, before + change);
      if (before === 0 || before + change === 0) this.#bytes += change * file.bytes;
    }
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
