import { isValidPath, layOut, type Place } from '../paths/layout.ts';
import { compare, foldPath } from '../paths/path.ts';
import { PathSet } from '../paths/path-set.ts';
import { PlacedFile } from './file.ts';
import type { FileRecord } from './record.ts';
import { RevisionIndex } from './revision-index.ts';
import { indexOfPath } from './view.ts';

/** Each change costs a shift of the lists, so past this many it is cheaper to sort them afresh. */
const MAX_PATCHES = 512;

/**
 * Every record in its place, kept up to date at a cost that follows what changed. The lists and the set of paths are
 * replaced, never changed, so views can keep them.
 */
export class Tree {
  files: PlacedFile[] = [];
  recovery: PlacedFile[] = [];
  paths = new PathSet();
  readonly byId = new RevisionIndex();
  /** Whether every record has the path that it asks for. Otherwise one move can displace any other. */
  #isPlain = true;

  /** Takes the records that have changed, and `undefined` for one that is gone. */
  update(changes: Map<string, FileRecord | undefined>): void {
    if (changes.size === 0 || (changes.size <= MAX_PATCHES && this.#patch(changes))) return;
    const records = new Map([...this.files, ...this.recovery].map(({ id, record }) => [id, record]));
    for (const [id, record] of changes) record ? records.set(id, record) : records.delete(id);
    const layout = layOut([...records.values()]);
    const show = (place: Place): PlacedFile => {
      const [old, record] = [this.byId.get(place.id), records.get(place.id) as FileRecord];
      const isSame = old?.record === record && old.path === place.path && old.conflict === place.conflict;
      return isSame ? old : new PlacedFile(record, place);
    };
    this.files = layout.files.map(show);
    this.recovery = layout.recovery.map(show);
    this.paths = layout.paths;
    const all = [...this.files, ...this.recovery];
    for (const id of changes.keys()) this.byId.delete(id);
    for (const file of all) this.byId.set(file);
    this.#isPlain = all.every(({ path, record }) => path === record.path);
  }

  /** False, with nothing changed, when the changes need the whole layout. */
  #patch(changes: Map<string, FileRecord | undefined>): boolean {
    const [leaving, coming]: [PlacedFile[], PlacedFile[]] = [[], []];
    const moves: { old: PlacedFile | undefined; record: FileRecord | undefined }[] = [];
    for (const [id, record] of changes) {
      const old = this.byId.get(id);
      if (old) leaving.push(old);
      if (old && record && old.record.path === record.path && old.record.deleted === record.deleted) {
        coming.push(new PlacedFile(record, old));
      } else moves.push({ old, record });
    }
    if (moves.length > 0 && !this.#isPlain) return false;
    const paths = moves.length > 0 ? this.paths.copy() : this.paths;
    const affected: string[] = [];
    for (const { old } of moves) {
      if (!old || old.deleted) continue;
      paths.delete(old.path);
      affected.push(old.path);
    }
    for (const { record } of moves) {
      if (!record) continue;
      const { id, path, deleted } = record;
      if (!isValidPath(path) || (!deleted && paths.clash(path))) return false;
      if (!deleted) paths.add(path);
      affected.push(path);
      coming.push(new PlacedFile(record, { id, path, deleted, conflict: false, orphan: false }));
    }

    const changed = [...leaving, ...coming];
    if (changed.some(({ deleted }) => !deleted)) this.files = this.files.slice();
    if (changed.some(({ deleted }) => deleted)) this.recovery = this.recovery.slice();
    this.paths = paths;
    for (const file of leaving) {
      this.#listOf(file).splice(this.#indexOf(file), 1);
      this.byId.delete(file.id);
    }
    for (const file of coming) {
      this.#listOf(file).splice(this.#indexOf(file), 0, file);
      this.byId.set(file);
    }
    if (affected.length > 0) this.#markTakenRows(affected);
    return true;
  }

  /** A row of the recovery list says whether its path is taken. */
  #markTakenRows(affected: string[]): void {
    const keys = affected.map((path) => `${foldPath(path)}/`);
    // With many, trying each against each would cost more than looking every row up.
    const isNear = (key: string): boolean =>
      keys.length > 8 || keys.some((other) => key.startsWith(other) || other.startsWith(key));
    this.recovery = this.recovery.map((row) => {
      if (!isNear(`${foldPath(row.path)}/`) || row.conflict === !!this.paths.clash(row.path)) return row;
      const marked = new PlacedFile(row.record, { ...row, conflict: !row.conflict });
      this.byId.set(marked);
      return marked;
    });
  }

  #listOf({ deleted }: PlacedFile): PlacedFile[] {
    return deleted ? this.recovery : this.files;
  }

  /** Rows of the recovery list may share a path, and are then in the order of their IDs. */
  #indexOf(file: PlacedFile): number {
    const list = this.#listOf(file);
    let at = indexOfPath(list, file.path);
    while (list[at]?.path === file.path && compare(list[at]?.id as string, file.id) < 0) at++;
    return at;
  }
}
