import { FileBlob, type FileView } from '@crabrix/project';
import {
  BLOB_PIECE_BYTES,
  type Bytes,
  type ClientFrame,
  clientFrame,
  decode,
  formatLink,
  type Link,
  parseLink,
  type RelayFrame,
  randomBytes,
  relayFrame,
} from '@crabrix/protocol';
import { DEFAULT_RELAY_LIMITS, MemoryStore, type RelayContext, type RelayLimits } from '@crabrix/relay';
import {
  type CreateRoomOptions,
  createRoom,
  type Environment,
  type JoinOptions,
  joinRoom,
  type Room,
} from '@crabrix/room';
import { Dice } from './dice.ts';
import { seedEntropy } from './entropy.ts';
import { MachineClock, Time } from './time.ts';
import { type Direction, type Tap, Wire } from './wire.ts';

/** Commits find their place by the bar, which nobody deletes. */
export const FILES = { 'main.rs': '|', 'util.rs': '|' };

export type FrameType = (ClientFrame | RelayFrame)['type'];

export function frameOf(data: Bytes, direction: Direction) {
  return direction === 'up' ? decode(clientFrame, data) : decode(relayFrame, data);
}

export interface WorldOptions {
  seed?: number;
  limits?: Partial<RelayLimits>;
  /** The shortest and longest time that a frame takes. */
  delayMs?: [number, number];
  createToken?: string;
  /** Called for each relay that starts. */
  wrapStore?: (store: MemoryStore) => RelayContext['store'];
}

/** A participant's device: its clock and its sockets. */
export class Machine {
  readonly clock: MachineClock;
  readonly wires: Wire[] = [];
  readonly environment: Environment;
  /** While set, new sockets stay silent. */
  unplugged = false;
  /** The speed of new sockets, each way. */
  bytesPerMs = Number.POSITIVE_INFINITY;
  tap: Tap = (frame) => [frame];
  private readonly intercepts: { type: FrameType; tap: Tap }[] = [];

  constructor(
    private readonly world: World,
    readonly name: string,
  ) {
    const { time, dice, delay } = world;
    this.clock = new MachineClock(time);
    const tap: Tap = (frame, direction, wire) => {
      const type = this.intercepts.length > 0 && frameOf(frame, direction)?.type;
      const index = this.intercepts.findIndex((intercept) => intercept.type === type);
      return (index < 0 ? this.tap : this.intercepts.splice(index, 1)[0]!.tap)(frame, direction, wire);
    };
    const dial: Environment['dial'] = (_url, listener) => {
      const wire = new Wire({ time, delay, tap, listener });
      for (const lane of Object.values(wire.lanes)) lane.bytesPerMs = this.bytesPerMs;
      this.wires.push(wire);
      if (!this.unplugged) time.after(delay(), () => wire.accept(world.relay));
      return wire;
    };
    this.environment = { dial, clock: this.clock, random: dice.fraction };
  }

  get wire() {
    return this.wires.at(-1)!;
  }

  /** Hands the next frame of a type to `tap` instead. */
  intercept(type: FrameType, tap: Tap) {
    this.intercepts.push({ type, tap });
  }

  create(founding: Partial<CreateRoomOptions> = {}) {
    const { createToken } = this.world.options;
    const project = { name: 'Demo', files: FILES };
    return createRoom({ relay: 'http://localhost', project, createToken, ...this.arrival(), ...founding });
  }

  join(link: Link, arrival: Partial<JoinOptions> = {}) {
    return joinRoom(link, { ...this.arrival(), ...arrival });
  }

  private arrival(): JoinOptions {
    return { environment: this.environment, presence: { name: this.name, kind: 'person' } };
  }
}

/** The real relay logic and real room clients, joined by seeded queues on a virtual clock. */
export class World {
  readonly time = new Time();
  readonly relayClock = new MachineClock(this.time);
  readonly dice: Dice;
  readonly limits: RelayLimits;
  readonly machines: Machine[] = [];
  /** Absent while the relay is down. */
  relay: RelayContext | undefined;

  constructor(readonly options: WorldOptions = {}) {
    seedEntropy(options.seed ?? 1);
    this.dice = new Dice(options.seed ?? 1);
    this.limits = { ...DEFAULT_RELAY_LIMITS, ...options.limits };
    this.startRelay();
  }

  readonly delay = () => this.dice.between(...(this.options.delayMs ?? [5, 5]));

  machine(name: string) {
    const machine = new Machine(this, name);
    this.machines.push(machine);
    return machine;
  }

  startRelay() {
    if (this.relay) return;
    const { limits, relayClock: clock, options } = this;
    const memory = new MemoryStore(limits, clock);
    const store = options.wrapStore?.(memory) ?? memory;
    this.relay = { store, limits, clock, randomBytes, publicUrl: '', createToken: options.createToken };
  }

  /** Kills the relay, and its rooms with it. Clients that `notice` learn of it at once, and others by its silence. */
  stopRelay(notice: () => boolean = () => true) {
    for (const wire of this.machines.flatMap(({ wires }) => wires).filter(({ relayOpen }) => relayOpen)) {
      wire.lanes.up.stop('broken');
      wire.lanes.down.stop('broken');
      wire.closeRelayEnd();
      if (notice()) wire.cut(this.delay());
    }
    void this.relay?.store.close();
    this.relay = undefined;
  }

  restartRelay() {
    this.stopRelay();
    this.startRelay();
  }
}

export function linksOf(creator: Room) {
  return { edit: parseLink(formatLink(creator.link)), view: parseLink(creator.rights.link('view')) };
}

/** The text of each blob that has been put into a room, by its hash. */
const BLOB_TEXTS = new Map<string, string>();

export function noteBlob(data: Bytes) {
  const { hash, text } = FileBlob.of(data);
  BLOB_TEXTS.set(hash, text);
  return data;
}

noteBlob(new TextEncoder().encode('|'));

/** Just large enough for its first commit to enclose its blob. */
export const LARGE_FILE = { data: noteBlob(new TextEncoder().encode(`|${'.'.repeat(BLOB_PIECE_BYTES)}`)) };

/** All the project's text, whether or not its holder has fetched it. */
export function textOf({ files }: { files: readonly FileView[] }) {
  const texts = files.filter(({ binary }) => !binary);
  return texts
    .map((file) => (file.blob?.hash === file.hash && !file.loaded ? BLOB_TEXTS.get(file.hash) : file.text))
    .join('/');
}
