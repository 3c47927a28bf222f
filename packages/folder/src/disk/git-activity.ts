import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { readSettings, signatureOf, statOf, TICK_MS } from '../read/files.ts';

/** A command such as `git stash` takes the lock several times, with gaps shorter than this. */
const QUIET_MS = 150;
const MAX_COMMAND_MS = 2000;
/** Git writes one of these just after it has changed the work tree. */
const TRACES = ['logs/HEAD', 'ORIG_HEAD', 'AUTO_MERGE'];
/** The second of each entry in a reflog whose command writes the work tree. */
const WRITING_ENTRY = /(?<=> )\d+(?= [+-]\d{4}\t(checkout|reset|merge|pull|rebase|cherry-pick|revert|am)\b)/g;

/** The index is the lock file renamed, so it was born when Git began to write. */
const beginningOf = (index: Stats): number => index.birthtimeMs || index.mtimeMs - MAX_COMMAND_MS;

const isJustBefore = (at: number, end: number): boolean => at <= end && end - at < MAX_COMMAND_MS;

/** What Git is doing, as its own folder shows. It only reads. */
export class GitActivity {
  private index: string | undefined;
  private actedOn: string | undefined;
  private rebasingSince: number | undefined;
  private readonly followedFrom = Date.now();
  private log: { signature?: string; times: number[] } = { times: [] };

  constructor(readonly directory: string) {
    this.index = signatureOf(this.stat('index'));
    this.actedOn = this.index;
  }

  /** Why the work tree may be half-written now, as a clause. */
  busy(now: number): string | undefined {
    const rebase = this.stat('rebase-merge') ?? this.stat('rebase-apply');
    if (rebase) {
      this.rebasingSince ??= Math.min(now, rebase.mtimeMs) - MAX_COMMAND_MS;
      return 'a rebase is under way';
    }
    const writtenAt = this.stat('index')?.mtimeMs ?? 0;
    // A switch ends by writing HEAD, so nothing more of it is to come.
    const mayGoOn = Math.abs(now - writtenAt) < QUIET_MS && (this.stat('HEAD')?.mtimeMs ?? 0) < writtenAt;
    return mayGoOn || this.stat('index.lock') ? 'Git holds its index.lock' : undefined;
  }

  /** Since the last call. */
  hasActed(): boolean {
    const was = this.actedOn;
    this.actedOn = signatureOf(this.stat('index'));
    return was !== this.actedOn;
  }

  /** If Git has done something since the last call: tells whether it wrote a file that was modified at a time. */
  finished(): ((modifiedAt: number) => boolean) | undefined {
    const stats = this.stat('index');
    const [was, rebasingSince] = [this.index, this.rebasingSince];
    [this.index, this.rebasingSince] = [signatureOf(stats), undefined];
    if (!stats || (was === this.index && !rebasingSince)) return undefined;
    const began = rebasingSince ?? beginningOf(stats);
    const traces = TRACES.flatMap((name) => this.stat(name)?.mtimeMs ?? []);
    return (at) => (began <= at && at <= stats.mtimeMs) || traces.some((trace) => isJustBefore(at, trace));
  }

  /** Whether Git wrote a file before it was followed, as in a switch between a crash and the next `join`. */
  wroteEarlier({ ctimeMs, mtimeMs }: Stats): boolean {
    if (ctimeMs > this.followedFrom) return false;
    const index = this.stat('index');
    const isInLastCommand = !!index && beginningOf(index) <= mtimeMs && mtimeMs <= index.mtimeMs;
    return isInLastCommand || this.merged(mtimeMs) || this.logged(mtimeMs);
  }

  /** Whether a merge, such as that of a stash, ended just after a time. */
  merged(at: number): boolean {
    return isJustBefore(at, this.stat('AUTO_MERGE')?.mtimeMs ?? 0);
  }

  /** Whether the reflog has a command that wrote the work tree at about a time. */
  logged(at: number): boolean {
    const signature = signatureOf(this.stat('logs/HEAD'));
    if (this.log.signature !== signature) {
      const seconds = readSettings(join(this.directory, 'logs/HEAD')).match(WRITING_ENTRY) ?? [];
      this.log = { signature, times: seconds.map((second) => 1000 * +second) };
    }
    // Git's clock may be a tick behind the file's.
    return this.log.times.some((time) => time - MAX_COMMAND_MS <= at && at <= time + 1000 + TICK_MS.fine);
  }

  private stat(name: string): Stats | undefined {
    return statOf(join(this.directory, name));
  }
}
