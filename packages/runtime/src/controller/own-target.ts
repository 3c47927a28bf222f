import { CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { GrantRequest } from '../host/grants.ts';
import type { Host } from '../host/host.ts';
import type { Operation } from '../jobs/engine.ts';
import type { Job } from '../jobs/job.ts';
import type { Order } from '../jobs/order.ts';
import { OWN } from '../rpc/identity.ts';
import { Target } from './target.ts';

/** Asks this device's person. `signal` fires when the request has lapsed or was replaced. Only `true` approves. */
export type Approver = (operations: Operation[], signal: AbortSignal) => unknown;

/** The target `self`: this participant's own host. With no `approve`, its jobs need no grant. */
export class OwnTarget extends Target {
  /** Why the last request never reached a person, when `approve` said so. */
  unasked: CrabrixError | undefined;

  constructor(
    room: Room,
    readonly host: Host,
    private readonly approve?: Approver,
  ) {
    super(room);
    const { grants, engine } = host;
    if (!approve) this.learn({ grant: { id: '', operations: [...engine.operations], expiresAt: 0 }, pending: false });
    else {
      grants.on('request', (request) => request.controller === OWN && void this.consult(request));
      grants.on('change', () => this.learn(grants.accessOf(OWN.fingerprint)));
    }
  }

  async start(order: Order): Promise<Job> {
    return this.host.run(order, this.approve && this.host.grants.require(OWN.fingerprint, order.operation));
  }

  protected async ask(operations: Operation[]): Promise<void> {
    if (this.approve) this.host.grants.ask(OWN, this.room.presence.self.name, operations);
  }

  private async consult({ id, operations }: GrantRequest): Promise<void> {
    const { grants } = this.host;
    const lapse = new AbortController();
    const unsubscribe = grants.on('change', () => {
      if (!grants.requests.some((request) => request.id === id)) {
        lapse.abort(new CrabrixError('RUNTIME_GRANT_REQUIRED', 'The request has lapsed.'));
      }
    });
    const ask = async (): Promise<unknown> => this.approve?.([...operations], lapse.signal);
    // Anything but a clear yes, a failure to ask included, is a no.
    const answer = await ask().catch((error) => error);
    this.unasked = answer instanceof CrabrixError ? answer : undefined;
    unsubscribe();
    if (answer === true) grants.approve(id);
    else grants.deny(id);
  }
}
