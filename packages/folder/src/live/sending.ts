import { type Draft, draftOperations, fileAt, NotLoaded, type ProjectView } from '@crabrix/project';
import { CrabrixError, randomBytes, toHex } from '@crabrix/protocol';
import type { Receipt } from '@crabrix/room';
import { type Outgoing, planOutgoing } from '../reconcile/outgoing.ts';
import { fileOf, type Sides } from '../reconcile/state.ts';
import type { Memory, Remote } from './ports.ts';

export interface Sent {
  /** The room has these. */
  changes: Outgoing[];
  /** Why it would not take the other paths. */
  refused: Map<string, string>;
}

/** A move can only be tried again with both of its paths. */
const endsOf = ({ path, from = path }: Outgoing): string[] => [path, from];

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
      for (const path of culprits(changes, error).flatMap(endsOf)) {
        refused.set(path, `the room refuses it. ${error.message.replace(/^Operation \d+ \(\w+\): /, '')}`);
        disk.delete(path);
      }
    }
  }
}

/** Gives each created file's base its ID. */
function landed(sent: Sent, after: ProjectView): Sent {
  for (const [path, base] of sent.changes.flatMap(({ bases }) => bases)) {
    if (base) base.id ||= fileAt(after, path)?.id ?? '';
  }
  return sent;
}

const isUnknown = (error: unknown): error is CrabrixError =>
  error instanceof CrabrixError && error.code === 'OUTCOME_UNKNOWN';

/** The one way from the disk to the room. */
export class Sender {
  /** A commit that was never acknowledged. */
  private unanswered: { once: { operationId: string; hash: string }; sent: Sent } | undefined;

  constructor(
    private readonly remote: Remote,
    private readonly memory: Memory,
  ) {}

  /** Puts the disk's changes into the room as one commit. What the room refuses is left out, and the rest goes on. */
  async send(sides: Sides, planned: (changes: Outgoing[]) => void): Promise<Sent> {
    const { remote } = this;
    let [view, sent] = [sides.room, draftFor(sides, remote)];
    planned(sent.changes);
    if (!sent.draft?.changed) return sent;
    const draft = (room: ProjectView): Draft => {
      if (room !== view) [view, sent] = [room, draftFor({ ...sides, room }, remote)];
      planned(sent.changes);
      return sent.draft ?? this.nothing(room);
    };
    // With no hash, only this process remembers the ID. A room keeps a limited number, and saves would use them up.
    const once = { operationId: toHex(randomBytes(12)), hash: '' };
    const onSend = (receipt: Receipt): void => {
      const changes = sent.changes.flatMap(({ operations, ...change }) => (operations.length > 0 ? change : []));
      this.memory.setUnconfirmed({ receipt, changes });
    };
    try {
      const { after } = await remote.commit({ merge: true, draft, once, onSend });
      return landed(sent, after);
    } catch (error) {
      if (isUnknown(error)) this.unanswered = { once, sent };
      if (!(error instanceof CrabrixError) || !['READ_ONLY', 'ROOM_BUDGET_EXCEEDED'].includes(error.code)) throw error;
      const reason =
        error.code === 'READ_ONLY'
          ? 'this is a view link, and the file follows the room again only once you undo your change'
          : 'the room is full';
      for (const path of sent.changes.filter(({ operations }) => operations.length > 0).flatMap(endsOf))
        sent.refused.set(path, reason);
      return { changes: sent.changes.filter(({ operations }) => operations.length === 0), refused: sent.refused };
    }
  }

  /** What an unacknowledged commit sent, if it turns out to have landed. Merged again, its lines could come twice. */
  async recover(): Promise<Sent | undefined> {
    if (!this.unanswered) return this.recoverStored();
    const { once, sent } = this.unanswered;
    const result = await this.remote
      .commit({ merge: true, draft: (room) => this.nothing(room), once })
      .catch((error) => {
        // A restarted relay may never be able to tell, and a line too many is better than a save that never arrives.
        if (!isUnknown(error) || error.cause) throw error;
      });
    this.unanswered = undefined;
    return result?.draft?.changed ? landed(sent, result.after) : undefined;
  }

  /** The same for a commit of a process that has ended. */
  private recoverStored(): Sent | undefined {
    const { remote, memory } = this;
    if (!memory.unconfirmed || !remote.hasLanded(memory.unconfirmed.receipt)) return undefined;
    const changes = memory.unconfirmed.changes.map((change) => ({ ...change, operations: [] }));
    return landed({ changes, refused: new Map() }, remote.view());
  }

  private nothing(room: ProjectView): Draft {
    return draftOperations(room, [], { limits: this.remote.limits });
  }
}
