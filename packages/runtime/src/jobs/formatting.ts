import { draftChanges, fileAt, type ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { Formatted } from '../rpc/messages.ts';
import type { JobResult } from './engine.ts';

export interface Formatting {
  /** The files that changed. */
  paths: string[];
  /** The project with those changes. */
  view: ProjectView;
}

interface Commit {
  formatting?: Formatting;
  problem?: Pick<JobResult, 'outcome' | 'message'>;
}

/** Merges formatted files into the room. `bases` are views that may hold the text which was formatted. */
export async function commitFormatting(room: Room, pieces: Formatted[], bases: ProjectView[]): Promise<Commit> {
  const files = new Map<string, Formatted>();
  for (const piece of pieces)
    files.set(piece.path, { ...piece, text: (files.get(piece.path)?.text ?? '') + piece.text });
  if (files.size === 0) return { formatting: { paths: [], view: room.view() } };
  // A host gets to rewrite only Rust files that the caller has seen as they were formatted.
  const holds = (view: ProjectView, { path, hash }: Formatted): boolean =>
    path.endsWith('.rs') && fileAt(view, path)?.hash === hash;
  const base = [...bases, room.view()].find((view) => [...files.values()].every((file) => holds(view, file)));
  const unsaved = (why: string): Commit => ({
    problem: { outcome: 'failed', message: `Nothing was formatted: ${why} Format again.` },
  });
  if (!base) return unsaved('the host formatted text that this participant does not have.');
  const changes = [...files.values()].map(({ path, text }) => ({ path, text }));
  try {
    const { draft, after } = await room.commit({
      merge: true,
      draft: (view) => draftChanges(view, { changes }, { limits: room.limits, base }),
    });
    return { formatting: { paths: draft?.files.map(({ path }) => path) ?? [], view: after } };
  } catch (error) {
    return unsaved(CrabrixError.from(error).message);
  }
}
