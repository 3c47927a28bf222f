import { type Cancel, CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { ENDINGS } from '../jobs/ending.ts';
import type { Operation } from '../jobs/engine.ts';
import type { Job } from '../jobs/job.ts';
import { checkOrder, type Order } from '../jobs/order.ts';
import { CATCH_UP_MS, GRACE_MS } from '../limits.ts';
import { NoAnswer, type RpcClient } from '../rpc/client.ts';
import { newId, type Peer } from '../rpc/identity.ts';
import type { Access } from '../rpc/messages.ts';
import { watchPeer } from '../rpc/peer-watch.ts';
import { type HostConnection, RemoteJob } from './remote-job.ts';
import { NO_ACCESS, Target } from './target.ts';

export interface ControllerContext {
  room: Room;
  rpc: RpcClient;
  /** Fires when the controller closes. */
  closing: AbortSignal;
  changed(): void;
}

/** Another participant's host, from the first call to it until either side is gone. */
export class RemoteTarget extends Target {
  private readonly host: HostConnection;
  private readonly parting = new AbortController();
  private readonly unwatchPeer: Cancel;
  private following: AbortController | undefined;
  /** Requests that the host may be showing already, though its word of that has not come. */
  private unanswered = 0;

  constructor(
    private readonly context: ControllerContext,
    private readonly peer: Peer,
  ) {
    super(context.room);
    const { signal } = this.parting;
    this.host = { signal, call: (call, patienceMs) => context.rpc.call(peer, call, { signal, patienceMs }) };
    this.unwatchPeer = watchPeer(context.room, peer, () => this.part());
  }

  get isGone(): boolean {
    return this.parting.signal.aborted;
  }

  async start(order: Order): Promise<Job> {
    const { room, host } = this;
    const options = checkOrder(room, order);
    const { operation, revision = 'latest' } = order;
    if (!order.revision && !(await room.watch.until(() => !room.hasUnsaved, CATCH_UP_MS))) {
      throw new CrabrixError(
        'RUNTIME_UNAVAILABLE',
        'Your latest typing has not reached the room, so nothing was run.',
        {
          action: 'Run again once it is saved.',
        },
      );
    }
    const id = newId();
    const before = room.view();
    const started = await host.call({ type: 'start', job: id, operation, revision, ...options }).catch((error) => {
      // If only the answer was lost, the host is running a job that nobody will read.
      if (error instanceof NoAnswer)
        host.call({ type: 'command', job: id, pauses: 0, command: { kind: 'stop' } }).catch(() => {});
      throw error;
    });
    const terms = { id, operation, revision: started.revision, interactive: options.interactive };
    const job = new RemoteJob(room, host, terms, operation === 'format' ? [before, room.view()] : []);
    await job.reach(started.version);
    return job;
  }

  /** Gives up the grant and any request, and takes their jobs as stopped. */
  part(): void {
    const { grant, pending } = this.access;
    this.unwatchPeer();
    this.parting.abort(new CrabrixError('RUNTIME_UNAVAILABLE', ENDINGS.left));
    this.learn({ ...NO_ACCESS, denial: 'left' });
    if (!grant && !pending && this.unanswered === 0) return;
    const options = { signal: this.context.closing, patienceMs: GRACE_MS };
    const release = async () =>
      this.context.rpc.call(this.peer, { type: 'release', grant: grant?.id ?? null }, options);
    release().catch(() => {});
  }

  protected async ask(operations: Operation[]): Promise<void> {
    const { name } = this.room.presence.self;
    this.unanswered++;
    try {
      this.learn(await this.host.call({ type: 'request', name, operations: [...new Set(operations)] }));
    } finally {
      this.unanswered--;
    }
  }

  /** While there is a grant or a request, one call stays open to hear of its end. */
  protected override learn(seen: Access): void {
    this.following?.abort();
    super.learn(seen);
    this.context.changed();
    if (!seen.grant && !seen.pending) return;
    this.following = new AbortController();
    const { signal } = this.following;
    this.context.rpc.call(this.peer, { type: 'access', seen }, { signal, patienceMs: Number.POSITIVE_INFINITY }).then(
      (access) => signal.aborted || this.learn(access),
      () => signal.aborted || this.learn(NO_ACCESS),
    );
  }
}
