import { type Bytes, concat, sha256 } from '@crabrix/protocol';
import type { PlacedFile } from './file.ts';
import { digest } from './hash.ts';

const GROUPS = 64;

/** Some files at one moment, hashed on first use. */
class Group {
  #digest: Bytes | undefined;

  constructor(private readonly files: PlacedFile[]) {}

  get digest(): Bytes {
    // A hash costs more to start than to run over a group's few kilobytes.
    this.#digest ??= sha256(
      this.files
        .map(({ identity }) => identity)
        .sort()
        .join('\n'),
    );
    return this.#digest;
  }
}

function groupOf(id: string): number {
  let sum = 0;
  for (let at = 0; at < id.length; at++) sum = (sum * 31 + id.charCodeAt(at)) % GROUPS;
  return sum;
}

/** The files by ID, in groups, so that a new revision costs the hash of one group and not that of every file. */
export class RevisionIndex {
  readonly #members: Map<string, PlacedFile>[] = [];
  /** Absent where the members have changed since the last revision. */
  readonly #groups: (Group | undefined)[] = [];

  get(id: string): PlacedFile | undefined {
    return this.#members[groupOf(id)]?.get(id);
  }

  set(file: PlacedFile): void {
    const group = groupOf(file.id);
    this.#members[group] = (this.#members[group] ?? new Map<string, PlacedFile>()).set(file.id, file);
    this.#groups[group] = undefined;
  }

  delete(id: string): void {
    this.#members[groupOf(id)]?.delete(id);
    this.#groups[groupOf(id)] = undefined;
  }

  /** A function that gives the present revision at any later time, since an editor seldom asks for it. */
  revision(settings: unknown[]): () => string {
    const groups: Group[] = [];
    for (const [at, members] of this.#members.entries()) {
      if (!members?.size) continue;
      this.#groups[at] ??= new Group([...members.values()]);
      groups.push(this.#groups[at]);
    }
    let revision: string | undefined;
    return () => {
      revision ??= digest(concat(sha256(JSON.stringify(settings)), ...groups.map((group) => group.digest)));
      return revision;
    };
  }
}
