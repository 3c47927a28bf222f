import type { Cancel } from '@crabrix/protocol';
import { displayName, type Room } from '@crabrix/room';
import type { Operation } from '../jobs/engine.ts';
import { CATCH_UP_MS, KEPT_JOBS } from '../limits.ts';
import type { SignedChannel } from '../rpc/channel.ts';
import type { Peer } from '../rpc/identity.ts';
import type { Answer, Call, CallOf } from '../rpc/messages.ts';
import { Refused } from '../rpc/refusal.ts';
import { covers } from './grants.ts';
import type { Host } from './host.ts';
import type { LocalJob } from './local-job.ts';

/** Starts that may wait for a revision at once. */
const MAX_WAITING_STARTS = 16;
const LATER = Symbol();

type JobCall = Exclude<Call, { type: 'analyze' }>;
type Reply = Answer<JobCall['type']> | typeof LATER;

/**
 * Answers controllers' calls for a host. It needs no timer to answer, since a hidden tab's run late:
 * a call that waits for news is put aside, and looked at again whenever there is some.
 */
export class RpcServer {
  readonly close: Cancel;
  private readonly jobs = new Map<string, LocalJob>();
  /** At most one for each job, and one for each controller that has a grant or a request. */
  private readonly waiting = new Map<string, () => void>();
  private waitingStarts = 0;

  constructor(
    private readonly room: Room,
    private readonly channel: SignedChannel,
    private readonly host: Host,
  ) {
    this.close = channel.on('message', ({ from, message: { id, call } }) => {
      if (call && call.type !== 'analyze') void this.serve(from, id, call);
    });
    host.grants.on('change', () => {
      for (const topic of [...this.waiting.keys()]) this.wake(topic);
    });
  }

  private async serve(from: Peer, id: string, call: JobCall): Promise<void> {
    try {
      const answer = call.type === 'start' ? await this.start(from, call) : this.answer(from, id, call);
      if (answer !== LATER) return await this.channel.send(from, { id, answer });
      this.waiting.set('job' in call ? call.job : from.fingerprint, () => void this.serve(from, id, call));
    } catch (cause) {
      await this.channel.send(from, { id, refusal: Refused.reasonFor(cause) }).catch(() => {});
    }
  }

  private wake(topic: string): void {
    const serveAgain = this.waiting.get(topic);
    // A moment later, so that changes which come together travel together.
    if (this.waiting.delete(topic)) queueMicrotask(serveAgain as () => void);
  }

  private answer(from: Peer, id: string, call: Exclude<JobCall, { type: 'start' }>): Reply {
    const { grants } = this.host;
    const access = grants.accessOf(from.fingerprint);
    switch (call.type) {
      case 'request':
        this.checkOffered(call.operations);
        grants.ask(from, displayName(call.name), call.operations, id);
        return grants.accessOf(from.fingerprint);
      case 'access': {
        const isSame = access.grant?.id === call.seen.grant?.id && access.pending === call.seen.pending;
        return isSame && (access.grant || access.pending) ? LATER : access;
      }
      case 'release':
        if (access.grant && access.grant.id !== call.grant) return access;
        grants.cancel(from.fingerprint, id);
        grants.revoke(from.fingerprint, 'released');
        return grants.accessOf(from.fingerprint);
      case 'follow': {
        const job = this.jobOf(from, call.job);
        return job.version > call.version || job.ended ? job.after(call) : LATER;
      }
      case 'command': {
        const job = this.jobOf(from, call.job);
        job.obey(call.command, call.pauses);
        return { version: job.version };
      }
    }
  }

  private async start(from: Peer, call: CallOf<'start'>): Promise<Reply> {
    const { host, room } = this;
    const hasRevision = (): boolean => call.revision === 'latest' || room.view().revision === call.revision;
    if (!this.jobs.has(call.job)) {
      host.grants.require(from.fingerprint, call.operation);
      if (!hasRevision() && this.waitingStarts < MAX_WAITING_STARTS) {
        this.waitingStarts++;
        await room.watch.until(hasRevision, CATCH_UP_MS);
        this.waitingStarts--;
      }
    }
    // Checks both again: the grant may have ended during the wait, or a repeat of this call may have got ahead.
    if (!this.jobs.has(call.job)) {
      this.keep(host.run(call, host.grants.require(from.fingerprint, call.operation), call.job));
    }
    const { sourceRevision, version } = this.jobOf(from, call.job);
    return { revision: sourceRevision, version };
  }

  private keep(job: LocalJob): void {
    this.jobs.set(job.id, job);
    if (this.jobs.size > KEPT_JOBS) this.jobs.delete(this.jobs.keys().next().value as string);
    job.on('change', () => this.wake(job.id));
  }

  private jobOf(controller: Peer, id: string): LocalJob {
    const job = this.jobs.get(id);
    if (job?.grant?.controller.key === controller.key) return job;
    throw new Refused({ reason: 'not-yours' });
  }

  private checkOffered(operations: Operation[]): void {
    const { offered, engine } = this.host;
    if (!offered || !covers(engine.operations, operations)) throw new Refused({ reason: 'not-offered' });
  }
}
