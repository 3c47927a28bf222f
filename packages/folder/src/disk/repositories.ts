import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { quote } from '@crabrix/project';
import { statOf } from '../read/files.ts';
import type { Sharing } from '../read/sharing.ts';
import { GitActivity } from './git-activity.ts';

/** Whether Git made a change: to a file that was modified at a time, or else the removal of one. */
export type ByGit = (path: string, modifiedAt?: number) => boolean;

/** What Git is doing in a folder's own checkout and in those inside it, such as submodules. */
export class Repositories {
  /** By the checkout's folder, which ends in a slash or is empty. */
  private readonly activities = new Map<string, GitActivity>();

  constructor(private readonly sharing: Sharing) {}

  /** Why a work tree may be half-written now, as a clause. */
  busy(now: number): string | undefined {
    for (const [folder, activity] of this.all()) {
      const reason = activity.busy(now);
      if (reason && folder === '') return reason;
      // A submodule's Git directory outlasts its folder.
      if (reason && statOf(join(this.sharing.root, folder, '.git'))) return `${reason} in ${quote(folder)}`;
    }
    return undefined;
  }

  /** Since the last call. */
  hasActed(): boolean {
    return this.all().filter(([, activity]) => activity.hasActed()).length > 0;
  }

  /** Undefined unless Git has done something since the last call. */
  finished(): ByGit | undefined {
    const finished = this.all().flatMap(([folder, activity]) => {
      const wrote = activity.finished();
      return wrote ? { folder, wrote } : [];
    });
    if (finished.length === 0) return undefined;
    return (path, at) => finished.some(({ folder, wrote }) => path.startsWith(folder) && (!at || wrote(at)));
  }

  /** Whether Git wrote a file while nobody followed it. */
  wroteEarlier(path: string, stats: Stats): boolean {
    return this.all().some(([folder, activity]) => path.startsWith(folder) && activity.wroteEarlier(stats));
  }

  /**
   * A file's time may also be that of a save just before a command. Git writes only what it has merged or stored
   * earlier, and what it stored later, it read from the file.
   */
  mayHaveWritten(path: string, data: Uint8Array, modifiedAt: number): boolean {
    return this.all().some(([folder, activity]) => {
      if (!path.startsWith(folder)) return false;
      if (activity.merged(modifiedAt)) return true;
      const stagedAt = this.sharing.checkouts.get(folder)?.stagedAt(path.slice(folder.length), data) ?? Infinity;
      return stagedAt < modifiedAt || (stagedAt === modifiedAt && activity.logged(modifiedAt));
    });
  }

  private all(): [string, GitActivity][] {
    for (const [folder, { gitDirectory }] of this.sharing.checkouts)
      if (this.activities.get(folder)?.directory !== gitDirectory)
        this.activities.set(folder, new GitActivity(gitDirectory));
    return [...this.activities];
  }
}
