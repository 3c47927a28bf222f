import { decoded, draftOperations, fileById, type ProjectView } from '@crabrix/project';
import { merge } from '../reconcile/merge.ts';
import type { Outgoing, Readings } from '../reconcile/outgoing.ts';
import { type Base, sameBytes } from '../reconcile/state.ts';
import { type FolderNotice, named, reasonOf, remarkNotice, replacedNotice, type Skips } from './notices.ts';
import type { Memory, Remote } from './ports.ts';

/** Changes that may take away others' work: saves that can be read in two ways, and those that nothing merges. */
export class Doubts {
  /** By path, the latest last. */
  private readonly readings = new Map<string, Readings & { removes?: boolean }>();
  /** The saves that have been told of, by the base that they start from, since sending may take several attempts. */
  private readonly told = new WeakMap<object, string>();
  private readonly replaced = new WeakSet<Base>();

  constructor(
    private readonly parts: { remote: Remote; memory: Memory; tell(notice: FolderNotice): void },
    private readonly skips: Skips,
  ) {}

  /** Call it before the changes are sent: a commit can land and never be acknowledged. */
  announce(changes: readonly Outgoing[]): void {
    const { memory, tell } = this.parts;
    this.keepReplaced(changes);
    for (const { path, from = path, remarks } of changes) {
      const [remark, base] = [remarks.find((remark) => 'readings' in remark), memory.bases.get(from)];
      if (!remark || !base) continue;
      const { taken } = remark.readings;
      if (this.told.get(base) === taken && this.readings.get(path)?.taken === taken) continue;
      this.told.set(base, taken);
      const [last, removes] = [this.readings.get(path), remark.kind !== 'stale'];
      // An editor may save again before its person has answered, and one answer then brings back what both removed.
      const follows = removes && last?.removes && last.taken === decoded(base.data)?.text;
      const other = follows ? merge(last.taken, last.other, remark.readings.other).text : remark.readings.other;
      this.readings.delete(path);
      this.readings.set(path, { ...remark.readings, other, removes });
      // The other reading is gone once this process is, and what the save removes must not be.
      if (removes) this.keep(from, base);
      tell(remarkNotice(path, remark));
    }
  }

  /** Changes the room to the other reading of a path's save, or of the latest. Undefined if there is none. */
  async reread(path = [...this.readings.keys()].at(-1)): Promise<{ path: string; id: string } | undefined> {
    const { remote } = this.parts;
    const readings = this.readings.get(path ?? '');
    if (!path || !readings || fileById(remote.view(), readings.id)?.deleted !== false) return undefined;
    const { id, taken, other } = readings;
    const draft = (view: ProjectView) => {
      const { text } = merge(taken, other, fileById(view, id)?.text ?? '');
      return draftOperations(view, [{ kind: 'write', file: { id }, text }], { limits: remote.limits });
    };
    await remote.commit({ merge: true, draft });
    this.readings.set(path, { id, taken: other, other: taken });
    return { path, id };
  }

  /** Git, a deletion and a binary file's save replace all of a file, whether or not its person has seen it. */
  private keepReplaced(changes: readonly Outgoing[]): void {
    const { memory, tell } = this.parts;
    const byGit: string[] = [];
    for (const change of changes) {
      const from = change.from ?? change.path;
      const [base, next] = [memory.bases.get(from), change.bases.at(-1)?.[1]];
      if (!base?.othersWrote || change.operations.length === 0 || this.replaced.has(base)) continue;
      if (next && (sameBytes(base.data, next.data) || (!change.byGit && decoded(base.data) && decoded(next.data))))
        continue;
      this.replaced.add(base);
      if (this.keep(from, base) && change.byGit) byGit.push(from);
    }
    if (byGit.length > 0)
      tell(replacedNotice(`Git changed ${named(byGit)}, in which others had written`, byGit, memory.originals));
  }

  /** Keeps a version among the originals, and says whether it could. */
  keep(path: string, { data }: Base): boolean {
    try {
      this.parts.memory.keepOriginal(path, data);
      return true;
    } catch (error) {
      this.skips.add(path, 'backed up', reasonOf(error));
      return false;
    }
  }
}
