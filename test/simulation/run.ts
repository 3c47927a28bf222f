import { createHash } from 'node:crypto';
import type { FileBlob } from '@crabrix/project';
import type { Link } from '@crabrix/protocol';
import { Actor, type Fact } from './actor.ts';
import { Dice } from './dice.ts';
import { Ledger } from './ledger.ts';
import { type Crypto, distant, useCrypto } from './stand-ins.ts';
import { FILES, LARGE_FILE, linksOf, World } from './world.ts';

const FIRST_MARK = 0x4e00;
/** The relay's clock may step this far when it restarts. */
export const RELAY_STEP_MS = 2000;

export interface RunOptions {
  crypto?: Crypto;
  /** Hears every action and change of connection state. */
  trace?: (line: string) => void;
  /** Whether to hash every frame into `Run.frames`. */
  record?: boolean;
}

/** One seed's room: its settings, its participants and what has been promised to them. */
export class Run {
  readonly world: World;
  readonly ledger = new Ledger((promise) => this.broken(promise));
  readonly actors: Actor[] = [];
  readonly violations: string[] = [];
  readonly frames = createHash('sha256');
  /** Marks that someone has deleted, saved or not. */
  readonly deleted = new Set<string>();
  /** Acknowledged edits that the running store must keep. */
  readonly inStore = new Set<Fact>();
  /** Whether the room's cap is so small that its history may outgrow it. */
  readonly mayOutgrow: boolean;
  /** The blobs of files whose purge was acknowledged. */
  readonly purged: { by: Actor; blob: FileBlob }[] = [];
  private readonly hasLargeFile: boolean;
  links!: Record<Link['mode'], Link>;
  /** The chance that a socket is cut at a frame. */
  cutChance = 0;
  private marks = 0;
  /** The file that each mark was typed in, and the files that someone has set out to purge. */
  private readonly homes = new Map<string, string>();
  private readonly doomed = new Set<string>();

  constructor(
    seed: number,
    private readonly options: RunOptions,
  ) {
    const dice = new Dice(seed + 2 ** 30);
    const maxRoomBytes = dice.pick([1_900_000, 1_900_000, 12_000, 2500]);
    const slowStore = dice.chance(0.2);
    this.mayOutgrow = maxRoomBytes < 10_000;
    this.world = new World({
      seed,
      limits: { maxRoomBytes, maxUpdates: dice.pick([4, 8, 16, 256]), maxEditors: 4, maxSignalBytes: 1024 },
      delayMs: dice.pick<[number, number]>([
        [0, 1],
        [1, 20],
        [20, 60],
        [0, 400],
      ]),
      createToken: dice.chance(0.2) ? 'token' : undefined,
      wrapStore: (store) => (slowStore ? distant(this.ledger.watch(store), this.pause) : this.ledger.watch(store)),
    });
    this.hasLargeFile = maxRoomBytes > 1_000_000 && dice.chance(0.5);
  }

  private readonly pause = () => this.world.time.sleep(this.world.dice.pick([0, 0, 1, 15]));

  async found() {
    const { dice, time } = this.world;
    const { crypto = 'cheap' } = this.options;
    const pause = dice.chance(0.25) ? this.pause : undefined;
    const creator = this.newActor('edit');
    useCrypto(crypto, pause);
    const project = { name: 'Demo', files: this.hasLargeFile ? { ...FILES, 'util.rs': LARGE_FILE } : FILES };
    const { room } = await time.finish(creator.machine.create({ project, lifetimeMinutes: dice.chance(0.1) ? 1 : 60 }));
    creator.entered(room);
    this.links = linksOf(room);
    useCrypto(crypto);
    await this.ledger.learn(room.link);
    useCrypto(crypto, pause);
  }

  newActor(mode: Link['mode']) {
    const { dice, time } = this.world;
    const machine = this.world.machine(`${mode}${this.actors.length}`);
    machine.clock.skewMs = dice.pick([0, 1500, -3_600_000, 86_400_000]);
    machine.tap = (frame, direction, wire) => {
      if (this.options.record) this.frames.update(`${time.now}${machine.name}${direction}`).update(frame);
      if (!dice.chance(this.cutChance)) return [frame];
      this.note(`${machine.name} is cut at a frame going ${direction}`);
      wire.cut(dice.pick([0, 300]), dice.pick([0, 300, 20_000]));
      return dice.chance(0.5) ? [frame] : [];
    };
    const actor = new Actor(this, machine, mode);
    this.actors.push(actor);
    return actor;
  }

  present(mode?: Link['mode']) {
    return this.actors.filter((actor) => actor.state === 'in' && (!mode || actor.mode === mode));
  }

  newMark(fileId?: string) {
    const mark = String.fromCharCode(FIRST_MARK + this.marks++);
    if (fileId) this.homes.set(mark, fileId);
    if (fileId && this.doomed.has(fileId)) this.deleted.add(mark);
    return mark;
  }

  /** A purge may take all that has been typed in the file, and all that still is. */
  doom(fileId: string) {
    this.doomed.add(fileId);
    for (const [mark, home] of this.homes) if (home === fileId) this.deleted.add(mark);
  }

  newName() {
    return `u${this.marks++}`;
  }

  padding() {
    return this.mayOutgrow ? 'x'.repeat(this.world.dice.pick([0, 0, 200])) : '';
  }

  isExpiring() {
    return this.world.relayClock.now() + 2 * RELAY_STEP_MS >= this.links.edit.expiresAt;
  }

  note(line: string) {
    this.options.trace?.(`${this.world.time.elapsed.toFixed(0).padStart(7)} ${line}`);
  }

  broken(promise: string) {
    this.note(`BROKEN: ${promise}`);
    this.violations.push(promise);
  }
}
