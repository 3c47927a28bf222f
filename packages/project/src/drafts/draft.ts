import type { Limits } from '@crabrix/protocol';
import type { Blocker, Edition, FileView, ProjectView } from '../document/view.ts';
import { byPath, findEntry, layOut } from '../paths/layout.ts';
import { PathSet } from '../paths/path.ts';
import { diffLines, diffText, MAX_SPLICES, type Splice, startDeadline } from '../text/splice.ts';
import { countLines } from '../text/text.ts';
import { blockers, checkGrowth, checkRecovery } from './limits.ts';
import type { Row, Staging } from './staging.ts';

export interface FileChange {
  path: string;
  kind: 'created' | 'modified' | 'moved' | 'deleted' | 'restored' | 'purged';
  /** The earlier path, when it was another. */
  from?: string;
  linesAdded: number;
  linesRemoved: number;
}

/** What to write to one file's record. */
export interface FileStep {
  /** Absent for a new file, which has `text` instead. */
  id?: string;
  text?: string;
  path?: string;
  deleted?: boolean;
  /** Each list counts from the text that the one before it left. */
  edits?: Splice[][];
  purge?: boolean;
  entry?: boolean;
}

export interface Outline {
  name: string;
  entryFile: string | null;
  edition: Edition;
  files: { path: string; bytes: number }[];
  recovery: { path: string; bytes: number }[];
  blocked: Blocker[];
}

/** A change that has passed every check, ready for `Project.write`. */
export interface Draft {
  readonly changed: boolean;
  readonly files: FileChange[];
  /** The paths whose line ends or byte order mark were normalised. */
  readonly normalized: string[];
  readonly after: Outline;
  readonly settings: { name?: string; edition?: Edition };
  readonly steps: FileStep[];
}

/** Checks the limits on the outcome as a whole, and works out the least that has to be written. */
export function finishDraft(staging: Staging): Draft {
  const { view, limits, rows, name, edition } = staging;
  const live = staging.live;
  checkGrowth(view.files, live, limits);
  checkRecovery(view.recovery, staging.recovery, limits);
  settleClaims(rows);

  // A default entry is written down too, or restoring the earlier one would silently displace it.
  const chosen = live.find((row) => row === staging.entry) ?? findEntry(live, view.entryId);
  const entry = chosen?.id === view.entryId ? undefined : chosen;
  const deadline = startDeadline();
  const files = rows.flatMap((row) => describe(row, deadline)).sort(byPath);
  const settings = { ...(name !== view.name && { name }), ...(edition !== view.edition && { edition }) };
  const entryMoved = chosen !== undefined && chosen.path !== view.entryFile;
  const changed = files.length > 0 || entryMoved || Object.keys(settings).length > 0;
  let after: Outline | undefined;
  return {
    changed,
    files,
    normalized: [...staging.normalized].map(({ path }) => path),
    get after() {
      after ??= { name, edition, ...outline(rows, chosen?.id ?? view.entryId, limits) };
      return after;
    },
    settings,
    steps: changed ? rows.flatMap((row) => toStep(row, row === entry)) : [],
  };
}

/** A file that lost its path takes it back once it is free. If this draft gave the path away, it must stay put. */
function settleClaims(rows: Row[]): void {
  const waiting = rows.filter((row) => row.state === 'live' && row.origin?.conflict && !row.placed);
  if (waiting.length === 0) return;
  const given = new PathSet(rows.filter((row) => row.placed && row.state === 'live').map(({ path }) => path));
  for (const row of waiting) if (row.origin?.claim && given.clash(row.origin.claim)) row.placed = true;
}

function wasLive(origin: FileView | undefined): boolean {
  return origin !== undefined && !('orphan' in origin);
}

function moved({ origin, path, placed }: Row): boolean {
  return placed && (path !== origin?.path || origin.conflict);
}

function describe(row: Row, deadline: number): FileChange[] {
  const { origin, state, path } = row;
  const [before, after] = [wasLive(origin), state === 'live'];
  const edited = row.edits.length > 0 && row.text !== origin?.text;
  let kind: FileChange['kind'];
  if (state === 'purged') kind = 'purged';
  else if (!after) kind = 'deleted';
  else if (!before) kind = origin ? 'restored' : 'created';
  else kind = moved(row) ? 'moved' : 'modified';
  if (origin && state !== 'purged' && before === after && !edited && !moved(row)) return [];

  const old = before ? (origin?.text ?? '') : '';
  const change = { path, kind, ...(origin && origin.path !== path && { from: origin.path }) };
  let [linesAdded, linesRemoved] = [0, 0];
  for (const { from, to, text } of diffLines(old, after ? row.text : '', row.outOfTime ? 0 : deadline)) {
    linesAdded += countLines(text);
    linesRemoved += countLines(old.slice(from, to));
  }
  return [{ ...change, linesAdded, linesRemoved }];
}

function toStep(row: Row, entry: boolean): FileStep[] {
  const { origin, state, path, text } = row;
  const deleted = state === 'deleted';
  if (!origin) return [{ text, path, entry, ...(deleted && { deleted }) }];
  if (state === 'purged') return [{ id: origin.id, purge: true }];
  const flipped = deleted === wasLive(origin);
  const step: FileStep = {
    ...(entry && { entry }),
    // What the record holds may differ from what was shown, so a file that changes lists takes its path along.
    ...((flipped || moved(row)) && { path }),
    ...((flipped || (deleted && moved(row))) && { deleted }),
    ...(row.edits.length > 0 && text !== origin.text && { edits: coarsen(row, origin.text) }),
  };
  return Object.keys(step).length > 0 ? [{ id: origin.id, ...step }] : [];
}

function coarsen({ edits, text }: Row, before: string): Splice[][] {
  return edits.flat().length > MAX_SPLICES ? [diffText(before, text, startDeadline())] : edits;
}

function outline(rows: Row[], entryId: ProjectView['entryId'], limits: Limits): Omit<Outline, 'name' | 'edition'> {
  const kept = new Map(rows.filter(({ state }) => state !== 'purged').map((row) => [row.id, row]));
  const claim = ({ origin, path, placed, state }: Row): string =>
    placed || state !== 'live' ? path : (origin?.claim ?? path);
  const layout = layOut(
    [...kept.values()].map((row) => ({ id: row.id, path: claim(row), deleted: row.state !== 'live' })),
  );
  const sized = ({ id, path }: { id: string; path: string }) => ({ path, bytes: kept.get(id)?.bytes ?? 0 });
  const files = layout.files.map((place) => {
    const { origin, placed } = kept.get(place.id) as Row;
    const badPath = !placed && origin?.conflict === true && origin.claim === undefined;
    return { ...place, ...sized(place), conflict: place.conflict || badPath };
  });
  const entryFile = findEntry(files, entryId)?.path ?? null;
  return {
    entryFile,
    files: files.map(sized),
    recovery: layout.recovery.map(sized),
    blocked: blockers(files, entryFile !== null, limits),
  };
}
