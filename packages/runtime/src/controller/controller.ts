import { CrabrixError } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import type { SignedChannel } from '../rpc/channel.ts';
import { RpcClient } from '../rpc/client.ts';
import { parseFingerprint } from '../rpc/identity.ts';
import type { Access, Offer } from '../rpc/messages.ts';
import { type Analyst, Directory } from './directory.ts';
import { type ControllerContext, RemoteTarget } from './remote-target.ts';
import { NO_ACCESS, type Target } from './target.ts';

/** Another participant's offer, and where this controller stands with it. */
export interface HostListing extends Offer, Access {
  fingerprint: string;
  seat: string;
  name: string;
}

/** Finds other participants' hosts and runs code on them. */
export class Controller extends Emitter<{ change: undefined }> {
  readonly rpc: RpcClient;
  private readonly directory: Directory;
  private readonly context: ControllerContext;
  private readonly targets = new Map<string, RemoteTarget>();
  private readonly closing = new AbortController();

  constructor(
    private readonly room: Room,
    channel: SignedChannel,
  ) {
    super();
    const changed = (): void => {
      for (const [fingerprint, target] of this.targets) if (target.isGone) this.targets.delete(fingerprint);
      this.emit('change', undefined);
      room.watch.changed();
    };
    this.directory = new Directory(room, changed);
    this.rpc = new RpcClient(room, channel);
    this.context = { room, rpc: this.rpc, closing: this.closing.signal, changed };
  }

  get hosts(): HostListing[] {
    return this.directory.offering('offer').map(({ peer: { fingerprint, seat }, ...offer }) => ({
      ...offer,
      ...(this.targets.get(fingerprint)?.access ?? NO_ACCESS),
      fingerprint,
      seat,
    }));
  }

  get analysts(): Analyst[] {
    return this.directory.offering('analysis');
  }

  /** Resolves once `hosts` holds every offer that has arrived. */
  settled(): Promise<void> {
    return this.directory.settled();
  }

  /** Call this for each use, since a target whose host has gone never works again. */
  target(given: string): Target {
    this.closing.signal.throwIfAborted();
    if (this.room.link.mode !== 'edit') {
      throw new CrabrixError('READ_ONLY', "A viewer cannot run code on another participant's device.", {
        action: 'Run it on your own device, or ask for an edit link.',
      });
    }
    const fingerprint = parseFingerprint(given);
    const known = this.targets.get(fingerprint);
    if (known) return known;
    const listed = this.directory.offering('offer').find(({ peer }) => peer.fingerprint === fingerprint);
    if (!listed) {
      throw new CrabrixError('RUNTIME_UNAVAILABLE', 'No host in the room has that fingerprint.', {
        action: 'List the runtime clients again. A page gets a new fingerprint each time it loads.',
      });
    }
    const target = new RemoteTarget(this.context, listed.peer);
    this.targets.set(fingerprint, target);
    return target;
  }

  /** Gives up the grant and the request at one host, which stops its job. */
  release(fingerprint: string): void {
    this.targets.get(fingerprint)?.part();
  }

  /** The same at every host. */
  releaseAll(): void {
    for (const target of [...this.targets.values()]) target.part();
  }

  close(): void {
    this.releaseAll();
    this.closing.abort(new CrabrixError('NOT_CONNECTED', 'This client has left the room.'));
    this.directory.close();
  }
}
