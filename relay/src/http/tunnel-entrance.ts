import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocketServer } from 'ws';
import { DEFAULT_RELAY_LIMITS, UNLIMITED } from '../limits.ts';
import type { RelayContext } from '../rooms/context.ts';
import { Addresses } from '../sockets/addresses.ts';
import { Entrance, type EntranceParts } from './entrance.ts';
import { Site } from './site.ts';

/** Appended to an address, it is the WebSocket on which a tunnel's entrance sends its `id`. */
export const PROBE_PATH = '/socket?probe';

/** Tunnels differ in the Host that they pass on, and what is meant for anyone needs no guard against rebinding. */
class TunnelSite extends Site {
  override knowsHost(): boolean {
    return true;
  }
}

/** The loopback port that a tunnel forwards to. Its visitors find published rooms only, and cannot create others. */
export class TunnelEntrance extends Entrance {
  /** Tells this entrance from whatever else may answer at an address. */
  readonly id = randomUUID();
  private readonly context: RelayContext;
  private readonly site: Site;
  /** Each published room's expiry. */
  private readonly published: Map<string, number>;
  private readonly probes = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: 1 });

  /** If the relay has no create token, `createToken` stands in. No visitor has it: it only signs editors' permits. */
  constructor(relay: RelayContext, parts: Omit<EntranceParts, 'site' | 'addresses'>, createToken: string) {
    const published = new Map<string, number>();
    const limits = { ...relay.limits };
    // The local relay lifts this limit for its own machine, not for visitors.
    if (limits.maxSocketsPerAddress === UNLIMITED) {
      limits.maxSocketsPerAddress = DEFAULT_RELAY_LIMITS.maxSocketsPerAddress;
    }
    const context: RelayContext = {
      ...relay,
      limits,
      createToken: relay.createToken ?? createToken,
      joinOnly: !relay.createToken,
      hides: (roomId) => !published.has(roomId),
      created: (roomId, expiresAt) => void published.set(roomId, expiresAt),
    };
    const site = new TunnelSite('');
    super(context, { ...parts, site, addresses: new Addresses(true) });
    this.context = context;
    this.site = site;
    this.published = published;
  }

  moveTo(publicUrl: string): void {
    this.site.moveTo(publicUrl);
    this.context.publicUrl = publicUrl;
  }

  publish(roomId: string, expiresAt: number): void {
    this.published.set(roomId, expiresAt);
  }

  isPublished(roomId: string): boolean {
    return this.published.has(roomId);
  }

  /** Counts the published rooms that have neither ended nor expired. One that awaits its restore still counts. */
  async liveRooms(): Promise<number> {
    const { store, clock } = this.context;
    for (const [roomId, expiresAt] of this.published) if (expiresAt <= clock.now()) this.published.delete(roomId);
    const headers = [...this.published.keys()].map((roomId) => store.header(roomId).catch(() => 'unknown'));
    return (await Promise.all(headers)).filter((header) => header !== 'ended').length;
  }

  protected override upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    // Under any prefix, since the address is not known before it has answered.
    if (request.url?.endsWith(PROBE_PATH)) {
      this.probes.handleUpgrade(request, socket, head, (probe) => {
        probe.on('error', () => {}).send(this.id);
        probe.close();
      });
    } else super.upgrade(request, socket, head);
  }
}
