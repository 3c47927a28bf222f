import { toHex } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import { Controller } from './controller/controller.ts';
import { PROOF } from './controller/directory.ts';
import { type Approver, OwnTarget } from './controller/own-target.ts';
import type { Target } from './controller/target.ts';
import { Host } from './host/host.ts';
import { RpcServer } from './host/rpc-server.ts';
import type { Engine } from './jobs/engine.ts';
import type { Job } from './jobs/job.ts';
import type { Order } from './jobs/order.ts';
import { announce } from './rpc/announcement.ts';
import { SignedChannel } from './rpc/channel.ts';
import { Identity, OWN } from './rpc/identity.ts';

/**
 * One participant's part in running code, for one stay in one room: an identity, a controller and, given an engine,
 * a host. `change` follows any change to hosts, requests, grants, the engine's readiness or the local job's state.
 */
export class Runtime extends Emitter<{ change: undefined }> {
  readonly fingerprint: string;
  readonly controller: Controller;
  readonly channel: SignedChannel;
  own: OwnTarget | undefined;
  private server: RpcServer | undefined;

  private constructor(
    private readonly room: Room,
    private readonly identity: Identity,
  ) {
    super();
    this.fingerprint = identity.fingerprint;
    this.channel = new SignedChannel(room, identity);
    this.controller = new Controller(room, this.channel);
    this.controller.on('change', () => this.emit('change', undefined));
    room.on('seat', () => void this.prove());
    room.on('connectionState', ({ name }) => {
      if (name !== 'closed') return;
      this.controller.close();
      this.host?.grants.endAll('left');
      // The host stays, so that a person can still run what they have.
      this.host?.offer(false);
    });
  }

  get host(): Host | undefined {
    return this.own?.host;
  }

  static async open(room: Room): Promise<Runtime> {
    const runtime = new Runtime(room, await Identity.create());
    await Promise.all([runtime.prove(), runtime.controller.settled()]);
    return runtime;
  }

  /**
   * Gives this participant a host. It loads nothing. Only with `offered` can other editors find it
   * and call it. With `approve`, this participant's own jobs need a grant too.
   */
  hostWith(engine: Engine, { offered, approve }: { offered: boolean; approve?: Approver }): Host {
    this.host?.close();
    this.server?.close();
    const host = new Host(this.room, engine);
    this.own = new OwnTarget(this.room, host, approve);
    this.server = offered ? new RpcServer(this.room, this.channel, host) : undefined;
    host.on('change', () => this.emit('change', undefined));
    host.offer(offered);
    return host;
  }

  /** The host with this fingerprint, or `self`. */
  target(fingerprint: string): Target {
    return (fingerprint === OWN.fingerprint && this.own) || this.controller.target(fingerprint);
  }

  async start(target: string, order: Order): Promise<Job> {
    return this.target(target).start(order);
  }

  /** For a page that is being frozen or put away: ends the grants that it gave and those that it holds. */
  freeze(): void {
    this.host?.grants.endAll('frozen');
    this.controller.releaseAll();
  }

  /** Leaves the engine open, for whoever made it to close. */
  close(): void {
    this.host?.close();
    this.server?.close();
    this.controller.close();
    this.channel.close();
  }

  private async prove(): Promise<void> {
    const { room, identity } = this;
    if (room.link.mode !== 'edit') return;
    const proof = await identity.sign({ roomId: room.link.roomId, seat: room.presence.self.id, to: PROOF });
    announce(room, 'identity', { key: identity.key, proof: toHex(proof) });
  }
}
