import type { ProjectView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import type { Engine } from '../jobs/engine.ts';
import { checkOrder, type Order } from '../jobs/order.ts';
import { announce } from '../rpc/announcement.ts';
import { newId } from '../rpc/identity.ts';
import type { Offer } from '../rpc/messages.ts';
import { Refused } from '../rpc/refusal.ts';
import { type Grant, Grants } from './grants.ts';
import { downloadOf, LocalJob } from './local-job.ts';
import { report } from './previews.ts';

/** Download progress reaches others in steps, since each is a presence state for the whole room. */
const PROGRESS_STEPS = 20;

/** This device's engine in one room. It runs one job at a time: its person's, or a controller's under a grant. */
export class Host extends Emitter<{ change: undefined; job: LocalJob }> {
  readonly grants: Grants;
  /** The running job, or else the last one. */
  job: LocalJob | undefined;
  /** Whether other editors can find this host and ask for it. A viewer's never is. */
  offered = false;
  private readonly subscriptions: Cancel[];

  constructor(
    private readonly room: Room,
    readonly engine: Engine,
  ) {
    super();
    this.grants = new Grants(
      room,
      (fingerprint) => this.busy && this.job?.grant?.controller.fingerprint === fingerprint,
    );
    this.grants.on('change', () => this.changed());
    this.grants.on('ended', ({ grant, ending }) => {
      if (this.job?.grant?.controller.fingerprint === grant.controller.fingerprint) this.job.halt(ending);
    });
    // A moment later, when the live document has the change too.
    const review = (): void => void (this.job?.progress.pause && queueMicrotask(() => this.job?.review()));
    const forget = (state: Room['connectionState']): void => {
      if (state.name === 'closed' && state.cause.code === 'ROOM_EXPIRED') engine.forget(room.link.roomId);
    };
    room.on('connectionState', forget);
    this.subscriptions = [room.on('change', review), room.on('save', review), engine.onReadiness(() => this.changed())];
  }

  get busy(): boolean {
    return !!this.job && !this.job.ended;
  }

  /** What this host offers, or would. */
  get terms(): Offer {
    const { name, version, operations, cargo, sandboxed, readiness } = this.engine;
    const download = downloadOf(readiness);
    if (download)
      download.loaded -= download.loaded % (Math.ceil(download.total / PROGRESS_STEPS) || Number.POSITIVE_INFINITY);
    return {
      engine: name,
      version: /^[\w.+-]{0,40}/.exec(version)?.[0] ?? '',
      operations: [...operations],
      cargo,
      sandboxed,
      ready: readiness.state === 'ready',
      busy: this.busy,
      download,
    };
  }

  /** Withdrawing the offer ends every grant and request. */
  offer(offered: boolean): void {
    this.offered = offered && this.room.link.mode === 'edit';
    if (!this.offered) this.grants.endAll('closed');
    this.changed();
  }

  /** Starts a job at once or throws. Without `grant` it is this person's own. */
  run(order: Order, grant?: Grant, id = newId()): LocalJob {
    const { room } = this;
    const source = (): ProjectView => (order.revision ? room.view() : room.live.project.view());
    const options = checkOrder(room, order);
    checkSource(source(), order);
    this.checkFree(grant);
    const job = new LocalJob(room, this.engine, { id, operation: order.operation, options, source, grant });
    this.job = job;
    let state = job.progress.state;
    job.on('change', () => {
      if (job.progress.state === state) return;
      state = job.progress.state;
      report(room, job);
      this.changed();
    });
    report(room, job);
    this.emit('job', job);
    this.changed();
    return job;
  }

  /** The person's Stop. On a controller's job it ends the grant too. */
  stop(): void {
    if (!this.job || this.job.ended) return;
    if (this.job.grant) this.grants.revoke(this.job.grant.controller.fingerprint, 'host-stopped');
    this.job.halt('stopped');
  }

  /** Ends everything here. The engine stays open, for whoever made it to close. */
  close(): void {
    this.offer(false);
    this.job?.halt('closed');
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  private checkFree(grant: Grant | undefined): void {
    this.grants.expire();
    this.job?.review();
    if (!this.job || this.job.ended) return;
    const isTheirs = this.job.grant?.controller.fingerprint === grant?.controller.fingerprint;
    throw new Refused({
      reason: 'busy',
      own: isTheirs ? { job: this.job.id, state: this.job.progress.state } : undefined,
    });
  }

  private changed(): void {
    announce(this.room, 'offer', this.offered ? this.terms : undefined);
    this.emit('change', undefined);
    this.room.watch.changed();
  }
}

function checkSource(view: ProjectView, { revision = 'latest' }: Order): void {
  if (revision !== 'latest' && revision !== view.revision)
    throw new Refused({ reason: 'stale', revision: view.revision });
  // With a manifest, Cargo finds the targets.
  const needsEntry = !view.files.some(({ path }) => path === 'Cargo.toml');
  const blocker = view.blocked.find(({ reason }) => needsEntry || reason !== 'no-entry');
  if (blocker) throw new Refused({ reason: 'blocked', blocker: blocker.reason });
}
