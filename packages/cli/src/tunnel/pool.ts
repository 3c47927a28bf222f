import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { CrabrixError } from '@crabrix/protocol';
import type { RelayLogEntry, RelayServer } from '@crabrix/relay';
import { Emitter } from '@crabrix/room/emitter';
import {
  type PublishRequest,
  relayFile,
  type TunnelAddresses,
  type TunnelLaunch,
  type TunnelState,
} from '@crabrix/sdk/control';
import { Tunnel } from './tunnel.ts';

const SWEEP_MS = 1000;

type Log = (level: RelayLogEntry['level'], event: string, fields?: Record<string, string | undefined>) => void;

/** Kept across restarts, so that visitors' permits can still restore their rooms. */
function permitKey(port: number): string {
  const file = relayFile(port, 'permit-key');
  try {
    writeFileSync(file, `v1 ${randomUUID()}`, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') return randomUUID();
  }
  // An empty key would be no token at all.
  return readFileSync(file, 'utf8') || randomUUID();
}

interface Held {
  tunnel: Tunnel;
  /** Callers who wait for it to answer. */
  waiting: number;
  emptySweeps: number;
}

/** A relay's tunnels, one for each command. Each is closed after its last room, except that of `relay --public`. */
export class TunnelPool extends Emitter<{ addresses: TunnelAddresses }> {
  private readonly held = new Map<string | undefined, Held>();
  private standing: Tunnel | undefined;
  private closings: Promise<unknown> = Promise.resolve();
  private readonly sweeps = setInterval(() => this.sweep(), SWEEP_MS).unref();

  constructor(
    private readonly relay: RelayServer,
    private readonly log: Log,
  ) {
    super();
  }

  /** Opens the tunnel that lasts as long as the relay, and gives its address. */
  async stand(launch: TunnelLaunch): Promise<string> {
    this.standing = this.hold(launch).tunnel;
    await this.standing.check();
    const { address = '', error } = this.standing.state;
    if (error) throw new CrabrixError(error.code, error.message, error);
    return address;
  }

  /** Tells `send` the state of a room's tunnel until `gone` fires, or resolves early when there is no more to tell. */
  async follow(request: PublishRequest, send: (state: TunnelState) => void, gone: AbortSignal): Promise<void> {
    const left = once(gone, 'abort');
    const tunnel = request.through ? await this.publish(request, request.through, left) : this.of(request.roomId);
    if (!tunnel) return;
    send(tunnel.state);
    if (!tunnel.entrance.isPublished(request.roomId)) return;
    const stop = tunnel.on('report', () => send(tunnel.state));
    await left;
    stop();
  }

  states(): Promise<(TunnelState & { rooms: number })[]> {
    return Promise.all(this.all.map(async ({ state, entrance }) => ({ ...state, rooms: await entrance.liveRooms() })));
  }

  async close(): Promise<void> {
    clearInterval(this.sweeps);
    for (const command of this.held.keys()) this.remove(command);
    await this.closings;
  }

  private get all(): Tunnel[] {
    return [...this.held.values()].map(({ tunnel }) => tunnel);
  }

  private of(roomId: string): Tunnel | undefined {
    return this.all.find(({ entrance }) => entrance.isPublished(roomId));
  }

  private async publish(
    { roomId, expiresAt }: PublishRequest,
    through: TunnelLaunch | 'standing',
    left: Promise<unknown>,
  ): Promise<Tunnel | undefined> {
    // One that is closing may hold the remote port that the next needs.
    await this.closings;
    const launch = through === 'standing' || (this.standing && !through.command) ? this.standing?.launch : through;
    if (!launch) return undefined;
    const held = this.hold(launch);
    const { tunnel } = held;
    held.waiting++;
    const isChecked = await Promise.race([tunnel.check().then(() => true), left.then(() => false)]);
    held.waiting--;
    if (isChecked && tunnel.state.up) tunnel.entrance.publish(roomId, expiresAt);
    else if (await this.isNeedless(held)) this.remove(launch.command);
    return isChecked ? tunnel : undefined;
  }

  private hold(launch: TunnelLaunch): Held {
    const known = this.held.get(launch.command);
    if (known) {
      known.tunnel.launch = launch;
      return known;
    }
    const entrance = this.relay.tunnelEntrance(`${permitKey(this.relay.port)} ${launch.command}`);
    const held = { tunnel: new Tunnel(entrance, launch), waiting: 0, emptySweeps: 0 };
    this.held.set(launch.command, held);
    let logged = '';
    held.tunnel.on('report', () => {
      const { up, address, error } = held.tunnel.state;
      if (logged === `${up} ${address}` || !this.all.includes(held.tunnel)) return;
      logged = `${up} ${address}`;
      this.announce();
      if (up) this.log('info', 'tunnel-up', { url: address });
      else this.log('warn', 'tunnel-down', { message: error?.message });
    });
    return held;
  }

  private async isNeedless(held: Held): Promise<boolean> {
    const rooms = await held.tunnel.entrance.liveRooms();
    return rooms === 0 && held.waiting === 0 && held.tunnel !== this.standing && this.all.includes(held.tunnel);
  }

  private async sweep(): Promise<void> {
    for (const [command, held] of this.held) {
      held.emptySweeps = (await this.isNeedless(held)) ? held.emptySweeps + 1 : 0;
      // Waits for a second empty sweep, so that visitors have heard of the room's end.
      if (held.emptySweeps > 1) this.remove(command);
    }
  }

  private remove(command: string | undefined): void {
    this.closings = Promise.all([this.closings, this.held.get(command)?.tunnel.close()]);
    this.held.delete(command);
    this.announce();
  }

  private announce(): void {
    const addresses = this.all.flatMap((tunnel) => tunnel.addresses);
    this.emit('addresses', { addresses, standing: this.standing?.addresses ?? [] });
  }
}
