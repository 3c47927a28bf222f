import { CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import {
  type Engine,
  GRANT_MS,
  type GrantRequest,
  Host,
  type Job,
  type Operation,
  type Order,
  OWN,
  Target,
} from '@crabrix/runtime';
import type { Machine } from './machine.ts';

/** The target `'self'`. Its host has no line to other participants, so none of them can reach it. */
export class OwnTarget extends Target {
  readonly host: Host;
  /** Whether there is standing approval, which needs no request and never expires. */
  readonly preapproved: boolean;
  /** Why the last request reached no person, if `approveRun` said so by throwing. */
  unasked: CrabrixError | undefined;

  constructor(
    room: Room,
    engine: Engine,
    private readonly options: Machine['options'],
    private readonly controller: string,
  ) {
    super(room);
    this.host = new Host(room, engine);
    this.preapproved = options.allowRun === true;
    if (this.preapproved)
      this.learn({ grant: { id: '', operations: [...engine.operations], expiresAt: 0 }, pending: false });
    this.host.grants.on('request', (request) => void this.consult(request));
    this.host.grants.on('change', () => this.learn(this.host.grants.accessOf(OWN.fingerprint)));
  }

  async start(order: Order): Promise<Job> {
    if (this.room.connectionState.name === 'closed') throw this.room.connectionState.cause;
    return this.host.run(
      order,
      this.preapproved ? undefined : this.host.grants.require(OWN.fingerprint, order.operation),
    );
  }

  protected async ask(operations: Operation[]): Promise<void> {
    if (this.room.connectionState.name === 'closed') throw this.room.connectionState.cause;
    if (!this.preapproved) this.host.grants.ask(OWN, this.room.presence.self.name, operations);
  }

  private async consult({ id, operations }: GrantRequest): Promise<void> {
    const { grants, engine } = this.host;
    const lapse = new AbortController();
    const unsubscribe = grants.on('change', () => {
      if (!grants.requests.some((request) => request.id === id)) {
        lapse.abort(new CrabrixError('RUNTIME_GRANT_REQUIRED', 'The request has lapsed.'));
      }
    });
    const request = {
      controller: this.controller,
      operations: [...operations],
      engine: engine.name,
      sandboxed: engine.sandboxed,
    };
    const ask = async () => this.options.approveRun?.({ ...request, minutes: GRANT_MS / 60_000, signal: lapse.signal });
    // Anything but a clear yes, a failure to ask included, is a no.
    const answer = await ask().catch((error: unknown) => error);
    unsubscribe();
    this.unasked = answer instanceof CrabrixError ? answer : undefined;
    if (answer === true) grants.approve(id);
    else grants.deny(id);
  }
}
