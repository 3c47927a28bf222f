import { changedFiles, fileAt, fileById, type ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { following, type Incoming, isNested, planIncoming } from '../reconcile/incoming.ts';
import { hasConflictMarkers } from '../reconcile/merge.ts';
import type { Outgoing } from '../reconcile/outgoing.ts';
import { type Base, fileOf, type Seen, type Sides, sameVersion } from '../reconcile/state.ts';
import { Doubts } from './doubts.ts';
import { Gate, type Judge } from './gate.ts';
import type { Hold } from './held.ts';
import { baseOf, differenceAt, isOnlyBehind } from './joining.ts';
import { type FolderNotice, named, reasonOf, remarkNotice, replacedNotice, Skips, transferNotice } from './notices.ts';
import type { Disk, Memory, Remote } from './ports.ts';
import { Sender, type Sent } from './sending.ts';

const MAX_RETRIED = 200;

export interface SynchronizerParts {
  disk: Disk;
  remote: Remote;
  memory: Memory;
  judge: Judge;
  /** Hears of the disk's changes while their files still have their old bases. */
  saved?(changes: readonly Outgoing[]): void;
  acceptAll: boolean;
  now(): number;
  tell(notice: FolderNotice): void;
}

/**
 * Brings a folder and a room into step, a pass at a time. A pass first merges the disk's changes into the room, then
 * writes the room's files over those that still hold their base. So merging never writes to the disk.
 * It has no timers, and its calls must not overlap.
 */
export class Synchronizer {
  /** Why the room's latest changes to these paths may not reach the disk. */
  readonly barred = new Map<string, string>();
  private readonly toldBarred = new Set<string>();
  private readonly gate: Gate;
  private readonly skips = new Skips();
  private readonly pending = new Set<string>();
  /** Paths that could not be sent or written. */
  private readonly failed = new Set<string>();
  /** Files that have moved in the room, and cannot follow yet. */
  private readonly waiting = new Set<string>();
  /** By file ID. */
  private readonly conflicted = new Set<string>();
  private readonly doubts: Doubts;
  private readonly sender: Sender;
  private view: ProjectView;

  constructor(private readonly parts: SynchronizerParts) {
    this.gate = new Gate(parts.judge, parts.acceptAll);
    this.doubts = new Doubts(parts, this.skips);
    this.sender = new Sender(parts.remote, parts.memory);
    this.view = parts.remote.view();
    this.mark([...parts.memory.bases.keys(), ...parts.memory.marks.keys(), ...this.view.files.map(({ path }) => path)]);
  }

  get held(): Hold[] {
    return [...this.gate.held.values()];
  }

  /** The files that still have this folder's conflict markers. */
  get conflicts(): string[] {
    const files = [...this.conflicted].flatMap((id) => fileById(this.parts.remote.view(), id) ?? []);
    return files
      .filter((file) => !file.deleted && !file.binary && hasConflictMarkers(file.text))
      .map(({ path }) => path);
  }

  /** Changes that could not be sent or written. */
  get stuck(): string[] {
    return [...this.failed];
  }

  get hasWork(): boolean {
    return this.pending.size > 0 || this.view !== this.parts.remote.view();
  }

  mark(paths: Iterable<string>): void {
    for (const path of paths) this.pending.add(path);
  }

  /** The barred changes that the room has made since the last call. */
  takeBarred(): [path: string, reason: string][] {
    const fresh = [...this.barred].filter(([path]) => !this.toldBarred.has(path));
    for (const [path] of fresh) this.toldBarred.add(path);
    return fresh;
  }

  /** What failed may work now, and a manifest or an ignore rule that kept a change off the disk may have changed. */
  retry(): void {
    const guarded = this.held.filter(({ kind }) => kind === 'guarded').map(({ change }) => change.path);
    this.mark([
      ...this.failed,
      ...this.waiting,
      ...[guarded, [...this.barred.keys()]].flatMap((paths) => paths.slice(0, MAX_RETRIED)),
    ]);
  }

  /** For paths that no look has to visit, such as a folder. */
  tellUnsent(paths: string[], reason: string): void {
    for (const path of paths) this.skips.add(path, 'sent', reason);
    for (const notice of this.skips.take()) this.parts.tell(notice);
  }

  async pass({ isFirstCopy = false } = {}): Promise<void> {
    const { remote, memory, now, tell } = this.parts;
    const recovered = await this.sender.recover();
    if (recovered) this.noteSent(recovered);
    memory.setUnconfirmed(undefined);
    this.followRoom();
    const disk = await this.look();
    try {
      await this.load(disk);
      this.finishWrites(disk);
      this.setAsideDifferences(disk);
      const sides = (): Sides => ({
        bases: memory.bases,
        departed: memory.departed,
        disk,
        room: remote.view(),
        now: now(),
      });
      await this.sendChanges(sides());
      // Otherwise, someone who undoes this commit before the next pass would seem to have changed nothing.
      this.followRoom();
      this.receiveChanges(sides(), isFirstCopy);
    } catch (error) {
      this.mark(disk.keys());
      throw error;
    } finally {
      for (const notice of this.skips.take()) tell(notice);
    }
  }

  /** Writes the held changes that still have these hashes, and gives their paths. */
  async accept(hashes: readonly string[]): Promise<string[]> {
    const chosen = await this.current(hashes);
    this.settle('room', chosen);
    for (const { hash } of chosen) this.gate.accepted.add(hash);
    // What runs by itself may change with them.
    this.mark([...chosen, ...this.held].map(({ change }) => change.path));
    await this.pass().finally(() => this.gate.accepted.clear());
    return chosen
      .map(({ change }) => change.path)
      .filter((path) => !this.gate.held.has(path) && !this.failed.has(path));
  }

  /** Puts the folder's version back in the room for the held changes that still have these hashes. */
  async reject(hashes: readonly string[]): Promise<string[]> {
    const chosen = await this.current(hashes);
    this.settle('folder', chosen);
    // With the room's version as its base, what the disk holds is a change to send.
    for (const { change } of chosen.filter(({ kind }) => kind !== 'difference')) {
      const { path, after, source } = change;
      if (after) this.doubts.keep(path, after);
      this.parts.memory.setBase(path, after && { ...after, history: [] });
      if (source) this.parts.memory.setBase(source.path, undefined);
      this.mark([path, source?.path ?? path]);
    }
    await this.pass();
    return chosen.map(({ change }) => change.path).filter((path) => !this.failed.has(path));
  }

  /** Decides the differences that the folder had on joining, and gives the room's files that it replaces. It deletes none. */
  settle(side: 'room' | 'folder', holds = this.held): string[] {
    const { memory, tell } = this.parts;
    const changes = holds.filter(({ kind }) => kind === 'difference').map(({ change }) => change);
    const replaced = changes.filter(({ before, after }) => side === 'folder' && before && after);
    const kept = replaced.filter(({ path, after }) => this.doubts.keep(path, after as Base)).map(({ path }) => path);
    if (kept.length > 0)
      tell(replacedNotice(`Your version replaces the room's in ${named(kept)}`, kept, memory.originals));
    for (const { path, before, after } of changes) {
      if (before && after) memory.setBase(path, side === 'room' ? before : baseOf(after, after.id));
      this.gate.held.delete(path);
      this.pending.add(path);
    }
    const isLocal = ({ after }: Incoming): boolean => side === 'room' && !after;
    memory.setMarks(
      changes.filter(isLocal).map(({ path }) => path),
      'local',
    );
    memory.setMarks(
      changes.filter((change) => !isLocal(change)).map(({ path }) => path),
      undefined,
    );
    return replaced.map(({ path }) => path);
  }

  /** Takes a doubtful save the other way: that of `path`, or the latest. Gives its path, if there is one. */
  async reread(path?: string): Promise<string | undefined> {
    // The save may have been announced and not yet sent.
    await this.pass();
    const done = await this.doubts.reread(path);
    if (done) this.conflicted.add(done.id);
    await this.pass();
    return done?.path;
  }

  private async current(hashes: readonly string[]): Promise<Hold[]> {
    const wanted = new Set(hashes);
    this.mark(this.held.filter(({ hash }) => wanted.has(hash)).map(({ change }) => change.path));
    await this.pass();
    return this.held.filter(({ hash }) => wanted.has(hash));
  }

  private followRoom(): void {
    const view = this.parts.remote.view();
    for (const { before, after } of changedFiles(this.view, view)) {
      const paths = [before, after].flatMap((file) => file?.path ?? []);
      this.mark(paths);
      for (const path of paths) this.toldBarred.delete(path);
    }
    this.view = view;
  }

  /** Both ends of a move in the room are looked at together. */
  private async look(): Promise<Map<string, Seen>> {
    const { disk, memory } = this.parts;
    const asked = [...this.pending];
    const seen = await disk.look(asked);
    let paths: Map<string, string> | undefined;
    const otherEnds = [...seen.keys()].flatMap((path) => {
      const [base, file] = [memory.bases.get(path), fileAt(this.view, path)];
      const source = this.gate.held.get(path)?.change.source?.path ?? path;
      if (base?.id === file?.id) return [source];
      paths ??= new Map([...memory.bases].map(([path, { id }]) => [id, path]));
      return [fileOf(this.view, path, base)?.path ?? path, paths.get(file?.id ?? '') ?? path, source];
    });
    const more = otherEnds.filter((path) => !seen.has(path));
    const all = more.length > 0 ? new Map([...seen, ...(await disk.look(more))]) : seen;
    for (const path of asked) this.pending.delete(path);
    for (const path of all.keys()) for (const paths of [this.failed, this.waiting, this.barred]) paths.delete(path);
    return all;
  }

  private async load(disk: Map<string, Seen>): Promise<void> {
    const { remote, memory } = this.parts;
    const lacking = (path: string) =>
      [fileAt(this.view, path), fileOf(this.view, path, memory.bases.get(path))].flatMap((file) =>
        file?.loaded === false ? file : [],
      );
    const paths = [...disk.keys()].filter((path) => lacking(path).length > 0);
    if (paths.length === 0) return;
    try {
      await remote.load(paths.flatMap(lacking));
    } catch (error) {
      if (!(error instanceof CrabrixError) || error.code !== 'CONTENT_MISSING') throw error;
      for (const path of paths) if (lacking(path).length > 0) this.fail(path, 'written', 'the room lacks its content');
    }
  }

  private finishWrites(disk: Map<string, Seen>): void {
    const { memory } = this.parts;
    for (const [path, base] of [...memory.intents]) {
      const seen = disk.get(path);
      if (seen?.state === 'file' && sameVersion(seen, base)) this.noteWritten(path, base);
      else if (seen && seen.state !== 'unsettled') memory.intend(path, undefined);
    }
  }

  private setAsideDifferences(disk: Map<string, Seen>): void {
    const { memory, remote, acceptAll } = this.parts;
    const view = remote.view();
    const resolved: string[] = [];
    for (const [path, seen] of memory.marks.size > 0 ? disk : []) {
      const [mark, file] = [memory.marks.get(path), fileAt(view, path)];
      if (!mark) continue;
      const isKnown = seen.state !== 'unsettled' && file?.loaded !== false;
      const difference = isKnown && differenceAt(path, seen, view);
      if (isKnown) this.gate.held.delete(path);
      // A file of the folder's own keeps its mark while it is away, as in a stash.
      if (isKnown && !difference && file) resolved.push(path);
      else if (difference && acceptAll && isOnlyBehind(difference, file)) {
        memory.setBase(path, difference.change.before);
        resolved.push(path);
      } else {
        if (difference && (mark === 'waiting' || file)) this.gate.held.set(path, difference);
        disk.delete(path);
      }
    }
    memory.setMarks(resolved, undefined);
  }

  private async sendChanges(sides: Sides): Promise<void> {
    const { memory } = this.parts;
    for (const [path, seen] of sides.disk) {
      const isNews = seen.state === 'unshared' && (!seen.expected || memory.bases.has(path));
      if (isNews) this.skips.add(path, 'sent', seen.reason);
    }
    this.noteSent(await this.sender.send(sides, (planned) => this.doubts.announce(planned)));
    memory.setUnconfirmed(undefined);
  }

  private noteSent({ changes, refused }: Sent): void {
    const { memory, tell } = this.parts;
    for (const [path, reason] of refused) this.fail(path, 'sent', reason);
    const sent = changes.filter(({ operations }) => operations.length > 0);
    if (sent.length > 0) tell(transferNotice('sent', sent));
    this.parts.saved?.(changes);
    for (const { path, remarks, bases } of changes) {
      this.skips.clear(path, 'sent');
      for (const remark of remarks.filter((remark) => !('readings' in remark))) {
        if (remark.kind === 'conflict') this.conflicted.add(bases.at(-1)?.[1]?.id ?? '');
        tell(remarkNotice(path, remark));
      }
    }
    // Last, so that after a crash the remarks are made again.
    for (const { isRoomsDoing, bases } of changes)
      for (const [path, base] of bases) isRoomsDoing ? memory.depart(path) : memory.setBase(path, base);
  }

  private receiveChanges(sides: Sides, isFirstCopy: boolean): void {
    const { memory, tell } = this.parts;
    const plan = planIncoming(sides);
    for (const [path, base] of plan.bases) memory.setBase(path, base);
    for (const path of plan.waiting) this.waiting.add(path);
    for (const { path, reason } of plan.refused) this.bar(path, reason);
    const { passed, refused } = isFirstCopy
      ? this.gate.admitWhole(plan.changes, sides.room)
      : this.gate.admit(sides.disk.keys(), plan.changes, sides.room, sides.now);
    for (const { path } of refused) this.bar(path, 'the room may not widen the ignore rules');
    const written = passed.filter((change) => this.write(change));
    const described = written.map(({ path, before, after, source }) => {
      return { path, from: source?.path, kind: after ? (before ? 'changed' : 'created') : 'deleted' } as const;
    });
    if (written.length > 0 && !isFirstCopy) tell(transferNotice('received', described));
  }

  private write(change: Incoming): boolean {
    const { disk, memory } = this.parts;
    const { path, before, after, source } = change;
    try {
      if (before && (!before.fromRoom || after?.id !== before.id)) memory.keepOriginal(path, before.data);
      if (source && !source.base.fromRoom && (after?.data !== source.base.data || isNested(source.path, path)))
        memory.keepOriginal(source.path, source.base.data);
      if (after) memory.intend(path, after);
      if (!disk.apply(change)) return !this.failed.add(path);
    } catch (error) {
      this.fail(path, 'written', reasonOf(error));
      return false;
    }
    if (after) this.noteWritten(path, after);
    if (source || !after) memory.depart(source?.path ?? path);
    this.skips.clear(path, 'written');
    return true;
  }

  /** Only now is the change diffed for the history, so that a write does not wait for that. */
  private noteWritten(path: string, base: Base): void {
    const { memory, now } = this.parts;
    memory.setBase(path, following(memory.bases.get(path), base, now()));
  }

  private bar(path: string, reason: string): void {
    this.barred.set(path, reason);
    this.skips.add(path, 'written', reason);
  }

  private fail(path: string, what: 'sent' | 'written', reason: string): void {
    this.failed.add(path);
    this.skips.add(path, what, reason);
  }
}
