import { readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { splitPath } from '@crabrix/project';
import type { FolderReader } from '@crabrix/project/folder';
import { entryAt, isRacy, signatureOf, spellingsOf, statOf } from '../read/files.ts';
import { inSlices, type Pause } from './pace.ts';
import { Watcher } from './watcher.ts';

interface Entry {
  location: string;
  signature: string | undefined;
  isShared: boolean;
  /** The file may have changed though its signature has not, so only its bytes can tell. */
  isRacy?: boolean;
}

export interface ScannerParts {
  /** Called when a path has become dirty. */
  changed(): void;
  holdsBase(path: string, location: string, stats: Stats): boolean;
}

/** A folder's signature that differs from any later one, so that the next rescan lists the folder. */
const unlisted = (stats: Stats | undefined): string => `${stats?.ino} `;

const isFolderPath = (path: string): boolean => path === '' || path.endsWith('/');

/**
 * Knows which paths may have changed: from the system's events, and from comparing what it last saw. The methods that
 * take a `Pause` may run beside a look. They tell of what they found only at their end, so that a move is seen whole.
 */
export class Scanner {
  /** Paths of files or folders to look at. Empty stands for everything. */
  readonly dirty = new Set(['']);
  /** The folders that are not entered, each with its slash. It is the same array until one comes or goes. */
  leftOut: string[] = [];
  /** Whether the last `take` left a folder dirty because its ignore file had changed. */
  hasNewRules = false;
  /** Every file that was last found, shared or not, and each entered folder with its slash. */
  private readonly known = new Map<string, Entry>();
  private readonly renamed = new Set<string>();
  /** The files that we have written or removed and the folders that we have made, until they are confirmed. */
  private readonly written = new Set<string>();
  private readonly made = new Set<string>();
  private readonly watcher: Watcher;

  constructor(
    private readonly root: string,
    private readonly maxNames: number,
    private readonly parts: ScannerParts,
  ) {
    this.watcher = new Watcher(root, (path) => {
      if (!path.endsWith('.crabrix-tmp') && !this.isEcho(path)) this.suspect([path]);
    });
  }

  get size(): number {
    return this.known.size;
  }

  /** The files in entered folders. */
  get paths(): string[] {
    return [...this.known.keys()].filter((path) => !isFolderPath(path));
  }

  get hasRenamed(): boolean {
    return this.renamed.size > 0;
  }

  get hasUnconfirmed(): boolean {
    return this.written.size > 0;
  }

  has(path: string): boolean {
    return this.known.has(path);
  }

  /** The files that have come, gone or may lead elsewhere since the last call. */
  takeRenamed(): string[] {
    const paths = [...this.renamed];
    this.renamed.clear();
    return paths;
  }

  /** Notes what is at a path now. `location` differs from it for a symbolic link. */
  saw(path: string, isShared: boolean, location = join(this.root, path), stats = entryAt(location)): void {
    const [old, signature] = [this.known.get(path), signatureOf(stats)];
    const staysShared = stats && isShared && old?.isShared && old.location === location;
    if (!staysShared && (old?.signature !== signature || old?.isRacy)) this.renamed.add(path);
    if (stats) this.known.set(path, { location, signature, isShared, isRacy: isRacy(stats) });
    else this.known.delete(path);
  }

  /** Notes our own write or removal, so that its events cost a stat and no look. `confirm` has to follow. */
  wrote(path: string, isThere: boolean): void {
    const location = join(this.root, path);
    const stats = entryAt(location);
    // It has changed again, or the disk spells its name otherwise.
    if (isThere ? !stats?.isFile() : stats || this.known.get(path)?.location !== location) {
      this.dirty.add(path);
      return;
    }
    this.saw(path, true, stats ? location : '', stats);
    this.written.add(path);
    for (let { folder } = splitPath(path); isThere && folder && !this.known.has(folder); ) {
      const location = join(this.root, folder);
      this.known.set(folder, { location, signature: unlisted(entryAt(location)), isShared: true });
      this.made.add(folder);
      ({ folder } = splitPath(folder.slice(0, -1)));
    }
  }

  /**
   * Finds the changes that hid behind our own writes: those made in the same tick of the clock, or in a folder that had
   * no watch yet. Gives the folders in which our writes may have changed what is shared.
   */
  async confirm(pause: Pause): Promise<string[]> {
    const [folders, files] = [[...this.made], [...this.written]];
    this.suspect(await inSlices(this.confirmations(folders, files), pause));
    const rules = files.map(splitPath).filter(({ name }) => name === '.gitignore');
    return [...folders, ...rules.map(({ folder }) => folder)];
  }

  /** Finds what events have missed, at the cost of one system call for each file. */
  async rescan(pause: Pause): Promise<void> {
    this.suspect(await inSlices(this.differences(), pause));
  }

  rescanAtOnce(): void {
    for (const path of this.differences()) if (path !== undefined) this.dirty.add(path);
  }

  /** Finds what in these folders is new, or shared otherwise than it was. */
  async survey(reader: FolderReader, starts: readonly string[], pause: Pause): Promise<void> {
    const found: string[][] = [];
    let last: string | undefined;
    for (const start of starts.toSorted()) {
      if (last !== undefined && start.startsWith(last)) continue;
      last = start;
      const { files, folders, skipped } = await reader.walk(start, this.maxNames, pause);
      const leftOut = new Set(this.leftOut);
      const isAsKnown = (path: string): boolean =>
        isFolderPath(path) ? leftOut.has(path) : this.known.get(path)?.isShared === false;
      found.push(
        files.map(({ path }) => path).filter((path) => !this.known.get(path)?.isShared),
        skipped.map(({ path }) => path).filter((path) => !isAsKnown(path)),
        folders.filter((folder) => !this.known.has(folder)),
      );
    }
    this.suspect(found.flat());
  }

  /** A folder may have its slash. */
  suspect(paths: readonly string[]): void {
    for (const path of paths) this.dirty.add(path.replace(/\/$/, ''));
    if (paths.length > 0) this.parts.changed();
  }

  /** The dirty files. For a dirty folder, those in it that are new, gone or changed, or whose sharing has changed. */
  async take(reader: FolderReader): Promise<string[]> {
    const dirty = [...this.dirty];
    const folders = new Set<string>();
    const files = new Set<string>();
    const ruled: string[] = [];
    for (const path of dirty) {
      const { folder, name } = splitPath(path);
      const isFolder = path === '' || this.isFolder(path);
      if (isFolder || this.known.has(`${path}/`)) folders.add(path && `${path}/`);
      if (!isFolder || (path !== '' && this.known.has(path))) files.add(path);
      if (name === '.gitignore' && this.signature(join(this.root, path)) !== this.known.get(path)?.signature)
        ruled.push(folder.slice(0, -1));
    }
    this.dirty.clear();
    // Listing all that an ignore file governs takes long, so the file itself goes first.
    for (const folder of ruled) this.dirty.add(folder);
    this.hasNewRules = ruled.length > 0;
    try {
      for (const folder of folders) for (const path of await this.walk(reader, folder)) files.add(path);
    } catch (error) {
      for (const path of dirty) this.dirty.add(path);
      throw error;
    }
    return [...files];
  }

  close(): void {
    this.watcher.close();
  }

  private isEcho(path: string): boolean {
    if (this.made.has(`${path}/`)) return this.isFolder(path);
    return this.written.has(path) && this.signature(join(this.root, path)) === this.known.get(path)?.signature;
  }

  /** The watches come first, so that an event tells of whatever happens once a file has been read. */
  private *confirmations(folders: string[], files: string[]): Generator<string | undefined> {
    for (const folder of folders) {
      if (this.made.delete(folder)) this.watcher.add(folder);
      yield;
    }
    for (const path of files) {
      this.written.delete(path);
      const entry = this.known.get(path);
      if (entry) entry.isRacy = true;
      yield (entry ? this.isUnchanged(path, entry) : !entryAt(join(this.root, path))) ? undefined : path;
    }
  }

  /** A step for each file and folder. */
  private *differences(): Generator<string | undefined> {
    for (const [path, entry] of this.known) {
      if (isFolderPath(path)) yield* this.differencesIn(path, entry);
      else yield this.isUnchanged(path, entry) ? undefined : path;
    }
  }

  private isUnchanged(path: string, entry: Entry): boolean {
    const stats = entryAt(entry.location);
    if (!stats || signatureOf(stats) !== entry.signature) return false;
    if (!entry.isRacy) return true;
    const staysRacy = isRacy(stats);
    if (!this.parts.holdsBase(path, entry.location, stats)) return false;
    entry.isRacy = staysRacy;
    return true;
  }

  private differencesIn(folder: string, entry: Entry): (string | undefined)[] {
    const stats = entryAt(entry.location);
    if (signatureOf(stats) === entry.signature) return [undefined];
    if (!stats || !entry.signature?.startsWith(unlisted(stats))) return [folder.slice(0, -1)];
    entry.signature = isRacy(stats) ? unlisted(stats) : signatureOf(stats);
    try {
      const inside = readdirSync(entry.location).map((name) => folder + name.normalize('NFC'));
      return [undefined, ...inside.filter((name) => !this.known.has(name) && !this.known.has(`${name}/`))];
    } catch {
      // Looking at the folder will meet the same error, and report it.
      return [folder.slice(0, -1)];
    }
  }

  private async walk(reader: FolderReader, start: string): Promise<string[]> {
    const { files, folders, skipped } = await reader.walk(start, this.maxNames);
    const found = new Map([
      ...files.map(({ path }) => [path, true] as const),
      ...skipped.filter(({ path }) => !path.endsWith('/')).map(({ path }) => [path, false] as const),
    ]);
    const leftOut = [
      ...this.leftOut.filter((path) => !path.startsWith(start)),
      ...skipped.map(({ path }) => path).filter((path) => path.endsWith('/')),
    ].sort();
    if (leftOut.join('\0') !== this.leftOut.join('\0')) this.leftOut = leftOut;
    const entered = new Set(folders.filter((folder) => folder === '' || this.isFolder(folder)));
    for (const folder of [...this.watcher.folders, ...this.made]) {
      if (!folder.startsWith(start) || entered.has(folder)) continue;
      this.watcher.remove(folder);
      this.known.delete(folder);
      this.made.delete(folder);
    }
    for (const folder of entered) {
      const location = join(this.root, folder);
      const inode = unlisted(statOf(location));
      // A folder that was made again may have its old inode, though its watch has ended.
      if (folder === start || start !== '' || !this.known.get(folder)?.signature?.startsWith(inode))
        this.watcher.add(folder);
      // A file may have come between the listing and the watch, so the next rescan has to list the folder again.
      this.known.set(folder, { location, signature: inode, isShared: true });
    }
    const gone = this.paths.filter((path) => path.startsWith(start) && !found.has(path));
    const changed = [...found].filter(([path, isShared]) => {
      const entry = this.known.get(path);
      return entry?.isShared !== isShared || entry.signature !== this.signature(entry.location);
    });
    return [...gone, ...changed.map(([path]) => path)];
  }

  private isFolder(path: string): boolean {
    return spellingsOf(path).some((form) => entryAt(join(this.root, form.replace(/\/$/, '')))?.isDirectory());
  }

  private signature(location: string): string | undefined {
    return signatureOf(entryAt(location));
  }
}
