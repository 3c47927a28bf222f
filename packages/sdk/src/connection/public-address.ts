import { setTimeout as pause } from 'node:timers/promises';
import { CrabrixError, type Link, reachOf } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import {
  type PublishRequest,
  portBehind,
  registration,
  type TunnelLaunch,
  type TunnelState,
  tunnelStates,
} from './control.ts';
import { localUrl } from './local-relay.ts';

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 15_000;

/** Where others reach a room that this client reaches on loopback. It follows the tunnel until it is closed. */
export class PublicAddress extends Emitter<{ change: { moved: boolean } }> {
  url = '';
  /** Set while the tunnel is down. */
  error: CrabrixError | undefined;
  private handedOutUrl = '';
  /** Pending while this client is away from the room, which the relay may then lack. */
  private seated: Promise<void> = Promise.resolve();
  private readonly closing = new AbortController();
  private readonly port: number;
  private readonly request: PublishRequest;

  private constructor(
    /** The room's link on loopback. */
    readonly localLink: Link,
    through: PublishRequest['through'],
  ) {
    super();
    this.port = Number(new URL(localLink.relay).port);
    this.request = { roomId: localLink.roomId, expiresAt: localLink.expiresAt, through };
  }

  /** Opens the tunnel unless it is open, and resolves once the relay has answered through it. */
  static async publish(link: Link, through: TunnelLaunch, signal: AbortSignal): Promise<PublicAddress> {
    const address = await new PublicAddress(link, through).open(signal);
    if (address) return address;
    throw new CrabrixError('RELAY_UNAVAILABLE', `The relay at ${link.relay} does not open tunnels for you.`, {
      retryable: false,
      action: 'It is older, or was not started by `crabrix` with this CRABRIX_HOME. Set CRABRIX_PORT to a free port.',
    });
  }

  /** Publishes a room if its relay was started with `--public`. */
  static async ifStanding(link: Link, signal: AbortSignal): Promise<PublicAddress | undefined> {
    return new PublicAddress(link, 'standing').openIfTunnelled(signal);
  }

  /** Finds the room of a link if one of this user's relays has published it. */
  static async find(link: Link, signal: AbortSignal): Promise<PublicAddress | undefined> {
    const port = portBehind(link.relay, 'addresses');
    const relay = port ? localUrl(port) : link.relay;
    return new PublicAddress({ ...link, relay }, undefined).openIfTunnelled(signal);
  }

  get outage(): string | undefined {
    return this.error && `The tunnel is down, so links do not work on other machines for now. ${this.error.message}`;
  }

  get warning(): string | undefined {
    const isStale = this.url !== this.handedOutUrl;
    return (
      this.outage ??
      (isStale
        ? "The tunnel's address has changed. Get the new link (share, or crabrix_handoff), and hand it out."
        : undefined)
    );
  }

  /** Closes with the room. */
  leadTo(room: Room): void {
    let resume: (() => void) | undefined;
    room.on('connectionState', ({ name }) => {
      if (name === 'closed') this.close();
      if (name !== 'reconnecting') {
        resume?.();
        resume = undefined;
      } else if (!resume) this.seated = new Promise((resolve) => (resume = resolve));
    });
  }

  handedOut(): void {
    this.handedOutUrl = this.url;
  }

  close(): void {
    this.closing.abort();
  }

  private async openIfTunnelled(signal: AbortSignal): Promise<PublicAddress | undefined> {
    const isLocal = reachOf(this.localLink.relay) === 'this-machine';
    return isLocal && registration(this.port)?.addresses?.length ? this.open(signal) : undefined;
  }

  private async open(signal: AbortSignal): Promise<PublicAddress | undefined> {
    signal.throwIfAborted();
    const giveUp = (): void => this.close();
    signal.addEventListener('abort', giveUp);
    const states = this.states();
    const { value: first } = await states.next();
    signal.removeEventListener('abort', giveUp);
    signal.throwIfAborted();
    if (!first) return undefined;
    this.update(first);
    this.handedOut();
    if (this.error && this.request.through) {
      this.close();
      throw this.error;
    }
    void this.follow(states);
    return this;
  }

  private states(): AsyncGenerator<TunnelState, void> {
    return tunnelStates(this.port, this.request, this.closing.signal);
  }

  /**
   * A relay that was restarted has forgotten its tunnel, so whoever published the room asks again. It has forgotten
   * the room too, and that comes first, or the new link would lead to nothing.
   */
  private async follow(first: AsyncGenerator<TunnelState, void>): Promise<void> {
    const { signal } = this.closing;
    let wait = FIRST_RETRY_MS;
    for (let states = first; !signal.aborted; states = this.states()) {
      for await (const state of states) this.update(state);
      if (signal.aborted) return;
      wait = this.error ? Math.min(2 * wait, MAX_RETRY_MS) : FIRST_RETRY_MS;
      this.update({ error: this.error ?? new CrabrixError('RELAY_UNAVAILABLE', 'The tunnel ended with its relay.') });
      await pause(wait, undefined, { signal }).catch(() => {});
      await this.seated;
    }
  }

  private update({ address = this.url, error }: Pick<TunnelState, 'address' | 'error'>): void {
    const moved = address !== this.url;
    const changed = moved || !error !== !this.error;
    this.url = address;
    this.error = error && new CrabrixError(error.code, error.message, error);
    if (changed) this.emit('change', { moved });
  }
}
