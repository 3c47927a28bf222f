import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { lineage, signatureOf, statOf } from './files.ts';
import { askGit, IgnoreCheck } from './git.ts';

/** The tag, mode, object ID, stage and path that `ls-files` gives. */
const ENTRY = /(.) \d+ (\w+) \d\t([^\0]*)\0/g;

/** Each path, and each folder above one. */
export function withFolders(paths: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (let path of paths) {
    for (; path !== '' && !all.has(path); path = path.slice(0, Math.max(0, path.lastIndexOf('/')))) all.add(path);
  }
  return all;
}

/** Paths from the checkout's folder. */
interface Index {
  /** The tracked files and their folders. */
  tracked: Set<string>;
  /** The files that Git does not expect in the work tree. */
  sparse: Set<string>;
  /** Each file's object ID. */
  blobs: Map<string, string>;
}

/** A folder in a Git work tree. */
export class Checkout {
  private listed: { signature: string | undefined; index: Index } | undefined;

  private constructor(
    readonly folder: string,
    /** For a linked work tree or a submodule, this lies elsewhere. */
    readonly gitDirectory: string,
    private readonly objects: string,
    /** Whether the repository ignores the folder itself, as one for a home folder may. */
    readonly isIgnored: boolean,
  ) {}

  static async at(folder: string): Promise<Checkout | undefined> {
    if (!lineage(folder).some((above) => existsSync(join(above, '.git')))) return undefined;
    const answer = await askGit(folder, [
      'rev-parse',
      '--is-inside-work-tree',
      '--show-prefix',
      '--git-dir',
      '--git-path',
      'objects',
    ]);
    const [inside, prefix, gitDirectory = '', objects = ''] = answer?.split('\n') ?? [];
    if (inside !== 'true') return undefined;
    const check = prefix ? new IgnoreCheck(folder) : undefined;
    const isIgnored = !!(await check?.ask('any-name').finally(() => check.close()));
    return new Checkout(folder, resolve(folder, gitDirectory), resolve(folder, objects), isIgnored);
  }

  /** Git is asked again only after its index has changed. */
  async index(): Promise<Index> {
    const signature = signatureOf(statOf(join(this.gitDirectory, 'index')));
    if (!this.listed || this.listed.signature !== signature) {
      const output = (await askGit(this.folder, ['ls-files', '-z', '-t', '--stage'])) ?? '';
      const [sparse, blobs] = [new Set<string>(), new Map<string, string>()];
      for (const [, tag, id = '', path = ''] of output.normalize('NFC').matchAll(ENTRY)) {
        blobs.set(path, id);
        if (tag === 'S') sparse.add(path);
      }
      this.listed = { signature, index: { tracked: withFolders(blobs.keys()), sparse, blobs } };
    }
    return this.listed.index;
  }

  /**
   * When Git first stored these bytes, if they were the file's in the index that was last asked for. What it has packed
   * counts as old. Of Git's conversions, it knows only that of line ends.
   */
  stagedAt(path: string, data: Uint8Array): number | undefined {
    const id = this.listed?.index.blobs.get(path) ?? '';
    const isBlob = (text: string): boolean =>
      id ===
      createHash(id.length === 40 ? 'sha1' : 'sha256')
        .update(`blob ${text.length}\0${text}`, 'latin1')
        .digest('hex');
    const text = Buffer.from(data).toString('latin1');
    if (!isBlob(text) && !isBlob(text.replaceAll('\r\n', '\n'))) return undefined;
    const object = statOf(join(this.objects, id.slice(0, 2), id.slice(2)));
    // Git touches an object whenever it would store it again.
    return object ? object.birthtimeMs || object.mtimeMs : 0;
  }
}
