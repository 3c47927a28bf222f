import { Project } from '@crabrix/project';
import { capture, copyFrom } from '@crabrix/project/yjs';
import type { Bytes, Limits } from '@crabrix/protocol';
import * as Y from 'yjs';
import type { Replica } from '../log/replica.ts';

/** Past this many updates behind, a fresh copy is cheaper than catching up. */
const MAX_BEHIND = 2048;

/** A commit as Yjs bytes. A document holds it once it has `clock` structs from `client`. */
export interface Built {
  update: Bytes;
  client: number;
  clock: number;
  /** The shadow's project, which has the commit. */
  project: Project;
}

/** A copy of the acknowledged document in which commits are built, kept between them because copying is slow. */
export class Shadow {
  /** `clock` is how much the log has from the copy's client ID. */
  private copy: { doc: Y.Doc; project: Project; behind: Bytes[]; clock: number } | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly limits: Limits,
  ) {
    replica.on('update', ({ update, own, commit }) => {
      const { copy } = this;
      if (!copy) return;
      const clock = Y.getState(replica.log.doc.store, copy.doc.clientID);
      if (update && own && commit) copy.clock = clock;
      // A clock that moves by itself means that a peer has used this client ID.
      else if (update && clock === copy.clock && copy.behind.length < MAX_BEHIND) copy.behind.push(update);
      else this.discard();
    });
    replica.on('unusable', () => this.discard());
  }

  build(write: (project: Project) => void): Built {
    if (!this.copy) {
      const doc = copyFrom(this.replica.log.state());
      this.copy = { doc, project: new Project(doc, this.limits), behind: [], clock: 0 };
    }
    const { doc, project, behind } = this.copy;
    for (const update of behind.splice(0)) Y.applyUpdate(doc, update);
    const update = capture(doc, () => write(project)) as Bytes;
    return { update, client: doc.clientID, clock: Y.getState(doc.store, doc.clientID), project };
  }

  /** After anything but an acknowledgement. The client ID goes too: reusing its clocks would split the room. */
  discard(): void {
    this.copy = undefined;
  }
}
