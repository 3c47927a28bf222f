import { fileAt, type ProjectView, quote } from '@crabrix/project';
import { reasonOfName } from './kinds.ts';
import { Reach, type Tree } from './reach.ts';

/** A folder's files, or those of the Cargo workspace that it lies in. */
export interface DiskTree extends Pick<Tree, 'read' | 'real'> {
  /** From the top of the tree down to the shared folder: empty, or ending in a slash. */
  prefix: string;
  /** The same array for as long as the paths are the same. */
  paths(): readonly string[];
  /** Differs whenever the file does. */
  stamp(path: string): string | undefined;
}

/** Why a path is held. */
export interface Danger {
  reason: string;
  /** The state of the files on disk that would begin to run with it. A yes counts only while that is the same. */
  drawsIn?: string;
}

/** Keeps a `Reach` until a path comes or goes, or a file that it read changes. */
class CachedReach {
  private known: { key: unknown; stamps: Map<string, unknown>; reach: Reach } | undefined;

  get(key: unknown, stamp: (path: string) => unknown, open: () => Tree): Reach {
    const { known } = this;
    if (known && known.key === key && [...known.stamps].every(([path, was]) => stamp(path) === was)) return known.reach;
    const [tree, stamps] = [open(), new Map<string, unknown>()];
    const read = (path: string): string | undefined => {
      const now = stamp(path);
      // Source that comes later changes the key, and far more of it is looked for than is there.
      if (now !== undefined || !path.endsWith('.rs')) stamps.set(path, now);
      return now === undefined ? undefined : tree.read(path);
    };
    this.known = { key, stamps, reach: new Reach({ ...tree, read }) };
    return this.known.reach;
  }

  hasRead(path: string): boolean {
    return this.known?.stamps.get(path) !== undefined;
  }
}

/** Says which of the room's changes could run on this machine without anyone asking for it. */
export class Guard {
  private readonly onDisk = new CachedReach();
  private readonly inRoom = new CachedReach();

  constructor(private readonly disk: DiskTree) {}

  /** Gives the reason to hold a path. What would run once the room's held changes are accepted counts too. */
  judge(view: ProjectView): (path: string) => Danger | undefined {
    const { disk } = this;
    const paths = disk.paths();
    const now = this.onDisk.get(paths, disk.stamp, () => ({
      paths,
      read: disk.read,
      real: disk.real,
      distrustsBroken: true,
    }));
    const loaded = (path: string) => [fileAt(view, path)].find((file) => file?.loaded && !file.binary);
    const later = this.inRoom.get(
      view.paths,
      (path) => fileAt(view, path) && (loaded(path)?.hash ?? ''),
      () => ({
        paths: view.files.map(({ path }) => path),
        read: (path) => loaded(path)?.text,
        // Nothing that the owner has yet to accept may choose a path on this machine to look at.
        real: (path) => path,
        distrustsBroken: false,
      }),
    );
    let drawnIn: string[] | undefined;
    return (path) => {
      const reason = reasonOfName(path) ?? now.reason(disk.prefix + path) ?? later.reason(path);
      if (!reason) return undefined;
      if (!this.inRoom.hasRead(path)) return { reason };
      // Source that came earlier, unasked, is not in the diff that makes it run.
      drawnIn ??= view.files
        .map((file) => file.path)
        .filter((other) => later.reason(other) && !now.reason(disk.prefix + other) && disk.stamp(disk.prefix + other));
      if (drawnIn.length === 0) return { reason };
      const names = drawnIn.slice(0, 5).map(quote).join(', ') + (drawnIn.length > 5 ? ' and more' : '');
      return {
        reason: `${reason}, and with the held changes ${names} in your folder would run by itself too, so read that first`,
        drawsIn: drawnIn.map((other) => `${other} ${disk.stamp(disk.prefix + other)}`).join(),
      };
    };
  }
}
