import type { Draft, EncodedCommit, FileBlob } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type { Log } from '../log/log.ts';
import type { Replica } from '../log/replica.ts';
import type { Landing, Outcome, Terms } from './writer.ts';

const MAX_DOUBTS = 32;

export interface Committed extends Landing {
  /** Absent when the operation ID had been applied before. */
  draft: Draft | undefined;
}

/** What goes to the relay of a commit. */
export type Payload = Omit<EncodedCommit, 'clock' | 'blobs'>;

/** A commit as it was sent. A document holds it once it has `clock` structs from `client`. */
export interface Attempt {
  update: Payload;
  client: number;
  clock: number;
  terms: Terms;
  /** The log that it was built on, and where that log stood. */
  log: Log;
  epoch: string;
  since: number;
  revision: string;
  hash: string;
  draft: Draft;
  blobs: FileBlob[];
}

/** An attempt whose acknowledgement never came, and the result to give if it turns out to have landed. */
type Doubt = Attempt & { result: Committed };

export interface CommitSender {
  /** Resolves once connected, with earlier typing acknowledged, or rejects at the time that it gives. */
  reconnecting(): { ready(): Promise<void>; hasTime(): boolean };
  send(update: Payload, terms: Terms): Promise<Outcome>;
}

function outcomeUnknown(why: string, cause?: unknown): CrabrixError {
  return new CrabrixError('OUTCOME_UNKNOWN', `The change was sent, but ${why}. It will not be sent again.`, { cause });
}

/** Finds out whether commits landed whose sockets were lost. */
export class Doubts {
  /** By operation ID. Were a repeat built anew, an editor who returns with the first would make it land twice. */
  private readonly open = new Map<string, Doubt>();

  constructor(
    private readonly replica: Replica,
    private readonly sender: CommitSender,
  ) {}

  get(operationId: string): Attempt | undefined {
    return this.open.get(operationId);
  }

  /** The result, if the attempt landed. While that is unknown, it is kept under its operation ID. */
  resolve(attempt: Attempt, operationId: string | undefined): Promise<Committed | undefined> {
    const { log, update, draft } = attempt;
    const result = { before: log.project.view(), after: log.preview(update), draft };
    return this.settle({ ...attempt, result }, operationId);
  }

  /** The same for the attempt that was kept. */
  resume(operationId: string): Promise<Committed | undefined> {
    return this.settle(this.open.get(operationId) as Doubt, operationId);
  }

  private async settle(doubt: Doubt, operationId: string | undefined): Promise<Committed | undefined> {
    const { replica, open } = this;
    if (operationId !== undefined) open.set(operationId, doubt);
    for (const oldest of open.keys()) if (open.size > MAX_DOUBTS) open.delete(oldest);
    // A snapshot does not show the commit's own number, so there the views from before the loss stand in.
    let landing: Landing | undefined;
    let before = replica.view();
    const stop = replica.on('entry', ({ commit }) => {
      const after = replica.view();
      if (commit && this.replica.log.holds(doubt)) landing = { before, after };
      if (this.replica.log.holds(doubt)) stop();
      before = after;
    });
    const stopAtSnapshot = replica.on('replaced', () => {
      before = replica.view();
      if (this.replica.log.holds(doubt)) stop();
    });
    try {
      const landed = await this.hasLanded(doubt);
      if (operationId !== undefined) open.delete(operationId);
      return landed ? { ...doubt.result, ...landing } : undefined;
    } finally {
      stop();
      stopAtSnapshot();
    }
  }

  /** Reconnects, which fences the old socket, and looks for the commit in the document. */
  private async hasLanded(doubt: Doubt): Promise<boolean> {
    const { ready, hasTime } = this.sender.reconnecting();
    try {
      do {
        await ready();
        if (this.replica.log.holds(doubt)) return true;
        if (this.replica.log.epoch === doubt.epoch) {
          if (this.replica.log === doubt.log || (await this.isLogWhole(doubt))) return false;
          continue;
        }
        // An editor who heard it before the restart may yet publish it. Only the same bytes cannot land twice.
        if (this.replica.view().revision !== doubt.revision) break;
        if ((await this.sender.send(doubt.update, doubt.terms)).name === 'acknowledged') return true;
      } while (hasTime());
    } catch (cause) {
      throw outcomeUnknown('the connection did not return in time to see whether it landed', cause);
    }
    throw outcomeUnknown('the relay restarted, and an editor who is still away may have received it');
  }

  /**
   * A store that has lost its latest writes still gives its snapshot to a client that was far behind, but takes no
   * append. So the commit is offered under a condition that must fail: a conflict shows that nothing was lost.
   */
  private async isLogWhole({ update, terms, since }: Doubt): Promise<boolean> {
    return (await this.sender.send(update, { ...terms, condition: 'exact', since })).name === 'conflict';
  }
}
