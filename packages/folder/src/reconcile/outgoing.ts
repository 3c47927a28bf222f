import {
  type ByteOperation,
  decoded,
  type FileView,
  fileAt,
  fileById,
  foldersOf,
  foldPath,
  formattedLike,
  type Operation,
  PLAIN,
  sameFormat,
  TextContent,
} from '@crabrix/project';
import { type Bytes, sha256, toHex } from '@crabrix/protocol';
import { record } from './history.ts';
import { following } from './incoming.ts';
import { merge, mergeUnrelated } from './merge.ts';
import { areRelated, findMoves } from './moves.ts';
import { type Doubt, doubtAbout, spareTyping } from './reading.ts';
import {
  type Base,
  type BaseChanges,
  type DiskFile,
  fileOf,
  hasBytes,
  isInStep,
  type Sides,
  sameBytes,
  sameText,
  sameVersion,
} from './state.ts';

/** A save that can be read in two ways, with the file's text under each. */
export interface Readings {
  id: string;
  taken: string;
  other: string;
}

/** What the people have to be told about a change. */
export type Remark =
  | { kind: Doubt['kind']; readings: Readings }
  /** `copy` holds the room's version of a binary file. */
  | { kind: 'conflict'; copy?: string }
  /** One side deleted what the other changed, so the file stays. */
  | { kind: 'kept' };

/** One change on disk, and how the room comes to have it. A created file's base gets its ID afterwards. */
export interface Outgoing {
  path: string;
  from?: string;
  kind: 'created' | 'changed' | 'moved' | 'deleted';
  operations: (Operation | ByteOperation)[];
  bases: BaseChanges;
  remarks: Remark[];
  byGit?: boolean;
  /** A deletion that the room does not take in, since its file has left that path or changed. */
  isRoomsDoing?: boolean;
}

/** What the room has to take in of the disk's changes. */
export function planOutgoing(sides: Sides): Outgoing[] {
  const { bases, disk } = sides;
  const gone = new Map<string, Base>();
  const saved = new Map<string, DiskFile>();
  for (const [path, seen] of disk) {
    const base = bases.get(path);
    if (seen.state === 'absent' && base) gone.set(path, base);
    if (seen.state === 'file' && !sameVersion(seen, base)) saved.set(path, seen);
  }
  const contents = (files: [string, { data: Bytes }][]): [string, Bytes][] =>
    files.map(([path, { data }]) => [path, data]);
  const born = [...saved].filter(([path]) => !bases.has(path));
  const planner = new Planner(sides);
  const moves = [...findMoves(contents([...gone]), contents(born))].filter(([from, to]) =>
    planner.reserveMove(from, to),
  );
  const [sources, targets] = [new Set(moves.map(([from]) => from)), new Set(moves.map(([, to]) => to))];
  return [
    ...[...gone].filter(([path]) => !sources.has(path)).map(([path, base]) => planner.deletion(path, base)),
    ...withParking(moves.map(([from, to]) => planner.save(to, saved.get(to) as DiskFile, from))),
    ...[...saved].filter(([path]) => !targets.has(path)).map(([path, file]) => planner.save(path, file)),
  ];
}

/** A room has one spelling of a folder. So when only its case changes, all of its files step aside before the first moves. */
function withParking(moves: Outgoing[]): Outgoing[] {
  const parking = moves.flatMap(({ from = '', path, operations: [move] }) => {
    const folders = foldersOf(path);
    const isRespelt = (old: string, depth: number): boolean =>
      old !== folders[depth] && foldPath(old) === foldPath(folders[depth] ?? '');
    return move?.kind === 'move' && foldersOf(from).some(isRespelt)
      ? { ...move, path: `parked-${toHex(sha256(from))}` }
      : [];
  });
  if (moves[0]) moves[0].operations = [...parking, ...moves[0].operations];
  return moves;
}

class Planner {
  /** The texts that earlier changes of this plan leave, by ID. Two paths share a file while the room's move waits. */
  private readonly texts = new Map<string, string>();
  private readonly deleted = new Set<string>();
  private readonly moving = new Set<string>();

  constructor(private readonly sides: Sides) {}

  reserveMove(from: string, to: string): boolean {
    const { room, bases } = this.sides;
    const file = fileOf(room, from, bases.get(from));
    if (!file || this.moving.has(file.id) || (fileAt(room, to) ?? file) !== file) return false;
    return !!this.moving.add(file.id);
  }

  deletion(path: string, base: Base): Outgoing {
    const change: Outgoing = { path, kind: 'deleted', operations: [], bases: [[path, undefined]], remarks: [] };
    const file = fileOf(this.sides.room, path, base);
    if (!file || this.moving.has(file.id)) return { ...change, isRoomsDoing: true };
    if (file.path !== path || !isInStep(file, base))
      return { ...change, isRoomsDoing: true, remarks: [{ kind: 'kept' }] };
    this.deleted.add(file.id);
    return { ...change, operations: [{ kind: 'delete', file: { id: file.id } }] };
  }

  save(path: string, saved: DiskFile, from = path): Outgoing {
    const { room } = this.sides;
    let base = this.baseOf(from, path);
    const { data, executable, byGit } = saved;
    const next: Base = {
      id: '',
      data,
      executable,
      history: [],
      fromRoom: false,
      othersWrote: !byGit && base?.othersWrote,
      admitted: from === path && !!base?.admitted,
    };
    const change: Outgoing = {
      path,
      kind: base ? 'changed' : 'created',
      operations: [],
      bases: [[path, next]],
      remarks: [],
      byGit,
    };
    let file = fileOf(room, from, base);
    // Wholly new text, at a path that the room's file has left, is a new file.
    if (from === path && base && file && file.path !== path && !areRelated(base.data, data))
      [base, file] = [undefined, fileAt(room, path)];
    // The file at this path may be on its way elsewhere.
    if (file && (this.deleted.has(file.id) || (from === path && file.id !== base?.id && this.moving.has(file.id))))
      file = undefined;
    if (from !== path && file) {
      Object.assign(change, { kind: 'moved', from });
      change.bases.unshift([from, undefined]);
      change.operations.push({ kind: 'move', file: { id: file.id }, path });
    }
    if (!file && base) {
      change.remarks.push({ kind: 'kept' });
      const recovered = fileById(room, base.id);
      if (recovered?.deleted && recovered.loaded && !this.texts.has(base.id)) {
        file = recovered;
        change.operations.push({ kind: 'restore', id: file.id, path });
      }
    }
    if (!file) return { ...change, operations: [{ kind: 'create', path, data, executable }] };

    next.id = file.id;
    if (executable !== file.executable && executable !== (base?.executable ?? false)) {
      change.operations.push({ kind: 'setExecutable', file: { id: file.id }, executable });
    }
    if (base && sameBytes(base.data, data)) next.history = base.history;
    // On joining with a checkout of one's own, nearly every file is the room's, and one copy in memory will do.
    else if (!base && file.blob && !this.texts.has(file.id) && hasBytes(file, data)) next.data = file.data();
    else if (!this.mergeText(change, file, base, next)) this.replace(change, file, base, data);
    return change;
  }

  /** A file that comes back to a path which it left in the room may come from an editor that still had it open there. */
  private baseOf(from: string, path: string): Base | undefined {
    const { bases, departed, now } = this.sides;
    const [base, former] = [bases.get(from), departed.get(path)];
    if (!base || former?.id !== base.id) return base;
    return following(former, base, now);
  }

  /** False when a side is binary. */
  private mergeText(change: Outgoing, file: FileView, base: Base | undefined, next: Base): boolean {
    const [saved, old] = [decoded(next.data), base && decoded(base.data)];
    if (!saved || file.binary) return false;
    const { id } = file;
    const current = this.texts.get(id) ?? file.text;
    let merged = old ? undefined : mergeUnrelated(saved.text, current);
    if (!merged) {
      const [before, { now }] = [old?.text ?? '', this.sides];
      // What Git does is taken as it is.
      const history = (!change.byGit && base?.history) || [];
      const { text, typedAt } = spareTyping(saved.text, before, history, now);
      const doubt = doubtAbout(text, before, history);
      const isStale = doubt?.kind === 'stale';
      merged = merge(isStale ? doubt.earlier : before, text, current);
      // Told from the base and not from the room, which already has the save if its acknowledgement was lost.
      const withTheirs = doubt ? merge(doubt.earlier, text, before).text : text;
      if (doubt && withTheirs !== text) {
        const [taken, other] = isStale ? [withTheirs, text] : [text, withTheirs];
        change.remarks.push({ kind: doubt.kind, readings: { id, taken, other } });
      }
      next.history = record(base?.history ?? [], before, saved.text, isStale ? 'stale' : 'folder', now);
      next.typedAt = typedAt;
    }
    if (merged.conflicts > 0) change.remarks.push({ kind: 'conflict' });
    this.texts.set(id, merged.text);
    const isReformatted = old && (old.eol !== saved.eol || old.bom !== saved.bom || old.mixed || saved.mixed);
    if (isReformatted && old.eol === file.format?.eol) {
      const data = formattedLike(new TextContent(merged.text), next.data) as Bytes;
      change.operations.push({ kind: 'write', file: { id }, data });
    } else if (merged.text !== current) {
      const isAsSaved = merged.text === saved.text && sameFormat(saved, PLAIN);
      const text = isAsSaved ? new TextContent(saved.text, {}, next.data.length) : merged.text;
      change.operations.push({ kind: 'write', file: { id }, text });
    }
    return true;
  }

  private replace(change: Outgoing, file: FileView, base: Base | undefined, data: Bytes): void {
    if (sameText(file, data)) return;
    if (!base || !sameText(file, base.data)) {
      const copy = change.path.replace(/(\.[^./]*)?$/, `.room-${file.hash.replace(/\W/g, '').slice(0, 6)}$1`);
      if (!fileAt(this.sides.room, copy)) change.operations.push({ kind: 'copy', file: { id: file.id }, path: copy });
      change.remarks.push({ kind: 'conflict', copy });
    }
    change.operations.push({ kind: 'write', file: { id: file.id }, data });
  }
}
