import { type Draft, type FileBlob, NotLoaded, type ProjectView } from '@crabrix/project';
import { clockOf } from '@crabrix/project/yjs';
import { CrabrixError, refusalError, type Tags, type Update } from '@crabrix/protocol';
import { uint32 } from 'lib0/random';
import { nanoid } from 'nanoid';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';
import type { Enclosures } from '../content/enclosures.ts';
import type { Loader } from '../content/loader.ts';
import type { Publisher } from '../content/publisher.ts';
import type { TransferOptions } from '../content/transfers.ts';
import type { Replica } from '../log/replica.ts';
import { type Attempt, type Committed, Doubts, type Payload } from './doubts.ts';
import type { Outbox } from './outbox.ts';
import type { Landing, Outcome, Terms, Writer } from './writer.ts';

const RECONNECT_MS = 15_000;
const RETRY_MS = 5000;
const MAX_LOST_SOCKETS = 8;
const MAX_JITTER_MS = 50;

/** Tells any later process whether an attempt landed: a document holds it once it has `clock` structs from `client`. */
export type Receipt = Pick<Attempt, 'client' | 'clock'>;

export interface CommitRequest extends TransferOptions {
  /**
   * Checks the caller's revision and drafts the change. Called for every attempt, with the project as it is then, and
   * again once any content that it lacked has been fetched.
   */
  draft(view: ProjectView): Draft;
  /** Whether typing, and commits to other files, may come first and stay beside it. */
  merge: boolean;
  message?: string;
  /** Makes a repeat harmless, even from another process. `hash` tells a repeat from a reused ID. */
  once?: { operationId: string; hash: string };
  /** Called just before each attempt is sent. Those before it did not land. */
  onSend?(receipt: Receipt): void;
  /** Stops further attempts. One that was sent still lands or not. */
  signal?: AbortSignal;
}

export interface CommitParts {
  membership: Membership;
  replica: Replica;
  writer: Writer;
  outbox: Outbox;
  loader: Loader;
  publisher: Publisher;
  enclosures: Enclosures;
  tags: Tags;
  author(): Update['author'];
}

/** One call, through all of its attempts. */
interface Call extends CommitRequest {
  nonce: string;
  /** Made for some attempt, and needed by none that has been sent and may have landed. */
  spare: Set<FileBlob>;
  /** Those of the attempt that may have landed. */
  sent: FileBlob[];
}

function notLanded(call: Call): 'lost' {
  for (const blob of call.sent) call.spare.add(blob);
  call.sent = [];
  return 'lost';
}

/** What has to be fetched or uploaded before the next attempt. */
type Transfer = () => Promise<void>;

/** Changes that enter the document only once the relay has accepted them under a condition. */
export class Commits {
  private readonly queue = new SerialQueue();
  private readonly doubts: Doubts;
  /** The Yjs client that commits write as, and how much the log has from it. */
  private self: { client: number; clock: number } | undefined;

  constructor(private readonly parts: CommitParts) {
    this.doubts = new Doubts(parts.replica, {
      send: (update, terms) => this.send(update, terms),
      reconnecting: () => {
        const giveUpAt = this.now() + RECONNECT_MS;
        return { ready: () => this.ready(giveUpAt), hasTime: () => this.now() < giveUpAt };
      },
    });
  }

  run(request: CommitRequest): Promise<Committed> {
    const { membership, writer, publisher } = this.parts;
    if (!membership.ticket.keys.editor) return Promise.reject(refusalError('read-only'));
    const call: Call = { ...request, nonce: nanoid(12), spare: new Set(), sent: [] };
    let giveUpAt = this.now() + RECONNECT_MS;
    return this.queue.run(async () => {
      try {
        for (;;) {
          const result = await writer.queue.run(() => this.ready(giveUpAt).then(() => this.attempts(call)));
          if (typeof result !== 'function') {
            // It may have landed in a room that was restored meanwhile, and its author may leave at once.
            await publisher.republish(call.sent, call);
            return result;
          }
          // Outside the writer's turn, so that typing goes on meanwhile.
          await result();
          giveUpAt = this.now() + RECONNECT_MS;
        }
      } finally {
        publisher.discard([...call.spare]);
      }
    });
  }

  private async attempts(call: Call): Promise<Committed | Transfer> {
    const { membership, loader } = this.parts;
    let [conflicts, losses, giveUpAt] = [0, 0, this.now() + RETRY_MS];
    for (;;) {
      call.signal?.throwIfAborted();
      const result = await this.attempt(call).catch((error): Transfer => {
        if (!(error instanceof NotLoaded)) throw error;
        return () => loader.load(error.contents, call);
      });
      if (typeof result !== 'string') return result;
      if (result === 'lost' && ++losses > MAX_LOST_SOCKETS) {
        throw new CrabrixError('RELAY_UNAVAILABLE', 'The connection keeps dropping. Nothing was applied.');
      }
      if (result === 'conflict' && ++conflicts > 2 && this.now() > giveUpAt) {
        throw new CrabrixError('REVISION_CONFLICT', 'The room kept changing first. Nothing was applied.', {
          details: { revision: this.parts.replica.view().revision },
        });
      }
      const jitter = membership.environment.random() * Math.min(MAX_JITTER_MS, 2 ** (conflicts - 1) - 1);
      await membership.watch.until(() => membership.connectionState.name === 'closed', jitter);
      await this.ready(this.now() + RECONNECT_MS);
      // Time without a connection does not count towards the limit on conflicts.
      if (result === 'lost') [conflicts, giveUpAt] = [0, this.now() + RETRY_MS];
    }
  }

  /** A string result means that the commit did not land, and says why. */
  private async attempt(call: Call): Promise<Committed | Transfer | 'conflict' | 'lost'> {
    const { replica, publisher, enclosures, membership } = this.parts;
    const { once, message, nonce } = call;
    const { log } = replica;
    const before = log.project.view();
    if (once) {
      const [recorded, doubted] = [log.project.commitHash(once.operationId), this.doubts.get(once.operationId)];
      if (doubted) call.sent = doubted.blobs;
      if (recorded === once.hash) return { before, after: before, draft: undefined };
      if ((recorded ?? doubted?.hash ?? once.hash) !== once.hash) {
        throw new CrabrixError('OPERATION_ID_CONFLICT', 'That operationId was already used for other operations.');
      }
      if (doubted) return (await this.doubts.resume(once.operationId)) ?? notLanded(call);
    }
    const draft = call.draft(before);
    if (!draft.changed && !message) return { before, after: before, draft };

    const { operationId = nonce, hash = '' } = once ?? {};
    const record = { operationId, hash, author: this.parts.author(), at: membership.now(), message };
    // A clock that has moved by itself means that a peer has used the ID, or that the room has lost our commits.
    const client = this.self && clockOf(log.doc, this.self.client) === this.self.clock ? this.self.client : uint32();
    const packetsOf = (blob: FileBlob) => enclosures.of(blob);
    const { clock, blobs, ...update } = log.project.encode(draft, record, { client, nonce, packetsOf });
    for (const blob of blobs) call.spare.add(blob);
    if (publisher.lacks(blobs).length > 0) return () => publisher.publish(blobs, call);

    const { epoch, number: since } = log;
    const terms = this.termsOf(call, draft);
    // Clocks that were sent once are never used for anything else, or the room could split.
    this.self = undefined;
    call.onSend?.({ client, clock });
    const outcome = await this.send(update, terms);
    if (outcome.name !== 'acknowledged' && outcome.name !== 'lost')
      return outcome.name === 'unsent' ? 'lost' : 'conflict';
    for (const blob of blobs) call.spare.delete(blob);
    call.sent = blobs;
    if (outcome.name === 'acknowledged') {
      this.self = { client, clock };
      return { ...(outcome.landing as Landing), draft };
    }
    const attempt: Attempt = {
      update,
      client,
      clock,
      terms,
      log,
      epoch,
      since,
      revision: before.revision,
      hash,
      draft,
      blobs,
    };
    return (await this.doubts.resolve(attempt, once?.operationId)) ?? notLanded(call);
  }

  private termsOf({ merge, once }: Call, { footprint }: Draft): Terms {
    const { tags } = this.parts;
    const own = once ? [`operation ${once.operationId}`] : [];
    return {
      condition: merge ? 'merge' : 'exact',
      reads: merge ? tags.conflictKeys([...own, ...footprint.reads]) : [],
      writes: tags.conflictKeys([...own, ...footprint.writes]),
    };
  }

  private send(update: Payload, terms: Terms): Promise<Outcome> {
    return this.parts.writer.append({ author: this.parts.author(), commit: true, ...update }, terms);
  }

  /** Connected, with the typing that came first acknowledged. */
  private async ready(giveUpAt: number): Promise<void> {
    const { membership, outbox } = this.parts;
    for (;;) {
      await membership.connected(Math.min(RECONNECT_MS, giveUpAt - this.now()));
      const { connectionState } = membership;
      const flushed = await outbox.flush();
      if (flushed) await membership.restoration.regrouped();
      if (flushed && membership.connectionState === connectionState) return;
      if (this.now() > giveUpAt) throw new CrabrixError('RELAY_UNAVAILABLE', 'The connection keeps dropping.');
    }
  }

  private now(): number {
    return this.parts.membership.environment.clock.now();
  }
}
