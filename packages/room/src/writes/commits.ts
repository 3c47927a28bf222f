import type { Draft, ProjectView } from '@crabrix/project';
import { type Bytes, CrabrixError, refusalError, type Update } from '@crabrix/protocol';
import { nanoid } from 'nanoid';
import * as Y from 'yjs';
import type { Membership } from '../connection/membership.ts';
import type { Log } from '../log/log.ts';
import type { Replica } from '../log/replica.ts';
import type { Outbox } from './outbox.ts';
import { type Built, Shadow } from './shadow.ts';
import type { Landing, Writer } from './writer.ts';

const RECONNECT_MS = 15_000;
const RETRY_MS = 5000;
const MAX_JITTER_MS = 50;
const MAX_DOUBTS = 32;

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
interface Doubt extends Omit<Built, 'project'> {
  /** The log that it was built on, and where that log stood. */
  log: Log;
  epoch: string;
  since: number;
  merge: boolean;
  hash: string;
  result: Committed;
}

function outcomeUnknown(why: string, cause?: unknown): CrabrixError {
  return new CrabrixError('OUTCOME_UNKNOWN', `The change was sent, but ${why}. It will not be sent again.`, { cause });
}

/** Changes that enter the document only once the relay has accepted them under a condition. */
export class Commits {
  private readonly shadow: Shadow;
  /** By operation ID. Were a repeat built anew, an editor who returns with the first would make it land twice. */
  private readonly doubts = new Map<string, Doubt>();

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
    return this.writer.queue.run(async () => {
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
      const { log } = this.replica;
      const { epoch, number: since, project } = log;
      const before = project.view();
      const recorded = request.once && project.commitHash(operationId);
      const earlier = this.doubts.get(operationId);
      if (recorded === hash) return { before, after: before, draft: undefined };
      if ((recorded ?? earlier?.hash ?? hash) !== hash) {
        throw new CrabrixError('OPERATION_ID_CONFLICT', 'That operationId was already used for other operations.');
      }
      if (earlier) {
        const result = await this.resolve(earlier, operationId);
        if (result) return result;
        continue;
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
        const { project: shadow, ...built } = this.shadow.build((shadow) => shadow.write(draft, record));
        const outcome = await this.send(built.update, request.merge);
        acknowledged = outcome.name === 'acknowledged';
        if (outcome.name === 'acknowledged') return { ...(outcome.landing as Landing), draft };
        if (outcome.name === 'lost') {
          const doubt = {
            ...built,
            log,
            epoch,
            since,
            hash,
            merge: request.merge,
            result: { before, after: shadow.view(), draft },
          };
          const result = await this.resolve(doubt, request.once?.operationId);
          if (result) return result;
        }
      } finally {
        if (!acknowledged) this.shadow.discard();
      }
      const jitter = environment.random() * Math.min(MAX_JITTER_MS, 2 ** attempt - 1);
      await watch.until(() => this.membership.connectionState.name === 'closed', jitter);
      await this.ready(this.now() + RECONNECT_MS);
    }
  }

  /** The result, if the commit landed. While that is unknown, the doubt is kept under its operation ID. */
  private async resolve(doubt: Doubt, operationId: string | undefined): Promise<Committed | undefined> {
    const { replica, doubts } = this;
    this.shadow.discard();
    if (operationId !== undefined) doubts.set(operationId, doubt);
    for (const oldest of doubts.keys()) if (doubts.size > MAX_DOUBTS) doubts.delete(oldest);
    // A snapshot does not show the commit's own number, so there the shadow's views stand in.
    let landing: Landing | undefined;
    let before = replica.view();
    const stop = replica.on('entry', ({ commit }) => {
      const after = replica.view();
      if (commit && this.isInLog(doubt)) landing = { before, after };
      if (this.isInLog(doubt)) stop();
      before = after;
    });
    const stopAtSnapshot = replica.on('replaced', () => {
      before = replica.view();
      if (this.isInLog(doubt)) stop();
    });
    try {
      const landed = await this.hasLanded(doubt);
      if (operationId !== undefined) doubts.delete(operationId);
      return landed ? { ...doubt.result, ...landing } : undefined;
    } finally {
      stop();
      stopAtSnapshot();
    }
  }

  private isInLog({ client, clock }: Doubt): boolean {
    return Y.getState(this.replica.log.doc.store, client) >= clock;
  }

  /** Reconnects, which fences the old socket, and looks for the commit in the document. */
  private async hasLanded(doubt: Doubt): Promise<boolean> {
    const giveUpAt = this.now() + RECONNECT_MS;
    try {
      do {
        await this.ready(giveUpAt);
        if (this.isInLog(doubt)) return true;
        if (this.replica.log.epoch === doubt.epoch) {
          if (this.replica.log === doubt.log || (await this.isLogWhole(doubt))) return false;
          continue;
        }
        // An editor who heard it before the restart may yet publish it. Only the same bytes cannot land twice.
        if (this.replica.view().revision !== doubt.result.before.revision) break;
        if ((await this.send(doubt.update, doubt.merge)).name === 'acknowledged') return true;
      } while (this.now() < giveUpAt);
    } catch (cause) {
      throw outcomeUnknown('the connection did not return in time to see whether it landed', cause);
    }
    throw outcomeUnknown('the relay restarted, and an editor who is still away may have received it');
  }

  /**
   * A store that has lost its latest writes still gives its snapshot to a client that was far behind, but takes no
   * append. So the commit is offered under a condition that must fail: a conflict shows that nothing was lost.
   */
  private async isLogWhole({ update, since }: Doubt): Promise<boolean> {
    const outcome = await this.writer.append({ author: this.author(), commit: true, update }, 'exact', since);
    return outcome.name === 'conflict';
  }

  private send(update: Bytes, merge: boolean): ReturnType<Writer['append']> {
    return this.writer.append({ author: this.author(), commit: true, update }, merge ? 'merge' : 'exact');
  }

  /** Connected, with the typing that came first acknowledged. */
  private async ready(giveUpAt: number): Promise<void> {
    for (;;) {
      await this.membership.connected(Math.min(RECONNECT_MS, giveUpAt - this.now()));
      const { connectionState } = this.membership;
      const flushed = await this.outbox.flush();
      if (flushed) await this.regrouped();
      if (flushed && this.membership.connectionState === connectionState) return;
      if (this.now() > giveUpAt) throw new CrabrixError('RELAY_UNAVAILABLE', 'The connection keeps dropping.');
    }
  }

  private now(): number {
    return this.membership.environment.clock.now();
  }
}
