import { type Draft, draftOperations, fileAt, NotLoaded, type ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { type Outgoing, planOutgoing } from '../reconcile/outgoing.ts';
import { fileOf, type Sides } from '../reconcile/state.ts';
import type { Remote } from './ports.ts';

export interface Sent {
  /** The room has these. */
  changes: Outgoing[];
  /** Why it would not take the other paths. */
  refused: Map<string, string>;
}

/** The changes to blame for a refusal of all of them together. */
function culprits(changes: Outgoing[], { code, details }: CrabrixError): Outgoing[] {
  const failed = changes.flatMap((change) => change.operations.map(() => change))[Number(details?.operation) - 1];
  const sending = changes.filter(({ operations }) => operations.length > 0);
  const suspects = [
    failed ? [failed] : sending.filter(({ path }) => path === details?.path),
    sending.filter(({ kind }) => kind === (code === 'RECOVERY_FULL' ? 'deleted' : 'created')),
  ];
  return suspects.find((found) => found.length > 0) ?? sending;
}

function draftFor(sides: Sides, { limits }: Remote): Sent & { draft: Draft | undefined } {
  const { room, bases } = sides;
  const disk = new Map([...sides.disk].filter(([path]) => fileOf(room, path, bases.get(path))?.loaded !== false));
  const refused = new Map<string, string>();
  for (;;) {
    const changes = planOutgoing({ ...sides, disk });
    const operations = changes.flatMap((change) => change.operations);
    try {
      return {
        changes,
        refused,
        draft: operations.length > 0 ? draftOperations(room, operations, { limits }) : undefined,
      };
    } catch (error) {
      if (!(error instanceof CrabrixError) || error instanceof NotLoaded) throw error;
      for (const { path, from = path } of culprits(changes, error)) {
        refused.set(path, `the room refuses it. ${error.message.replace(/^Operation \d+ \(\w+\): /, '')}`);
        for (const name of [path, from]) disk.delete(name);
      }
    }
  }
}

/** Puts the disk's changes into the room as one commit. What the room refuses is left out, and the rest goes on. */
export async function send(remote: Remote, sides: Sides, planned: (changes: Outgoing[]) => void): Promise<Sent> {
  let [view, sent] = [sides.room, draftFor(sides, remote)];
  planned(sent.changes);
  if (!sent.draft?.changed) return sent;
  const draft = (room: ProjectView): Draft => {
    if (room !== view) [view, sent] = [room, draftFor({ ...sides, room }, remote)];
    planned(sent.changes);
    return sent.draft ?? draftOperations(room, [], { limits: remote.limits });
  };
  try {
    const { after } = await remote.commit({ merge: true, draft });
    for (const [path, base] of sent.changes.flatMap(({ bases }) => bases)) {
      if (base) base.id ||= fileAt(after, path)?.id ?? '';
    }
    return sent;
  } catch (error) {
    if (!(error instanceof CrabrixError) || !['READ_ONLY', 'ROOM_BUDGET_EXCEEDED'].includes(error.code)) throw error;
    const reason = error.code === 'READ_ONLY' ? 'this is a view link' : 'the room is full';
    for (const { path, operations } of sent.changes) if (operations.length > 0) sent.refused.set(path, reason);
    return { changes: sent.changes.filter(({ operations }) => operations.length === 0), refused: sent.refused };
  }
}
