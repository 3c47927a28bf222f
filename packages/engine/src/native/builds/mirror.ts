import { type BigIntStats, constants } from 'node:fs';
import { chmod, chown, lstat, mkdir, open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, posix, sep } from 'node:path';
import { isOutside, resolvePath } from '@crabrix/project/cargo';
import type { SourceFile } from '@crabrix/runtime';
import { remove } from './remove.ts';

export type MirrorFile = Pick<SourceFile, 'path' | 'hash' | 'executable' | 'data'>;

/** What was written, and how the file looked just after. No process can set a file's ctime back. */
type Entry = [content: string, stamp: string];

const contentOf = ({ hash, executable }: MirrorFile): string => `${hash}${executable ? '+x' : ''}`;
export const stampOf = ({ ino, size, mode, ctimeNs }: BigIntStats): string => `${ino}:${size}:${mode}:${ctimeNs}`;

/** Makes a folder that a sandbox can write to. `owner` is the user that stands in for root there. */
export async function makeFolder(path: string, owner: number | undefined): Promise<void> {
  await mkdir(path, { recursive: true });
  await chmod(path, 0o755);
  if (owner !== undefined) await chown(path, owner, owner);
}

/**
 * A folder that holds exactly the files it was last given. Only changed ones are rewritten, so Cargo stays warm.
 * A job may do anything to it in between, but nothing that can write there may be alive during a call.
 */
export class Mirror {
  readonly folder: string;
  readonly #owner: number | undefined;
  #entries = new Map<string, Entry>();

  constructor(folder: string, owner?: number) {
    this.folder = folder;
    this.#owner = owner;
  }

  /** `emptyFolders` are made too, as places to mount others at. */
  async sync(files: readonly MirrorFile[], emptyFolders: string[] = []): Promise<void> {
    const stray = files.find(({ path }) => isOutside(path) || resolvePath('', path) !== path);
    if (stray) throw new Error(`The path ${JSON.stringify(stray.path)} is outside the project.`);
    const ledger = `${this.folder}.json`;
    this.#entries = await readFile(ledger, 'utf8')
      .then((text) => new Map<string, Entry>(JSON.parse(text)))
      .catch(() => new Map());
    const wanted = new Map(files.map((file) => [file.path, file]));
    const folders = new Set(emptyFolders);
    for (const { path } of files)
      for (let at = posix.dirname(path); at !== '.'; at = posix.dirname(at)) folders.add(at);

    const kept = new Map<string, Entry>();
    const missing = new Set(folders);
    await makeFolder(this.folder, this.#owner);
    const prune = async (folder: string): Promise<void> => {
      const host = join(this.folder, folder);
      for (const raw of await readdir(host, 'buffer')) {
        const name = raw.toString();
        const path = folder ? `${folder}/${name}` : name;
        // No file of a room has a name that is not UTF-8.
        if (!raw.equals(Buffer.from(name)))
          await rm(Buffer.concat([Buffer.from(host + sep), raw]), { recursive: true });
        else if (await keep(path, await lstat(join(host, name), { bigint: true }))) continue;
        else await remove(join(host, name));
      }
    };
    const keep = async (path: string, stats: BigIntStats): Promise<boolean> => {
      if (stats.isDirectory() && missing.delete(path)) {
        if ((stats.mode & 0o7777n) !== 0o755n) await chmod(join(this.folder, path), 0o755);
        await prune(path);
        return true;
      }
      const [file, entry] = [wanted.get(path), this.#entries.get(path)];
      const isSame = !!file && entry?.[0] === contentOf(file) && entry[1] === stampOf(stats);
      if (isSame) kept.set(path, entry);
      return isSame;
    };
    await prune('');
    for (const folder of [...missing].sort()) await makeFolder(join(this.folder, folder), this.#owner);
    for (const file of files) if (!kept.has(file.path)) kept.set(file.path, await this.#write(file));
    this.#entries = kept;
    await writeFile(ledger, JSON.stringify([...kept]));
  }

  /** Whether a file is no longer as `sync` left it. */
  async hasChanged(path: string): Promise<boolean> {
    return stampOf(await lstat(join(this.folder, path), { bigint: true })) !== this.#entries.get(path)?.[1];
  }

  /** Whether the folder still holds the files that `sync` left, and no others. */
  async isIntact(): Promise<boolean> {
    const count = async (folder: string): Promise<number> => {
      let files = 0;
      for (const entry of await readdir(join(this.folder, folder), { withFileTypes: true })) {
        const path = posix.join(folder, entry.name);
        if (entry.isDirectory()) files += await count(path);
        else if (await this.hasChanged(path)) return Number.NaN;
        else files++;
      }
      return files;
    };
    return (await count('').catch(() => Number.NaN)) === this.#entries.size;
  }

  /** For what Cargo or rustfmt wrote. It refuses a link at any step of the path. */
  async read(path: string): Promise<string> {
    for (let at = dirname(path); at !== '.'; at = dirname(at)) {
      if (!(await lstat(join(this.folder, at))).isDirectory()) throw new Error(`${at} is no longer a folder.`);
    }
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    return readFile(join(this.folder, path), { encoding: 'utf8', flag });
  }

  async #write(file: MirrorFile): Promise<Entry> {
    const handle = await open(join(this.folder, file.path), 'wx', file.executable ? 0o755 : 0o644);
    try {
      await handle.writeFile(file.data());
      if (this.#owner !== undefined) await handle.chown(this.#owner, this.#owner);
    } finally {
      await handle.close();
    }
    return [contentOf(file), stampOf(await lstat(join(this.folder, file.path), { bigint: true }))];
  }
}
