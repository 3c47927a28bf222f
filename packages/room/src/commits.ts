import type { Draft, ProjectView } from '@crabrix/project';
import { CrabrixError, refusalError, type Update } from '@crabrix/protocol';
import { nanoid } from 'nanoid';
import * as Y from 'yjs';
import type { Membership } from './membership.ts';
import type { Outbox } from './outbox.ts';
import type { Replica } from './replica.ts';
import { type Built, Shadow } from './shadow.ts';
import type { Landing, Writer } from './writer.ts';

const RECONNECT_MS = 15_000;
const RETRY_MS = 5000;
const MAX_JITTER_MS = 50;

export interface CommitRequest {
  /** Checks the caller's revision and drafts the change. Called for every attempt, with the project as it is then. */
  draft(view: ProjectView): Draft;
  /** Whether typing that arrives first may stay beside the commit. */
  merge: boolean;
  message?: string;
  /** Makes a repeat harmless, even from another process. `hash` tells a repeat from a reused ID. */
  once?: { operationId: string; hash: string };
  /** Stops further attempts. One that was sent still lands or not. */
  signal?: AbortSignal;
}

export interface Committed extends Landing {
  /** Absent when the operation ID had been applied before. */
  draft: Draft | undefined;
}

/** An attempt whose acknowledgement never came. */
interface Doubt extends Built {
  epoch: string;
  result: Committed;
}

function outcomeUnknown(why: string, cause?: unknown): CrabrixError {
  return new CrabrixError('OUTCOME_UNKNOWN', `The change was sent, but ${why}. It will not be sent again.`, { cause });
}

/** Changes that enter the document only once the relay has accepted them under a condition. */
export class Commits {
  private readonly shadow: Shadow;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly writer: Writer,
    private readonly outbox: Outbox,
    private readonly author: () => Update['author'],
    /** Resolves once the editors have had their chance to publish what a restored room lacks. */
    private readonly regrouped: () => Promise<unknown>,
  ) {
    this.shadow = new Shadow(replica, membership.limits);
  }

  run(request: CommitRequest): Promise<Committed> {
    if (!this.membership.ticket.keys.editor) return Promise.reject(refusalError('read-only'));
    const giveUpAt = this.now() + RECONNECT_MS;
    return this.writer.turns.take(async () => {
      await this.ready(giveUpAt);
      return this.attempts(request);
    });
  }

  private async attempts(request: CommitRequest): Promise<Committed> {
    const { operationId, hash } = request.once ?? { operationId: nanoid(12), hash: '' };
    const { watch, environment } = this.membership;
    const giveUpAt = this.now() + RETRY_MS;
    for (let attempt = 0; ; attempt++) {
      request.signal?.throwIfAborted();
      const { epoch, project } = this.replica.log;
      const before = project.view();
      const recorded = request.once && project.commitHash(operationId);
      if (recorded === hash) return { before, after: before, draft: undefined };
      if (recorded !== undefined) {
        throw new CrabrixError('OPERATION_ID_CONFLICT', 'That operationId was already used for other operations.');
      }
      const draft = request.draft(before);
      if (!draft.changed && !request.message) return { before, after: before, draft };
      if (attempt > 1 && this.now() > giveUpAt) {
        throw new CrabrixError('REVISION_CONFLICT', 'The room kept changing first. Nothing was applied.', {
          details: { revision: before.revision },
        });
      }

      const record = { operationId, hash, author: this.author(), at: this.membership.now(), message: request.message };
      let acknowledged = false;
      try {
        const built = this.shadow.build((shadow) => shadow.write(draft, record));
        const outcome = await this.send(built, request.merge);
        acknowledged = outcome.name === 'acknowledged';
        if (outcome.name === 'acknowledged') return { ...(outcome.landing as Landing), draft };
        if (outcome.name === 'lost') {
          const result = { before, after: built.project.view(), draft };
          if (await this.hasLanded({ ...built, epoch, result }, request.merge)) return result;
        }
      } finally {
        if (!acknowledged) this.shadow.discard();
      }
      const jitter = environment.random() * Math.min(MAX_JITTER_MS, 2 ** attempt - 1);
      await watch.until(() => this.membership.standing.name === 'closed', jitter);
      await this.ready(this.now() + RECONNECT_MS);
    }
  }

  /** Reconnects, which fences the old socket, and looks for the commit in the document. */
  private async hasLanded(doubt: Doubt, merge: boolean): Promise<boolean> {
    const giveUpAt = this.now() + RECONNECT_MS;
    try {
      do {
        await this.ready(giveUpAt);
        const { doc, epoch } = this.replica.log;
        if (Y.getState(doc.store, doubt.client) >= doubt.clock) return true;
        if (epoch === doubt.epoch) return false;
        // An editor who heard it before the restart may yet publish it. Only the same bytes cannot land twice.
        if (this.replica.view().revision !== doubt.result.before.revision) break;
        if ((await this.send(doubt, merge)).name === 'acknowledged') return true;
      } while (this.now() < giveUpAt);
    } catch (cause) {
      throw outcomeUnknown('the connection did not return in time to see whether it landed', cause);
    }
    throw outcomeUnknown('the relay restarted, and an editor who is still away may have received it');
  }

  private send({ update }: Built, merge: boolean): ReturnType<Writer['append']> {
    return this.writer.append({ author: this.author(), commit: true, update }, merge ? 'merge' : 'exact');
  }

  /** Connected, with the typing that came first acknowledged. */
  private async ready(giveUpAt: number): Promise<void> {
    for (;;) {
      await this.membership.connected(giveUpAt - this.now());
      const { standing } = this.membership;
      const flushed = await this.outbox.flush();
      if (flushed) await this.regrouped();
      if (flushed && this.membership.standing === standing) return;
      if (this.now() > giveUpAt) throw new CrabrixError('RELAY_UNAVAILABLE', 'The connection keeps dropping.');
    }
  }

  private now(): number {
    return this.membership.environment.clock.now();
  }
}
