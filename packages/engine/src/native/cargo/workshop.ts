import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type SourceFile, sourceFile } from '@crabrix/runtime';
import { stringify } from 'smol-toml';
import { type CargoConfig, CONFIG_PATHS } from '../../cargo/config.ts';
import { MIB } from '../../limits.ts';
import { bytesIn } from '../builds/entries.ts';
import { Mirror, makeFolder } from '../builds/mirror.ts';
import { Seal } from '../builds/seal.ts';
import type { NativeContext } from '../context.ts';
import type { Caps, Command, Mount } from '../sandbox/command.ts';
import { seenAs, tool } from '../sandbox/launch.ts';

export const LOCK = 'Cargo.lock';

const MAX_FILE_BYTES = 2048 * MIB;
const BYTES_PER_COMPILER = 1024 * MIB;

/** One room's build folder as Cargo uses it: the mirror of its source, its own crates, and its target folder. */
export class Workshop {
  readonly mirror: Mirror;
  readonly seal: Seal;
  readonly project: Mount;
  /** `CARGO_HOME`, which only fetching writes to. */
  readonly home: Mount;
  readonly owner: number | undefined;
  private target: Mount;
  private crateBytes: number | undefined;
  private hasBeenTidied = false;
  private postponed: (() => Promise<void>) | undefined;

  constructor(
    readonly context: NativeContext,
    readonly folder: string,
  ) {
    this.owner = context.machine.sandbox?.standIn?.id;
    this.mirror = new Mirror(join(folder, 'source'), this.owner);
    this.project = { host: this.mirror.folder, inside: '/project', writable: true };
    this.home = { host: join(folder, 'cargo'), inside: '/cargo' };
    this.target = { host: join(folder, 'target'), inside: '/project/target', writable: true };
    this.seal = new Seal(this.target.host);
  }

  get caps(): Caps {
    const { memoryBytes, scratchBytes, processes, diskBytes } = this.context.cargoLimits;
    return {
      memoryBytes,
      scratchBytes,
      fileBytes: MAX_FILE_BYTES,
      tree: { processes, diskBytes, folder: this.folder },
    };
  }

  seen(mount: Mount): string {
    return seenAs(this.context.machine, mount);
  }

  /** Sets which registry stands in for crates.io. A job can read this, so it holds nothing else of the user's. */
  async configure(sources: object): Promise<void> {
    this.crateBytes = undefined;
    makeFolder(this.home.host, this.owner);
    await writeFile(join(this.home.host, 'config.toml'), stringify({ source: sources }));
  }

  /** Puts the room's source in the mirror, with only those of its Cargo settings that jobs follow, and the fetched lock. */
  async lay(files: readonly SourceFile[], config?: CargoConfig, lock?: string): Promise<void> {
    const replaced = [...CONFIG_PATHS, ...(lock === undefined ? [] : [LOCK])];
    const laid = files.filter(({ path }) => !replaced.includes(path));
    if (lock !== undefined) laid.push(sourceFile(LOCK, lock));
    if (config && files.some(({ path }) => CONFIG_PATHS.includes(path))) {
      const flags = (cfgs: string[]): string[] => cfgs.map((cfg) => `--cfg=${cfg}`);
      const build = { rustflags: flags(config.cfgs), rustdocflags: flags(config.docCfgs) };
      laid.push(sourceFile('.cargo/config.toml', stringify({ env: config.env, build })));
    }
    // Tests often look for the target folder in its usual place, so it goes elsewhere only if the room has one.
    const isTaken = files.some(({ path }) => /^target(\/|$)/.test(path));
    this.target = { ...this.target, inside: isTaken ? '/build' : '/project/target' };
    await this.mirror.sync(laid, isTaken ? [] : ['target']);
    if (!this.hasBeenTidied) this.mirror.save();
    for (const { host } of [this.target, this.home]) makeFolder(host, this.owner);
  }

  /** Leaves a job's last chore to `tidy`, except in a process's first job, whose result may be all that it waits for. */
  async finishWith(chore: () => Promise<void>): Promise<void> {
    if (this.hasBeenTidied) this.postponed = chore;
    else await chore();
  }

  /** Removes what a job left behind, so that the next need not look for it. Gives the size of what is kept. */
  async tidy(): Promise<number> {
    // The job's result goes out first.
    await nextTurn();
    const { postponed } = this;
    this.postponed = undefined;
    await postponed?.();
    this.crateBytes ??= await bytesIn(this.home.host);
    const bytes = this.crateBytes + (await this.mirror.restore()) + (await this.seal.restore());
    this.hasBeenTidied = true;
    return bytes;
  }

  /** A command in the project that may run the room's code: no network, and crates that it can only read. */
  command(argv: string[], more: Partial<Pick<Command, 'env' | 'mounts' | 'channel'>> = {}): Command {
    const { machine, cargoLimits } = this.context;
    const compilers = Math.min(availableParallelism(), Math.ceil(cargoLimits.memoryBytes / BYTES_PER_COMPILER));
    return {
      argv,
      cwd: this.seen(this.project),
      env: {
        CARGO_HOME: this.seen(this.home),
        CARGO_TARGET_DIR: this.seen(this.target),
        CARGO_NET_OFFLINE: 'true',
        CARGO_BUILD_JOBS: String(compilers),
        RUSTC: tool(machine, 'rustc'),
        RUSTDOC: tool(machine, 'rustdoc'),
        ...more.env,
      },
      mounts: [this.project, this.target, this.home, ...(more.mounts ?? [])],
      scratch: ['/dev/shm'],
      tools: true,
      channel: more.channel,
      caps: this.caps,
    };
  }
}
