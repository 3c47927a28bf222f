import { readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { contentReason, type Earlier, FolderReader, maxNames, sizeReason } from '@crabrix/project/folder';
import { CrabrixError, type Limits } from '@crabrix/protocol';
import type { Disk } from '../live/ports.ts';
import { type DiskEntry, entriesOf } from '../read/entries.ts';
import { holdsBytes, isExecutable, readPlain, signatureOf, spellingsOf, statOf, systemReason } from '../read/files.ts';
import type { Sharing } from '../read/sharing.ts';
import type { Incoming } from '../reconcile/incoming.ts';
import type { Base, Seen } from '../reconcile/state.ts';
import { IgnoredPaths, UNTIL_ADDED } from './ignored-paths.ts';
import { LingeringRules } from './lingering-rules.ts';
import type { Pause } from './pace.ts';
import { type ByGit, Repositories } from './repositories.ts';
import { Scanner } from './scanner.ts';
import { MAX_WAIT_MS, WAIT_MS, waitFor } from './settling.ts';
import type { Store } from './store.ts';
import { applyChange } from './writer.ts';

const UNSETTLED: Seen = { state: 'unsettled' };
const EXPECTED = /matches it$|is hidden|editor's backup|not source|version history|build output|a cache|cargo vendor/;

/** Whether a path would be shared if Git tracked it. It may have been, until the file was removed. */
const isForLackOfTracking = (reason: string): boolean =>
  reason === UNTIL_ADDED || (EXPECTED.test(reason) && !/^--exclude|not source/.test(reason));

/** Thrown by a look while Git is at work. Its message is a clause. */
export class GitIsBusy extends Error {}

export class FolderVanished extends CrabrixError {
  constructor(root: string) {
    super(
      'OPERATION_FAILED',
      `"${root}" has gone or been emptied, so syncing stopped. Nothing was deleted in the room.`,
      {
        action: 'Join the room again, into a new folder or into this one once it is back.',
      },
    );
  }
}

export function isEmptyFolder(root: string): boolean {
  return readdirSync(root).every((name) => name === '.git' || name === '.DS_Store');
}

/** A real folder, as the synchronizer sees it: only what is shared, and only once it has stopped changing. */
export class LiveDisk implements Disk {
  readonly scanner: Scanner;
  readonly ignored: IgnoredPaths;
  /** When the paths that are unsettled deserve another look. */
  settlesAt: number | undefined;
  private readonly inode: number | undefined;
  private readonly bases: ReadonlyMap<string, Base>;
  private readonly git: Repositories;
  private readonly rules = new LingeringRules();
  private readonly earlier: Earlier;
  /** The signature of each change that Git made. Git tells of it only once, and sending it may take several looks. */
  private readonly writtenByGit = new Map<string, string | undefined>();
  private isClosed = false;
  /** Since when each unsettled path has been as it is, and when a look first found it so. */
  private readonly unsettled = new Map<string, { signature: string | undefined; since: number; foundAt: number }>();

  constructor(
    private readonly sharing: Sharing,
    store: Pick<Store, 'hasBasesIn'> & { bases: ReadonlyMap<string, Base>; ignored: Set<string> },
    private readonly limits: Limits,
    changed: () => void,
  ) {
    this.scanner = new Scanner(sharing.root, maxNames(limits), {
      changed,
      holdsBase: (path, location, stats) => this.holdsBase(path, location, stats),
    });
    this.inode = statOf(sharing.root)?.ino;
    this.bases = store.bases;
    this.git = new Repositories(sharing);
    this.ignored = new IgnoredPaths(
      store.ignored,
      (path) => this.holdsBase(path, join(sharing.root, path)),
      (folder) => store.hasBasesIn(folder),
    );
    this.earlier = {
      rules: (folder, written) => this.rules.inForce(folder, written),
      ignores: (ignoring) => this.ignored.reason(ignoring),
      opens: (path, names) => this.ignored.open(path, names),
    };
  }

  /** The paths that are shared now. */
  async list(): Promise<string[]> {
    const { files } = await this.withReader((reader) => reader.walk('', maxNames(this.limits)));
    return files.map(({ path }) => path);
  }

  /** Whether Git may track other files than at the last call. */
  async hasGitActed(): Promise<boolean> {
    await this.sharing.checkout();
    return this.git.hasActed();
  }

  /** Checks what has been written since the last call. With `surveysAll`, it finds anew what is shared. */
  async confirm(pause: Pause, surveysAll = false): Promise<void> {
    const { scanner } = this;
    const folders = [...(await scanner.confirm(pause)), ...(surveysAll ? [''] : [])];
    if (folders.length === 0) return;
    await this.withReader((reader) => scanner.survey(reader, folders, pause))
      // A look will meet the same error, and report it.
      .catch(() => scanner.suspect(folders));
  }

  async look(paths: Iterable<string>): Promise<Map<string, Seen>> {
    const { root } = this.sharing;
    if (statOf(root)?.ino !== this.inode) throw new FolderVanished(root);
    this.checkGit();
    const byGit = this.git.finished();
    if (byGit) this.scanner.rescanAtOnce();
    for (const folder of this.rules.takeEnded()) this.scanner.dirty.add(folder.slice(0, -1));
    const seen = new Map<string, Seen>();
    const waits = new Map<string, number>();
    try {
      await this.withReader(async (reader) => {
        const all = [...new Set([...paths, ...this.unsettled.keys(), ...(await this.scanner.take(reader))])];
        for (const path of all) seen.set(path, UNSETTLED);
        const found = await Promise.all(all.map((path) => reader.find(path).catch(unreadable)));
        for (const [index, path] of all.entries()) seen.set(path, this.read(path, found[index], waits, byGit));
      });
      // Git may have begun while the files were read.
      this.checkGit();
    } catch (error) {
      for (const path of seen.keys()) this.scanner.dirty.add(path);
      throw error;
    }
    this.settle(seen, waits);
    const gone = [...seen].filter(([path, { state }]) => state === 'absent' && this.bases.has(path));
    const isAllGone = gone.length === this.bases.size && ![...seen.values()].some(({ state }) => state === 'file');
    if (gone.length > 0 && ((isAllGone && gone.length > 1) || isEmptyFolder(root))) throw new FolderVanished(root);
    return seen;
  }

  apply(change: Incoming): boolean {
    if (this.isClosed) return false;
    const isApplied = applyChange(this.sharing.root, change);
    const { path, after, source } = change;
    if (!isApplied) this.scanner.dirty.add(path).add(source?.path ?? path);
    else {
      if (source) this.scanner.wrote(source.path, false);
      this.scanner.wrote(path, !!after);
    }
    return isApplied;
  }

  close(): void {
    this.isClosed = true;
    this.scanner.close();
  }

  private withReader<Result>(use: (reader: FolderReader) => Promise<Result>): Promise<Result> {
    const { sharing, earlier } = this;
    return sharing.withRules((rules) => use(new FolderReader(entriesOf(sharing.root), { ...rules, earlier })));
  }

  private checkGit(): void {
    const reason = this.git.busy(Date.now());
    if (reason) throw new GitIsBusy(reason);
  }

  private isMissing(path: string): boolean {
    return spellingsOf(path).every((form) => !statOf(join(this.sharing.root, form)));
  }

  private holdsBase(path: string, location: string, known?: Stats): boolean {
    const base = this.bases.get(path);
    try {
      const stats = base && (known ?? statOf(location));
      return !!stats && base.executable === executableOf(stats, base) && holdsBytes(location, base.data);
    } catch {
      // A look will meet the same error, and report it.
      return false;
    }
  }

  /** Adds to `waits` how long a changed path has to stay as it is. */
  private read(
    path: string,
    found: (DiskEntry & { target?: string }) | string | undefined,
    waits: Map<string, number>,
    byGit: ByGit | undefined,
  ): Seen {
    const unshared = (reason: string, location?: string): Seen => {
      this.scanner.saw(path, false, location);
      return { state: 'unshared', reason, expected: EXPECTED.test(reason) };
    };
    const base = this.bases.get(path);
    const wait = (ms: number, stats?: Stats): void => {
      const [signature, known, now] = [signatureOf(stats), this.unsettled.get(path), Date.now()];
      if (!known || known.signature !== signature)
        this.unsettled.set(path, { signature, since: Math.min(now, stats?.ctimeMs ?? Infinity), foundAt: now });
      waits.set(path, ms);
    };
    const [entry, barred] = typeof found === 'string' ? [undefined, found] : [found, undefined];
    const location = entry?.location?.();
    try {
      if (barred && !(base && isForLackOfTracking(barred) && this.isMissing(path))) return unshared(barred);
      const stats = location === undefined ? undefined : statOf(location);
      if (location === undefined || !stats) {
        this.scanner.saw(path, true, '');
        if (base) wait(byGit?.(path) ? 0 : WAIT_MS.gone);
        return { state: 'absent', barred };
      }
      const tooLarge = sizeReason(stats.size, this.limits);
      if (tooLarge) return unshared(tooLarge, location);
      const isChanged = base?.data.length !== stats.size || !holdsBytes(location, base.data);
      const data = isChanged ? readPlain(location) : base.data;
      const secret = isChanged && contentReason(path, data, entry?.target);
      if (secret) return unshared(secret, location);
      this.scanner.saw(path, true, location, stats);
      const isAtGitsTime = byGit?.(path, stats.mtimeMs) || (isChanged && !!base && this.git.wroteEarlier(path, stats));
      // Only where others have written can a save be stale, and so be worth telling from Git's work.
      const isGits =
        this.writtenByGit.get(path) === signatureOf(stats) ||
        (isAtGitsTime && (!base?.othersWrote || this.git.mayHaveWritten(path, data, stats.mtimeMs)));
      if (isGits && isChanged) this.writtenByGit.set(path, signatureOf(stats));
      else this.writtenByGit.delete(path);
      const latest = statOf(location);
      if (signatureOf(latest) !== signatureOf(stats)) wait(Infinity, latest);
      else if (isChanged) wait(isGits ? 0 : waitFor(data, base?.data), stats);
      return { state: 'file', data, executable: executableOf(stats, base), byGit: isGits };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return unshared(unreadable(error), location);
      wait(Infinity);
      return UNSETTLED;
    }
  }

  /** Files that come and go settle together, so that a move is seen whole and a removal only when it is over. */
  private settle(seen: Map<string, Seen>, waits: Map<string, number>): void {
    const now = Date.now();
    const since = (path: string): number => this.unsettled.get(path)?.since ?? now;
    const own = (path: string): number => since(path) + (waits.get(path) ?? 0);
    const isGone = (path: string): boolean => seen.get(path)?.state === 'absent';
    const structural = [...waits.keys()].filter((path) => isGone(path) || !this.bases.has(path));
    const lastGone = structural.filter(isGone).reduce((latest, path) => Math.max(latest, own(path)), 0);
    const together = new Set(structural);
    this.settlesAt = this.scanner.hasNewRules ? now : this.rules.endsAt;
    for (const [path, { foundAt }] of this.unsettled) {
      const withOthers = isGone(path) ? lastGone : Math.min(lastGone, foundAt + MAX_WAIT_MS);
      const at = Math.max(own(path), together.has(path) ? withOthers : 0);
      if (!waits.has(path) || at <= now) this.unsettled.delete(path);
      else {
        seen.set(path, UNSETTLED);
        this.settlesAt = Math.min(this.settlesAt ?? Infinity, at === Infinity ? now + WAIT_MS.born : at);
      }
    }
  }
}

/** Windows has no executable bit, so there it stays as the room has it. */
function executableOf(stats: Stats, base: Base | undefined): boolean {
  return process.platform === 'win32' ? !!base?.executable : isExecutable(stats);
}

function unreadable(error: unknown): string {
  const reason = systemReason(error);
  if (!reason) throw error;
  return `it cannot be read (${reason})`;
}
