import type { SourceFile } from '@crabrix/runtime';
import type { Members } from '../toolchain/archive.ts';

const REACHES_OUT = /#\s*\[[^\]]{0,300}\bpath\s*=|\binclude\s*!/;

/** A project's files as workers take them: copied once into shared memory, however many tasks a job has. */
export class Sources {
  readonly files: Members = new Map();
  readonly texts: Record<string, string>;
  readonly #hashes: Map<string, string>;

  constructor(tree: readonly SourceFile[], texts: Record<string, string>) {
    this.texts = texts;
    this.#hashes = new Map(tree.map(({ path, hash }) => [path, hash]));
    const contents = tree.map((file) => [file.path, file.data()] as const);
    const memory = new Uint8Array(new SharedArrayBuffer(contents.reduce((sum, [, data]) => sum + data.length, 0)));
    let offset = 0;
    for (const [path, data] of contents) {
      memory.set(data, offset);
      this.files.set(path, memory.subarray(offset, offset + data.length));
      offset += data.length;
    }
  }

  hash(path: string): string | undefined {
    return this.#hashes.get(path);
  }

  /** The Rust files that a crate with this root can be made of. */
  reach(root: string): string[] {
    const rust = Object.keys(this.texts).filter((path) => path.endsWith('.rs') || path === root);
    const folder = root.slice(0, root.lastIndexOf('/') + 1);
    const near = rust.filter((path) => path.startsWith(folder));
    return this.mention(REACHES_OUT, near) ? rust : near;
  }

  /** Only then is it worth looking for undefined behaviour. */
  hasUnsafe(paths: string[]): boolean {
    return this.mention(/^(?![ \t]*\/\/).*\bunsafe\b/m, paths);
  }

  mention(pattern: RegExp, paths: string[]): boolean {
    return paths.some((path) => pattern.test(this.texts[path] ?? ''));
  }
}
