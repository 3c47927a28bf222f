import { CrabrixError } from '@crabrix/protocol';
import { compare, foldersOf, foldPath, lowerBound, quote } from './path.ts';

interface Entry {
  /** The path without case. */
  key: string;
  path: string;
}

const keyOf = ({ key }: Entry): string => key;

/** The paths in use, as a file system without case would hold them. One sorted list, so that a copy is cheap. */
export class PathSet {
  #entries: Entry[];

  constructor(paths: Iterable<string> = []) {
    this.#entries = Array.from(paths, (path) => ({ key: foldPath(path), path })).sort((a, b) => compare(a.key, b.key));
  }

  /** Whether all of the paths can exist together. */
  get isSound(): boolean {
    return this.#entries.every(({ key }, at) => {
      const next = this.#entries[at + 1]?.key;
      return !next?.startsWith(key) || (next !== key && !this.#inside(key));
    });
  }

  copy(): PathSet {
    const copy = new PathSet();
    copy.#entries = this.#entries.slice();
    return copy;
  }

  add(path: string): void {
    const key = foldPath(path);
    this.#entries.splice(this.#seek(key), 0, { key, path });
  }

  delete(path: string): void {
    const at = this.#seek(foldPath(path));
    if (this.#entries[at]?.path === path) this.#entries.splice(at, 1);
  }

  /** Adds a path that has to be free. */
  claim(path: string): void {
    const clash = this.clash(path) ?? this.#misspelling(path);
    if (clash)
      throw new CrabrixError('PATH_CONFLICT', `The path ${quote(path)} is not free: ${clash}.`, { details: { path } });
    this.add(path);
  }

  /** Why `path` cannot exist beside the others, as a clause. */
  clash(path: string): string | undefined {
    const key = foldPath(path);
    const file = this.#file(key);
    if (file === path) return 'a file already has that path';
    if (file !== undefined) return `${quote(file)} exists, and paths are compared without case`;
    if (this.#inside(key)) return 'a folder has that path';
    const parent = foldersOf(path).find((folder) => this.#file(foldPath(folder)));
    return parent && `${quote(parent)} is a file, not a folder`;
  }

  /** Such a path can exist, but would land in another folder when saved on Windows or macOS. */
  #misspelling(path: string): string | undefined {
    for (const [depth, folder] of foldersOf(path).entries()) {
      const other = this.#inside(foldPath(folder))?.path;
      const isSpelt = (given: string): boolean => given.startsWith(`${folder}/`);
      if (other && !isSpelt(other) && !this.#entries.some(({ path }) => isSpelt(path))) {
        return `the folder ${quote(foldersOf(other)[depth] ?? '')} exists, and paths are compared without case`;
      }
    }
    return undefined;
  }

  #seek(key: string): number {
    return lowerBound(this.#entries, key, keyOf);
  }

  #file(key: string): string | undefined {
    const entry = this.#entries[this.#seek(key)];
    return entry?.key === key ? entry.path : undefined;
  }

  /** The first file in a folder. */
  #inside(key: string): Entry | undefined {
    const entry = this.#entries[this.#seek(`${key}/`)];
    return entry?.key.startsWith(`${key}/`) ? entry : undefined;
  }
}
