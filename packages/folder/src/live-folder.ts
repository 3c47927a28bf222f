import { mkdirSync, realpathSync } from 'node:fs';
import { byPath, decoded, fileAt, quote } from '@crabrix/project';
import { BLOB_PIECE_BYTES, type Cancel, CrabrixError } from '@crabrix/protocol';
import { Emitter, type Room, SerialQueue } from '@crabrix/room';
import { UNTIL_ADDED } from './disk/ignored-paths.ts';
import { FolderVanished, GitIsBusy, isEmptyFolder, LiveDisk } from './disk/live-disk.ts';
import { lockFolder } from './disk/lock.ts';
import { type Pause, pace } from './disk/pace.ts';
import { Store } from './disk/store.ts';
import { LiveTree } from './disk/tree/live-tree.ts';
import { EARLIER } from './guard/former-reach.ts';
import { Guard } from './guard/guard.ts';
import type { HeldFile } from './live/held.ts';
import { baseOf } from './live/joining.ts';
import { type FolderNotice, named } from './live/notices.ts';
import { rehearse } from './live/rehearsal.ts';
import { Schedule } from './live/schedule.ts';
import { Synchronizer } from './live/synchronizer.ts';
import { failOnDisk, statOf, systemReason, TICK_MS } from './read/files.ts';
import { type Choices, Sharing } from './read/sharing.ts';

export interface LiveFolderOptions extends Pick<Choices, 'exclude' | 'sourceOnly'> {
  /** Crabrix's home, where the bases and originals are kept. */
  home: string;
  acceptAll?: boolean;
}

/** `differs` is a file that differed on joining, and `lingers` one that `release` would let pass. */
export type HeldSummary = Omit<HeldFile, 'diff'> & { differs: boolean; lingers: boolean };

/** The events of one save come within this time. */
const SAVE_MS = 1;
/** Typing is written at most this often. */
const TYPING_MS = 80;
const GIT_MS = 10;
const RETRY_MS = 1000;
/** A wait is worth mentioning once it has lasted this long. */
const PAUSE_MS = 1500;
/** With this much between rescans for each file, they take well under 1% of a core. */
const RESCAN_MS = { least: 1000, perFile: 2.5 };
/** The rest of a presence state has to fit too. */
const MAX_ANNOUNCED_BYTES = 3000;

/** A folder that is claimed for a room before the room is entered, so that a mistake in it costs no seat. */
export function claimFolder(folder: string, home: string): { root: string; release(): void } {
  try {
    mkdirSync(folder, { recursive: true });
    const root = realpathSync.native(folder);
    return { root, release: lockFolder(home, root) };
  } catch (error) {
    return failOnDisk(error, 'write', 'Name a folder that you can write to.');
  }
}

/** Keeps a folder and a room in step, both ways, until it is closed or the room is. */
export class LiveFolder extends Emitter<{ notice: FolderNotice; held: undefined }> {
  readonly path: string;
  private readonly store: Store;
  private readonly disk: LiveDisk;
  private readonly synchronizer: Synchronizer;
  private readonly queue = new SerialQueue();
  private readonly passes = new Schedule(() => void this.turn(() => this.pass()).catch(() => {}));
  /** Work on the whole folder, which gives way to every turn. */
  private readonly chores = new SerialQueue();
  private readonly rescans = new Schedule(() => void this.rescan().catch(() => {}));
  private readonly confirmations = new Schedule(
    () => void this.chore((pause) => this.disk.confirm(pause)).catch(() => {}),
  );
  private readonly warmUps = new Schedule(() => void this.warmUp());
  private readonly subscriptions: Cancel[] = [];
  private tree: LiveTree | undefined;
  /** There is none with `acceptAll`. */
  private guard: Guard | undefined;
  private readonly acceptsAll: boolean;
  private isFirstCopy: boolean;
  private pause: { since: number; told?: string } | undefined;
  private announced = '';
  private stopped: CrabrixError | undefined;

  constructor(
    private readonly room: Room,
    private readonly claim: ReturnType<typeof claimFolder>,
    { home, acceptAll = false, ...choices }: LiveFolderOptions,
  ) {
    super();
    const { root } = claim;
    this.path = root;
    this.acceptsAll = acceptAll;
    this.isFirstCopy = isEmptyFolder(root);
    const stats = statOf(root);
    const state = { ...choices, root, identity: `${stats?.ino} ${stats?.birthtimeMs}`, expiresAt: room.link.expiresAt };
    let hasFailed = false;
    this.store = new Store(home, String(room.link.roomId), state, !this.isFirstCopy, (error) => {
      if (!hasFailed)
        this.tell('skipped', `Cannot write in "${home}" (${systemReason(error)}), so a later join may not resume.`);
      hasFailed = true;
    });
    const admits = (path: string): boolean =>
      this.store.admits(path) || (this.isFirstCopy && !!room.view().paths.clash(path));
    const sharing = new Sharing(root, { ...this.store.choices, admits, home });
    this.disk = new LiveDisk(sharing, this.store, room.limits, () => this.passes.within(SAVE_MS));
    this.synchronizer = new Synchronizer({
      disk: this.disk,
      remote: room,
      memory: this.store,
      judge: (view) => (this.guard as Guard).judge(view),
      saved: (changes) => this.guard?.follow(changes, this.store.bases),
      acceptAll,
      now: Date.now,
      tell: (notice) => this.report(notice),
    });
  }

  /** Resolves once the two are in step. `isSource` says that the room has just been made from this folder. */
  async start(isSource: boolean): Promise<void> {
    const { room, store, disk } = this;
    this.subscriptions.push(
      room.on('change', () => this.passes.within(TYPING_MS)),
      room.activity.on(
        'event',
        (event) => event.kind === 'edit' && !event.typing && !event.own && this.passes.within(0),
      ),
      room.on('connectionState', (state) =>
        state.name === 'closed' ? this.close(state.cause) : this.passes.within(0),
      ),
    );
    await this.turn(async () => {
      const { files } = room.view();
      for (const file of isSource ? files : [])
        store.setBase(file.path, baseOf({ data: file.data(), executable: file.executable }, file.id));
      if (!isSource && !store.isResumed && !this.isFirstCopy) {
        const own = await disk.list();
        store.setMarks([...own, ...files.map(({ path }) => path)], 'waiting');
      }
      store.begin();
      if (store.hasLostBases)
        this.tell(
          'skipped',
          'What was stored for resuming is damaged or gone, so files that differ wait for your choice.',
        );
      this.tree = await LiveTree.open(this.path, disk.scanner, room.limits);
      if (!this.acceptsAll) this.guard = new Guard(this.tree, store.reached);
    });
    await this.sync().catch((error) => {
      if (!(error.cause instanceof GitIsBusy)) throw error;
    });
    await this.warmUp();
    rehearse();
    // The first save of a large file has enough to do without decoding what it held before.
    for (const { data } of store.bases.values()) if (data.length > BLOB_PIECE_BYTES) decoded(data);
  }

  get isOpen(): boolean {
    return !this.stopped;
  }

  get hasVanished(): boolean {
    return this.stopped instanceof FolderVanished;
  }

  get held(): HeldSummary[] {
    const all = this.synchronizer.held.map(({ change: { path }, reason, hash, kind }) => ({
      path,
      reason,
      hash,
      differs: kind === 'difference',
      lingers: reason.startsWith(EARLIER),
    }));
    return all.sort(byPath);
  }

  /** The held changes with their diffs. */
  heldFiles(): HeldFile[] {
    return this.synchronizer.held.map((hold) => hold.shown).sort(byPath);
  }

  get conflicts(): string[] {
    return this.synchronizer.conflicts;
  }

  /** Changes that could not be sent or written. */
  get stuck(): string[] {
    return this.synchronizer.stuck;
  }

  /** Those, and the room's changes that the folder's rules keep off the disk. */
  get outOfStep(): string[] {
    return [...new Set([...this.stuck, ...this.synchronizer.barred.keys()])];
  }

  /** The files that only this folder had on joining, and that its owner kept to it. */
  get local(): string[] {
    const paths = [...this.store.marks].flatMap(([path, mark]) => (mark === 'local' ? path : []));
    return paths.filter((path) => this.disk.scanner.has(path)).sort();
  }

  /** A sentence on the room's changes since the last call that the folder's rules keep off the disk, if there are any. */
  takeBarred(): string | undefined {
    const items = this.synchronizer.takeBarred().map(([path, reason]) => `${quote(path)} (${reason})`);
    return items.length > 0 ? `Changed in the room only, and never written to the folder: ${named(items)}.` : undefined;
  }

  get originals(): string | undefined {
    return this.store.originals;
  }

  /** Why nothing is being synced now, if that is so. */
  get interruption(): string | undefined {
    return this.stopped?.message ?? this.pause?.told;
  }

  /** Resolves once every change that may pass has passed. It rejects if Git or the connection keeps them apart. */
  async sync(): Promise<void> {
    await this.room.refresh();
    await this.rescan();
    await this.flush();
  }

  /** Like `sync` for the changes that are known already, at a cost that does not grow with the folder. */
  async flush(): Promise<void> {
    // A file that never stops changing, or a peer who never stops typing, must not keep the caller for ever.
    const giveUpAt = Date.now() + 4000;
    do await this.patiently(() => this.pass());
    while (this.disk.settlesAt && Date.now() < giveUpAt && (await this.passes.sleep(this.disk.settlesAt - Date.now())));
  }

  /** Writes the held changes that still have these hashes, and gives their paths. */
  accept(hashes: readonly string[]): Promise<string[]> {
    return this.patiently(() => this.synchronizer.accept(hashes));
  }

  /** Puts the folder's version back in the room, for the held changes that still have these hashes. */
  async reject(hashes: readonly string[]): Promise<string[]> {
    const paths = await this.patiently(() => this.synchronizer.reject(hashes));
    await this.sync();
    return paths.filter((path) => !this.stuck.includes(path));
  }

  /** Stops holding what only an earlier build or earlier instructions used. Gives the paths that are held no more. */
  async release(): Promise<string[]> {
    const paths = this.held.map(({ path }) => path);
    await this.patiently(() => {
      this.guard?.forget();
      this.synchronizer.mark(paths);
      return this.pass();
    });
    const left = new Set([...this.held.map(({ path }) => path), ...this.outOfStep]);
    return paths.filter((path) => !left.has(path));
  }

  /** Says whose version counts, of all the files that differed on joining. */
  async settle(side: 'room' | 'folder'): Promise<void> {
    const replaced = await this.turn(async () => this.synchronizer.settle(side));
    await this.sync();
    const sent = replaced.filter((path) => !this.stuck.includes(path));
    if (sent.length > 0)
      this.room
        .say(`My folder's version replaced the room's in ${named(sent)}. I have a copy of what was there.`)
        .catch(() => {});
  }

  /** Takes a doubtful save the other way, and gives its path. */
  reread(path?: string): Promise<string | undefined> {
    return this.patiently(() => this.synchronizer.reread(path));
  }

  /** The folder stays as it is. */
  close(cause = new CrabrixError('NOT_CONNECTED', 'The folder is no longer kept in step.')): void {
    if (this.stopped) return;
    this.stopped = cause;
    for (const cancel of this.subscriptions) cancel();
    for (const schedule of [this.passes, this.rescans, this.confirmations, this.warmUps]) schedule.stop();
    this.disk.close();
    this.store.close();
    if (cause.code === 'ROOM_EXPIRED') this.store.forget();
    this.claim.release();
    if (this.room.connectionState.name !== 'closed') this.room.presence.set({ folder: undefined });
  }

  private async pass(): Promise<void> {
    const { connectionState } = this.room;
    if (connectionState.name === 'reconnecting') throw connectionState.cause;
    await this.synchronizer.pass({ isFirstCopy: this.isFirstCopy });
    if (this.disk.scanner.hasRenamed) this.warmUps.within(TYPING_MS);
    this.isFirstCopy = false;
    if (this.pause?.told) this.tell('resumed', 'Syncing again.');
    this.pause = undefined;
  }

  private rescan(): Promise<void> {
    const { disk, tree } = this;
    this.rescans.within(Math.max(RESCAN_MS.least, (disk.scanner.size + (tree?.size ?? 0)) * RESCAN_MS.perFile));
    return this.chore(async (pause) => {
      // What Git tracks may have changed, and with it what is shared.
      await disk.confirm(pause, await this.turn(() => disk.hasGitActed()));
      await disk.scanner.rescan(pause);
      await tree?.rescan(pause);
      await this.turn(async () => {
        this.synchronizer.retry();
        this.store.compact();
      });
      this.warmUps.within(TYPING_MS);
    });
  }

  private chore(work: (pause: Pause) => Promise<void>): Promise<void> {
    const giveWay = (): Promise<void> =>
      this.queue.run(() => (this.stopped ? Promise.reject(this.stopped) : undefined));
    const pause = pace(giveWay);
    return this.chores.run(async () => {
      // Once our writes are confirmed, their events would pass for changes.
      await pause();
      await work(pause);
    });
  }

  /** So that the next change from the room does not have to wait for the guard to read the manifests. */
  private warmUp(): Promise<unknown> {
    return this.turn(async () => this.guard?.judge(this.room.view())).catch(() => {});
  }

  /** Waits out a Git command, though not a rebase that has stopped. */
  private async patiently<Result>(task: () => Promise<Result>): Promise<Result> {
    for (const giveUpAt = Date.now() + PAUSE_MS; ; await this.passes.sleep(GIT_MS)) {
      try {
        return await this.turn(task);
      } catch (error) {
        if (!((error as Error).cause instanceof GitIsBusy) || Date.now() > giveUpAt) throw error;
      }
    }
  }

  /** Runs a task alone, then arranges the next pass. */
  private turn<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.queue.run(async () => {
      if (this.stopped) throw this.stopped;
      try {
        const result = await task();
        if (this.disk.settlesAt) this.passes.within(this.disk.settlesAt - Date.now());
        if (this.synchronizer.hasWork || this.disk.scanner.dirty.size > 0) this.passes.within(TYPING_MS);
        return result;
      } catch (error) {
        throw this.interrupted(error);
      } finally {
        if (this.disk.scanner.hasUnconfirmed) this.confirmations.within(TICK_MS.fine + 5);
        this.synchronizer.tellUnsent(this.disk.ignored.takeKept(), UNTIL_ADDED);
        this.announce();
      }
    });
  }

  private interrupted(error: unknown): CrabrixError {
    if (this.stopped) return this.stopped;
    if (error instanceof FolderVanished) {
      this.close(error);
      this.tell('stopped', error.message);
      return error;
    }
    const isGit = error instanceof GitIsBusy;
    const failure = isGit
      ? new CrabrixError('OPERATION_FAILED', `Syncing waits, since ${error.message}.`, {
          action: 'Let Git finish.',
          retryable: true,
          cause: error,
        })
      : CrabrixError.from(error);
    this.pause ??= { since: Date.now() };
    const message = isGit ? failure.message : `Syncing waits. ${failure.message}`;
    const isOffline = this.room.connectionState.name === 'reconnecting';
    if (Date.now() - this.pause.since >= PAUSE_MS && !(isOffline && this.pause.told) && this.pause.told !== message) {
      this.pause.told = message;
      this.tell('paused', message);
    }
    this.passes.within(isGit && !this.pause.told ? GIT_MS : RETRY_MS);
    return failure;
  }

  /** Everyone sees what is held. */
  private announce(): void {
    const { held } = this;
    const hashes = held.map(({ hash, reason }) => hash + reason).join();
    if (this.stopped || hashes === this.announced) return;
    this.announced = hashes;
    // The names of files that are only in the folder have not been shared.
    const known = held.filter(({ path, differs }) => !differs || fileAt(this.room.view(), path));
    let bytes = 0;
    const shown = known
      .map(({ path, reason }) => ({ path, reason: reason.replace(/, and with the held.*/s, '') }))
      .filter((row) => {
        bytes += Buffer.byteLength(JSON.stringify(row));
        return bytes <= MAX_ANNOUNCED_BYTES;
      });
    this.room.presence.set({ folder: known.length > 0 ? { held: shown, count: known.length } : undefined });
    this.emit('held', undefined);
  }

  private report(notice: FolderNotice): void {
    this.emit('notice', notice);
    // The guard has to see what a save brings within reach before a stash takes it away.
    if (notice.kind === 'sent') this.warmUps.within(TYPING_MS);
    // The others have to hear of what happened to their writing. If this is lost, the file itself still shows it.
    const news = {
      conflict: notice.message,
      revert: `A save in my folder undid the latest changes to ${notice.paths[0]}.`,
    };
    if (notice.kind === 'conflict' || notice.kind === 'revert') this.room.say(news[notice.kind]).catch(() => {});
  }

  private tell(kind: FolderNotice['kind'], message: string): void {
    this.emit('notice', { kind, message, paths: [] });
  }
}
