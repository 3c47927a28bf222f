import { decoded, type FileView, fileAt, fileById, formattedLike } from '@crabrix/project';
import { isWithin } from '@crabrix/project/cargo';
import { record } from './history.ts';
import { type Base, type BaseChanges, isInStep, type Sides, sameText, sameVersion } from './state.ts';

/** One change in the room that the disk lacks. */
export interface Incoming {
  path: string;
  /** What the disk holds there, and what it is to hold: undefined for no file. Writing adds the history of `before`. */
  before: Base | undefined;
  after: Base | undefined;
  /** For a file that has moved in the room: where it still is on disk, and what it holds there. */
  source?: { path: string; base: Base };
}

/** A file and a folder of the same name cannot be there together, so such a move is a deletion and then a write. */
export const isNested = (from: string, to: string): boolean => isWithin(from, to) || isWithin(to, from);

export interface IncomingPlan {
  changes: Incoming[];
  /** Files that are in step under a new ID. */
  bases: BaseChanges;
  /** The room has changed these, and may not reach them. */
  refused: { path: string; reason: string }[];
  /** These have moved in the room, and stay where they are until they can arrive where they went. */
  waiting: string[];
}

/** The base of a file that arrives on disk, in the format of the one that it replaces. It has no history. */
export function arrival(file: FileView, old: Base | undefined): Base {
  const before = old && !file.binary ? decoded(old.data) : undefined;
  const keepsFormat = old && before && (before.text.includes('\n') || before.bom);
  const unchanged = old && sameText(file, old.data) ? old.data : undefined;
  return {
    id: file.id,
    data: unchanged ?? ((keepsFormat && formattedLike(file, old.data)) || file.data()),
    executable: file.executable,
    history: [],
    fromRoom: !old || !unchanged || old.fromRoom,
    othersWrote: !unchanged || old?.othersWrote,
    admitted: !!old?.admitted,
  };
}

/** A base with the history of the one that an editor may still have open, and the room's step from there. */
export function following(old: Base | undefined, base: Base, now: number): Base {
  const [before, after] = old ? [decoded(old.data), decoded(base.data)] : [];
  if (!old || !before || !after) return base;
  return { ...base, history: record(old.history, before.text, after.text, 'room', old.typedAt ?? now) };
}

/** What the disk has to take in of the room's changes. A file with a change of its own that is unsent is left alone. */
export function planIncoming({ bases, departed, disk, room, now }: Sides): IncomingPlan {
  const plan: IncomingPlan = { changes: [], bases: [], refused: [], waiting: [] };
  const arrivals = new Map<string, Incoming>();
  const departures: { path: string; base: Base }[] = [];
  for (const [path, seen] of disk) {
    const [base, file] = [bases.get(path), fileAt(room, path)];
    if (seen.state === 'unsettled' || (!base && !file) || file?.loaded === false) continue;
    if (base && file && isInStep(file, base)) {
      if (base.id !== file.id) plan.bases.push([path, { ...base, id: file.id }]);
    } else if (seen.state === 'unshared') plan.refused.push({ path, reason: seen.reason });
    else if (seen.state === 'absent' && seen.barred && file) plan.refused.push({ path, reason: seen.barred });
    else if (!sameVersion(seen.state === 'file' ? seen : undefined, base)) continue;
    else if (file) arrivals.set(path, { path, before: base, after: arrival(file, base) });
    else if (base) departures.push({ path, base });
  }
  for (const source of departures) {
    const file = fileById(room, source.base.id);
    const moved = file?.deleted === false ? file : undefined;
    const target = moved && arrivals.get(moved.path);
    if (moved && target && !target.source) {
      target.source = source;
      if (!target.before)
        target.after = { ...following(source.base, arrival(moved, source.base), now), admitted: false };
    } else if (!moved || (target ?? bases.get(moved.path)?.id === moved.id)) {
      plan.changes.push({ path: source.path, before: source.base, after: undefined });
    } else plan.waiting.push(source.path);
  }
  for (const change of arrivals.values()) {
    const former = change.before ? undefined : departed.get(change.path);
    change.after &&= following(former, change.after, now);
    plan.changes.push(change);
  }
  return plan;
}
