import { isUtf8 } from 'node:buffer';
import {
  appendFileSync,
  type BigIntStats,
  chmodSync,
  chownSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { isOutside, resolvePath } from '@crabrix/project/cargo';
import type { SourceFile } from '@crabrix/runtime';
import { breathe, bytesOf, entriesOf, stampOf } from './entries.ts';
import { remove } from './remove.ts';

export type MirrorFile = Pick<SourceFile, 'path' | 'hash' | 'executable' | 'data'>;

/** What was written, and how the file looked just after. */
type Entry = [content: string, stamp: string];

/** Longer than a tick of any file system's clock, so that the next change is sure to give another stamp. */
const SETTLED_MS = 2500;

const contentOf = ({ hash, executable }: MirrorFile): string => (executable ? `${hash}+x` : hash);
const within = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
      const folder = path.slice(0, end);
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  }
  return folders;
}

/** Makes a folder that a sandbox can write to. `owner` is the user that stands in for root there. */
export function makeFolder(path: string, owner: number | undefined): void {
  mkdirSync(path, { recursive: true });
  chmodSync(path, 0o755);
  if (owner !== undefined) chownSync(path, owner, owner);
}

/**
 * A folder that holds exactly the files it was last given. Only changed ones are rewritten, so Cargo stays warm.
 * A job may do anything to it after `sync`, but nothing that can write there may be alive during a call.
 */
export class Mirror {
  readonly folder: string;
  readonly #owner: number | undefined;
  readonly #ledger: string;
  #entries?: Map<string, Entry>;
  /** What was written since the ledger was saved, and how many more entries may be appended to it. */
  readonly #unsaved = new Map<string, Entry>();
  #ledgerRoom = 0;
  /** The names in each folder, which stand for as long as its stamp does. */
  #listings = new Map<string, { stamp: string; names: string[] }>();
  #folders = new Set<string>();
  #emptyFolders: string[] = [];
  #isRestored = false;

  constructor(folder: string, owner?: number) {
    this.folder = folder;
    this.#owner = owner;
    this.#ledger = `${folder}.json`;
  }

  /** Straight after `restore`, it touches only the files that differ. `emptyFolders` are places to mount others at. */
  async sync(files: readonly MirrorFile[], emptyFolders: string[] = []): Promise<void> {
    if (!this.#isRestored) await this.restore();
    this.#isRestored = false;
    const entries = await this.#load();
    const changed = files.filter((file) => entries.get(file.path)?.[0] !== contentOf(file));
    const added = changed.filter(({ path }) => !entries.has(path));
    const stray = added.find(({ path }) => isOutside(path) || resolvePath('', path) !== path);
    if (stray) throw new Error(`The path ${JSON.stringify(stray.path)} is outside the project.`);
    const isSameTree = added.length === 0 && files.length === entries.size;
    if (!isSameTree || emptyFolders.some((folder) => !this.#folders.has(folder)))
      await this.#reshape(files, emptyFolders);
    for (const file of changed) {
      const host = join(this.folder, file.path);
      if (entries.delete(file.path)) rmSync(host, { force: true });
      writeFileSync(host, file.data(), { flag: 'wx', mode: file.executable ? 0o755 : 0o644 });
      if (this.#owner !== undefined) chownSync(host, this.#owner, this.#owner);
      const entry: Entry = [contentOf(file), this.#stampAt(file.path)];
      for (const map of [entries, this.#unsaved]) map.set(file.path, entry);
      await breathe();
    }
  }

  /**
   * Removes whatever is not as `sync` left it, and gives the size of the rest. This looks at every file, so call it
   * while nobody waits. Nothing may write there from then until the next `sync`.
   */
  async restore(): Promise<number> {
    const entries = await this.#load();
    const wanted = new Set([...foldersOf(entries.keys()), ...this.#emptyFolders]);
    const [kept, folders] = [new Map<string, Entry>(), new Set<string>()];
    let bytes = 0;
    const listings = this.#listings;
    this.#listings = new Map();
    const prune = async (folder: string, own?: BigIntStats): Promise<void> => {
      const host = join(this.folder, folder);
      const [known, stamp] = [
        listings.get(folder),
        own && Date.now() - Number(own.ctimeMs) > SETTLED_MS && stampOf(own),
      ];
      const names = known?.stamp === stamp ? known?.names : undefined;
      const found = await entriesOf(host, names).catch(() => withoutRawNames(host));
      if (stamp) this.#listings.set(folder, { stamp, names: found.map(([name]) => name) });
      for (const [name, stats] of found) {
        const path = within(folder, name);
        const entry = entries.get(path);
        if (stats.isDirectory() && wanted.has(path)) {
          if ((stats.mode & 0o7777n) !== 0o755n) chmodSync(join(host, name), 0o755);
          folders.add(path);
          await prune(path, stats);
        } else if (entry?.[1] === stampOf(stats)) {
          kept.set(path, entry);
          bytes += bytesOf(stats);
        } else await remove(join(host, name));
      }
    };
    makeFolder(this.folder, this.#owner);
    await prune('');
    [this.#entries, this.#folders, this.#isRestored] = [kept, folders, true];
    this.save();
    return bytes;
  }

  /** Lets a later process keep the files that were written. An entry whose file has gone does no harm. */
  save(): void {
    if (!this.#entries) return;
    this.#ledgerRoom -= this.#unsaved.size;
    if (this.#ledgerRoom <= 0) {
      writeFileSync(this.#ledger, JSON.stringify([...this.#entries]));
      this.#ledgerRoom = this.#entries.size;
    } else if (this.#unsaved.size > 0) appendFileSync(this.#ledger, `\n${JSON.stringify([...this.#unsaved])}`);
    this.#unsaved.clear();
  }

  /** Whether a file is no longer as `sync` left it. */
  hasChanged(path: string): boolean {
    return this.#stampAt(path) !== this.#entries?.get(path)?.[1];
  }

  /** Whether the folder still holds the files that `sync` left, and no others. */
  async isIntact(): Promise<boolean> {
    const count = async (folder: string): Promise<number> => {
      let files = 0;
      for (const [name, stats] of await entriesOf(join(this.folder, folder))) {
        const path = within(folder, name);
        if (stats.isDirectory()) files += await count(path);
        else if (stampOf(stats) !== this.#entries?.get(path)?.[1]) return Number.NaN;
        else files++;
      }
      return files;
    };
    return (await count('').catch(() => Number.NaN)) === this.#entries?.size;
  }

  /** For what Cargo or rustfmt wrote. It refuses a link at any step of the path. */
  async read(path: string): Promise<string> {
    for (let at = dirname(path); at !== '.'; at = dirname(at)) {
      if (!(await lstat(join(this.folder, at))).isDirectory()) throw new Error(`${at} is no longer a folder.`);
    }
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    return readFile(join(this.folder, path), { encoding: 'utf8', flag });
  }

  async #load(): Promise<Map<string, Entry>> {
    this.#entries ??= await readFile(this.#ledger, 'utf8')
      .then((text) => new Map<string, Entry>(text.split('\n').flatMap((line) => JSON.parse(line))))
      .catch(() => new Map());
    return this.#entries;
  }

  /** Removes the files and folders that have gone, and makes the new folders. */
  async #reshape(files: readonly MirrorFile[], emptyFolders: string[]): Promise<void> {
    const entries = await this.#load();
    const paths = new Set(files.map(({ path }) => path));
    const folders = new Set([...foldersOf(paths), ...emptyFolders]);
    for (const path of entries.keys()) {
      if (!paths.has(path) && entries.delete(path)) await remove(join(this.folder, path));
    }
    for (const folder of this.#folders) if (!folders.has(folder)) await remove(join(this.folder, folder));
    for (const folder of folders) if (!this.#folders.has(folder)) makeFolder(join(this.folder, folder), this.#owner);
    [this.#folders, this.#emptyFolders] = [folders, emptyFolders];
  }

  #stampAt(path: string): string {
    return stampOf(lstatSync(join(this.folder, path), { bigint: true }));
  }
}

/** No file of a room has a name that is not UTF-8. */
function withoutRawNames(folder: string): ReturnType<typeof entriesOf> {
  for (const name of readdirSync(folder, 'buffer')) {
    if (!isUtf8(name)) rmSync(Buffer.concat([Buffer.from(folder + sep), name]), { recursive: true });
  }
  return entriesOf(folder);
}
