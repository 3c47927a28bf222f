import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { splitPath } from '@crabrix/project';
import type { FolderReader } from '@crabrix/project/folder';
import { signatureOf, statOf } from '../read/files.ts';
import { Watcher } from './watcher.ts';

/** Knows which paths may have changed: from the system's events, and from comparing what it last saw. */
export class Scanner {
  /** Paths of files or folders to look at. Empty stands for everything. */
  readonly dirty = new Set(['']);
  /** The folders that are not entered, each with its slash. It is the same array until one comes or goes. */
  leftOut: string[] = [];
  /** Every file that was last found, shared or not, and each entered folder with its slash. */
  private readonly known = new Map<string, { location: string; signature: string | undefined; isShared: boolean }>();
  private readonly watcher: Watcher;
  private listed: string[] | undefined;

  constructor(
    private readonly root: string,
    private readonly maxNames: number,
    changed: () => void,
  ) {
    this.watcher = new Watcher(root, (path) => {
      if (path.endsWith('.crabrix-tmp')) return;
      this.dirty.add(path);
      changed();
    });
  }

  get size(): number {
    return this.known.size;
  }

  /** The files in entered folders. It is the same array until one comes or goes. */
  get paths(): string[] {
    this.listed ??= [...this.known.keys()].filter((path) => splitPath(path).name !== '');
    return this.listed;
  }

  /** Notes what is at a path now. `location` differs from it for a symbolic link. */
  saw(path: string, isShared: boolean, location = join(this.root, path), signature = this.signature(location)): void {
    if (this.known.has(path) !== (signature !== undefined)) this.listed = undefined;
    if (signature === undefined) this.known.delete(path);
    else this.known.set(path, { location, signature, isShared });
  }

  /** Finds what events have missed, at the cost of one system call for each file. */
  rescan(): void {
    for (const [path, entry] of this.known) {
      const signature = this.signature(entry.location);
      if (signature === entry.signature) continue;
      if (splitPath(path).name !== '') this.dirty.add(path);
      else if (!signature || signature.split(' ')[0] !== entry.signature?.split(' ')[0])
        this.dirty.add(path.slice(0, -1));
      else {
        entry.signature = signature;
        const inside = readdirSync(entry.location).map((name) => path + name.normalize('NFC'));
        for (const name of inside) if (!this.known.has(name) && !this.known.has(`${name}/`)) this.dirty.add(name);
      }
    }
  }

  /** The dirty files. For a dirty folder, those in it that are new, gone or changed, or whose sharing has changed. */
  async take(reader: FolderReader): Promise<string[]> {
    const dirty = [...this.dirty];
    const folders = new Set<string>();
    const files = new Set<string>();
    for (const path of dirty) {
      const { folder, name } = splitPath(path);
      const isFolder = path === '' || this.isFolder(path);
      if (isFolder || this.watcher.has(`${path}/`)) folders.add(path && `${path}/`);
      if (!isFolder || (path !== '' && this.known.has(path))) files.add(path);
      if (name === '.gitignore' && this.signature(join(this.root, path)) !== this.known.get(path)?.signature)
        folders.add(folder);
    }
    this.dirty.clear();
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
    for (const folder of this.watcher.folders) {
      if (!folder.startsWith(start) || entered.has(folder)) continue;
      this.watcher.remove(folder);
      this.known.delete(folder);
    }
    for (const folder of entered) {
      const location = join(this.root, folder);
      const inode = `${statOf(location)?.ino} `;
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
    const forms = [path, path.normalize('NFD')];
    return forms.some((form) => this.stat(join(this.root, form.replace(/\/$/, '')))?.isDirectory());
  }

  private signature(location: string): string | undefined {
    return signatureOf(this.stat(location));
  }

  private stat(location: string): ReturnType<typeof statOf> {
    try {
      return statOf(location);
    } catch {
      // Looking at the path will meet the same error, and report it.
      return undefined;
    }
  }
}
