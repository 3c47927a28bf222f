import { foldPath, type ProjectView, quote } from '@crabrix/project';
import type { Outgoing } from '../reconcile/outgoing.ts';
import type { Version } from '../reconcile/state.ts';
import { Copies, renamedFolders } from './copies.ts';
import { FormerReach } from './former-reach.ts';
import { reasonOfName } from './kinds.ts';
import { type Reach, reachOf } from './reach.ts';
import { RoomTree } from './room-tree.ts';
import type { Tree } from './tree.ts';

/** A folder's files, or those of the Cargo workspace that it lies in. */
export interface DiskTree extends Tree {
  /** From the top of the tree down to the shared folder: empty, or ending in a slash. */
  readonly prefix: string;
  /** Brings the listing and the memo up to date. */
  refresh(): void;
  /** Of the file as it is now, whatever the memo has. */
  signature(path: string): string | undefined;
}

/** Why a path is held. */
export interface Danger {
  reason: string;
  /** The state of the files on disk that would begin to run with it. A yes counts only while that is the same. */
  drawsIn?: string;
}

/** Says which of the room's changes could run on this machine without anyone asking for it. */
export class Guard {
  private readonly room = new RoomTree();
  private readonly inRoom = reachOf(this.room);
  private readonly onDisk: () => Reach;
  private gained: { from: unknown[]; paths: string[] } | undefined;
  private readonly earlier: FormerReach;
  private readonly copies = new Copies(
    (path) => !!(reasonOfName(path) ?? this.earlier.reason(this.disk.prefix + path)),
  );
  private remembered: Reach | undefined;

  /** `reached` is where the guard remembers what has been within reach on disk. */
  constructor(
    private readonly disk: DiskTree,
    reached: Set<string>,
  ) {
    this.earlier = new FormerReach(reached);
    this.onDisk = reachOf(disk);
  }

  /** Gives the reason to hold a path. What would run once the room's held changes are accepted counts too. */
  judge(view: ProjectView): (path: string) => Danger | undefined {
    const { disk, room } = this;
    disk.refresh();
    room.refresh(view);
    const [now, later] = [this.onDisk(), this.inRoom()];
    if (now !== this.remembered) this.earlier.add(now.certain());
    this.remembered = now;
    let drawnIn: string[] | undefined;
    return (path) => {
      const reason =
        reasonOfName(path) ??
        now.reason(disk.prefix + path) ??
        later.reason(path) ??
        this.earlier.reason(disk.prefix + path);
      if (!reason) return undefined;
      if (!room.hasRead(path)) return { reason };
      // Source that came earlier, unasked, is not in the diff that makes it run.
      drawnIn ??= this.gainedIn(view, now, later).filter((other) => disk.signature(disk.prefix + other));
      if (drawnIn.length === 0) return { reason };
      const names = drawnIn.slice(0, 5).map(quote).join(', ') + (drawnIn.length > 5 ? ' and more' : '');
      return {
        reason: `${reason}, and with the held changes ${names} in your folder would run by itself too, so read that first`,
        drawsIn: drawnIn.map((other) => `${other} ${disk.signature(disk.prefix + other)}`).join(),
      };
    };
  }

  /** What is put aside under another name tends to come back, with whatever has been written to it there. */
  follow(changes: readonly Outgoing[], bases: ReadonlyMap<string, Version>): void {
    const { disk, earlier } = this;
    const inTree = (path: string): string => foldPath(disk.prefix + path);
    for (const [from, to] of this.copies.find(changes, bases)) {
      if (!reasonOfName(to)) earlier.add([['file', inTree(to)]]);
      const folders = renamedFolders(from, to);
      if (folders && !disk.signature(disk.prefix + folders[0]))
        earlier.add([['renamed', inTree(folders[1]), inTree(folders[0])]]);
    }
  }

  /** From here on, only what is within reach now counts. */
  forget(): void {
    this.earlier.clear();
    this.remembered = undefined;
  }

  /** The room's files that are within reach only once its held changes are accepted. */
  private gainedIn({ files, paths }: ProjectView, now: Reach, later: Reach): string[] {
    const from = [paths, now, later];
    if (!this.gained?.from.every((was, index) => was === from[index])) {
      const isGained = (path: string): boolean => !!later.reason(path) && !now.reason(this.disk.prefix + path);
      this.gained = { from, paths: files.map(({ path }) => path).filter(isGained) };
    }
    return this.gained.paths;
  }
}
