import type { Bytes } from '@crabrix/protocol';
import { type RelayContext, Session } from '@crabrix/relay';
import type { Socket, SocketListener } from '@crabrix/room';
import type { Time } from './time.ts';

/** The relay's server pings this often, and closes a socket that has not answered by the next ping. */
const PING_MS = 20_000;
const CLOSE = Symbol('close');

export type Direction = 'up' | 'down';
/** Sees each frame as it arrives, and gives the frames to deliver in its place. */
export type Tap = (frame: Bytes, direction: Direction, wire: Wire) => Bytes[];

/** One direction of a socket: ordered, delayed, and able to stall or break. */
class Lane {
  backlog = 0;
  /** How fast bytes get through. */
  bytesPerMs = Number.POSITIVE_INFINITY;
  private freeAt = 0;
  private queue: { item: Bytes | typeof CLOSE; at: number }[] = [];
  private state: 'idle' | 'moving' | 'stalled' | 'broken' = 'idle';
  private cancel: (() => void) | undefined;

  constructor(
    private readonly time: Time,
    private readonly delay: () => number,
    private readonly deliver: (item: Bytes | typeof CLOSE) => void,
  ) {}

  push(item: Bytes | typeof CLOSE) {
    if (this.state === 'broken') return;
    this.freeAt = Math.max(this.freeAt, this.time.now) + (item === CLOSE ? 0 : item.length / this.bytesPerMs);
    this.queue.push({ item, at: this.freeAt + this.delay() });
    if (item !== CLOSE) this.backlog += item.length;
    this.move();
  }

  stop(state: 'stalled' | 'broken') {
    this.cancel?.();
    if (this.state !== 'broken') this.state = state;
  }

  resume() {
    if (this.state === 'stalled') this.state = 'idle';
    this.move();
  }

  private move() {
    if (this.state !== 'idle' || !this.queue[0]) return;
    this.state = 'moving';
    this.cancel = this.time.after(this.queue[0].at - this.time.now, () => {
      // All that is due arrives in one read.
      while (this.state === 'moving' && this.queue[0] && this.queue[0].at <= this.time.now) {
        const { item } = this.queue.shift()!;
        if (item !== CLOSE) this.backlog -= item.length;
        this.deliver(item);
      }
      if (this.state === 'moving') this.state = 'idle';
      this.move();
    });
  }
}

export interface WireOptions {
  time: Time;
  delay: () => number;
  tap: Tap;
  listener: SocketListener;
}

/** A socket between a client and a relay session. */
export class Wire implements Socket {
  readonly lanes: Record<Direction, Lane>;
  /** Bytes that count as unread on top of the frames, to stand for a long history of not reading. */
  congestion = 0;
  /** The relay that this socket reached. */
  relay: RelayContext | undefined;
  clientOpen = true;
  private session: Session | undefined;
  private cancelPing: (() => void) | undefined;

  constructor(private readonly options: WireOptions) {
    const { time, delay, tap, listener } = options;
    this.lanes = {
      up: new Lane(time, delay, (item) => {
        // Later than the frames before it, which a closed session would not handle.
        if (item === CLOSE) time.after(delay(), () => this.closeRelayEnd());
        else for (const frame of tap(item, 'up', this)) this.session?.receive(frame);
      }),
      down: new Lane(time, delay, (item) => {
        if (item === CLOSE) this.closeClientEnd();
        else for (const frame of tap(item, 'down', this)) if (this.clientOpen) listener.message(frame);
      }),
    };
  }

  get relayOpen() {
    return !!this.session;
  }

  accept(relay: RelayContext | undefined) {
    const { down } = this.lanes;
    this.relay = relay;
    if (!relay) return down.push(CLOSE);
    this.session = new Session(relay, {
      address: 'simulated',
      send: (frame) => down.push(frame),
      backlog: () => down.backlog + this.congestion,
      close: () => down.push(CLOSE),
      destroy: () => this.cut(),
    });
  }

  send(frame: Bytes) {
    if (this.clientOpen) this.lanes.up.push(frame);
  }

  close() {
    this.clientOpen = false;
    this.lanes.up.push(CLOSE);
  }

  /** Loses what is under way. Each end learns of it after its own delay. */
  cut(clientLearnsMs = 0, relayLearnsMs = 0) {
    for (const lane of Object.values(this.lanes)) lane.stop('broken');
    this.options.time.after(clientLearnsMs, () => this.closeClientEnd());
    this.options.time.after(relayLearnsMs, () => this.closeRelayEnd());
  }

  /** The client loses the socket, while what it has sent is still to reach the relay. */
  abandon(arrivesInMs: number) {
    this.lanes.down.stop('broken');
    this.lanes.up.stop('stalled');
    this.options.time.after(0, () => this.closeClientEnd());
    this.options.time.after(arrivesInMs, () => this.lanes.up.resume());
  }

  /** Holds frames back, with no word to either end, until `resume` or until the relay's ping finds out. */
  stall(directions: Direction[] = ['up', 'down']) {
    for (const direction of directions) this.lanes[direction].stop('stalled');
    this.cancelPing ??= this.options.time.after(2 * PING_MS, () => this.cut());
  }

  resume() {
    this.cancelPing?.();
    this.cancelPing = undefined;
    this.congestion = 0;
    for (const lane of Object.values(this.lanes)) lane.resume();
  }

  closeRelayEnd() {
    this.session?.close();
    this.session = undefined;
  }

  private closeClientEnd() {
    if (!this.clientOpen) return;
    this.close();
    this.options.listener.closed();
  }
}
