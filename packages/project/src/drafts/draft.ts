import { type Content, sameContent } from '../content/content.ts';
import { sameFormat, type TextFormat } from '../content/encoding.ts';
import type { ChangeKind } from '../document/compare.ts';
import type { Edition, FileView } from '../document/view.ts';
import { byPath, findEntry } from '../paths/layout.ts';
import { foldersOf, foldPath } from '../paths/path.ts';
import { PathSet } from '../paths/path-set.ts';
import { diffLines, startDeadline } from '../text/diffing.ts';
import type { Splice } from '../text/splice.ts';
import { countLines } from '../text/text.ts';
import { checkFileSize, checkRecovery, checkTotals, type Totals, totalsOf } from './limits.ts';
import { type Outline, outline } from './outline.ts';
import type { Row, Staging } from './staging.ts';

export interface FileChange {
  path: string;
  kind: ChangeKind;
  /** The earlier path, when it was another. */
  from?: string;
  linesAdded: number;
  linesRemoved: number;
}

/** What to write to one file's record. What stays as it is, is absent. */
export interface FileStep {
  /** Absent for a new file. */
  origin?: FileView;
  content: Content;
  path?: string;
  deleted?: boolean;
  executable?: boolean;
  /** From the origin's text. Empty when only the format changes. */
  splices?: Splice[];
  format?: TextFormat;
  /** A blob in place of the origin's. */
  replacement?: Content;
  purge?: boolean;
  entry?: boolean;
}

/** What a draft rests on and what it changes, by name. It still holds after any commit that writes nothing it reads. */
export interface Footprint {
  reads: string[];
  writes: string[];
}

/** A change that has passed every check, ready for `Project.encode`. */
export interface Draft {
  readonly changed: boolean;
  /** It makes the project that a room begins with. */
  readonly isFirst: boolean;
  readonly files: FileChange[];
  /** The paths whose line ends or byte order mark were normalised. */
  readonly normalized: string[];
  readonly after: Outline;
  readonly settings: { name?: string; edition?: Edition };
  readonly steps: FileStep[];
  readonly footprint: Footprint;
}

/** Checks the limits on the outcome as a whole, and works out the least that has to be written. */
export function finishDraft(staging: Staging, isFirst = false): Draft {
  const { view, name, edition } = staging;
  checkLimits(staging);
  settleClaims(staging);

  const live = (row: Row | undefined): Row | undefined => (row?.state === 'live' ? row : undefined);
  const asked = live(staging.entry);
  const current = staging.holder(view.entryFile ?? '');
  const kept = current?.id === view.entryId ? current : live(staging.byId(view.entryId ?? ''));
  const chosen = findEntry(asked ?? kept, (path) => staging.holder(path));
  // A new default entry is written down too, or restoring the earlier one would silently displace it.
  const entry = asked ?? (chosen?.placed ? chosen : undefined);
  const newEntry = entry?.id === view.entryId ? undefined : entry;

  const { rows } = staging;
  const touched = rows.filter(isChanged);
  const settings = { ...(name !== view.name && { name }), ...(edition !== view.edition && { edition }) };
  const changesSettings = Object.keys(settings).length > 0;
  const changed = touched.length > 0 || changesSettings || (chosen !== undefined && chosen.path !== view.entryFile);
  const steps = changed ? rows.flatMap((row) => toStep(row, row === newEntry)) : [];
  let files: FileChange[] | undefined;
  let after: Outline | undefined;
  return {
    changed,
    isFirst,
    get files() {
      const deadline = startDeadline();
      files ??= touched.map((row) => describe(row, deadline)).sort(byPath);
      return files;
    },
    normalized: [...staging.normalized].map(({ path }) => path),
    get after() {
      after ??= outline(staging, entry?.id ?? view.entryId);
      return after;
    },
    settings,
    steps,
    get footprint() {
      return footprintOf(steps, staging.listed, changesSettings);
    },
  };
}

function checkLimits({ view, rows, limits }: Staging): void {
  const before = totalsOf(view.files);
  const after = { live: { ...before }, deleted: totalsOf(view.recovery), purged: totalsOf([]) };
  const count = (totals: Totals, sign: number, { bytes }: Content): void => {
    totals.files += sign;
    totals.bytes += sign * bytes;
  };
  for (const { origin, state, path, content } of rows) {
    if (origin) count(origin.deleted ? after.deleted : after.live, -1, origin);
    count(after[state], 1, content);
    if (state === 'live') checkFileSize(path, origin?.bytes ?? 0, content.bytes, limits);
  }
  checkTotals(before, after.live, limits);
  checkRecovery(view.recovery, after.deleted, limits);
}

/** A file that lost its path takes it back once it is free. If this draft gave the path away, it must stay put. */
function settleClaims(staging: Staging): void {
  if (staging.view.blocked.length === 0) return;
  const placed = staging.rows.filter((row) => row.placed && row.state === 'live');
  const given = new PathSet(placed.map(({ path }) => path));
  for (const file of staging.view.files) {
    const row = file.claim && given.clash(file.claim) ? staging.rowOf(file) : undefined;
    if (row?.state === 'live') row.placed = true;
  }
}

function moved({ origin, path, placed }: Row): boolean {
  return placed && (path !== origin?.path || origin.conflict);
}

function edited({ origin, content }: Row): boolean {
  return !origin || !sameContent(origin, content);
}

function isChanged(row: Row): boolean {
  const { origin, state, executable } = row;
  const flipped = (origin?.deleted === false) !== (state === 'live');
  return state === 'purged' || flipped || edited(row) || moved(row) || executable !== origin?.executable;
}

function describe(row: Row, deadline: number): FileChange {
  const { origin, state, path, content } = row;
  const [before, after] = [origin?.deleted === false, state === 'live'];
  let kind: ChangeKind;
  if (state === 'purged') kind = 'purged';
  else if (!after) kind = 'deleted';
  else if (!before) kind = origin ? 'restored' : 'created';
  else kind = moved(row) ? 'moved' : 'modified';

  const change = { path, kind, ...(origin && origin.path !== path && { from: origin.path }) };
  if (!origin || !before || !after) {
    return { ...change, linesAdded: after ? content.lines : 0, linesRemoved: origin && before ? origin.lines : 0 };
  }
  let [linesAdded, linesRemoved] = [0, 0];
  const hunks = row.splices.length > 0 ? diffLines(origin.text, content.text, row.outOfTime ? 0 : deadline) : [];
  for (const { from, to, text } of hunks) {
    linesAdded += countLines(text);
    linesRemoved += countLines(origin.text.slice(from, to));
  }
  return { ...change, linesAdded, linesRemoved };
}

function contentStep(origin: FileView, { content, splices }: Row): Partial<FileStep> {
  const { format, blob } = content;
  if (!format || !origin.format) return { replacement: content };
  const isNewModel = blob && blob.descriptor.digest !== origin.blob?.descriptor.digest;
  return {
    splices: content.text === origin.text ? [] : splices,
    ...(!sameFormat(format, origin.format) && { format }),
    ...(isNewModel && { replacement: blob }),
  };
}

function toStep(row: Row, entry: boolean): FileStep[] {
  const { origin, state, path, content, executable } = row;
  const deleted = state === 'deleted';
  if (!origin) return [{ content, path, executable, deleted, entry }];
  if (state === 'purged') return [{ origin, content, purge: true }];
  const flipped = deleted !== origin.deleted;
  const step = {
    ...(entry && { entry }),
    // What the record holds may differ from what was shown, so a file that changes lists takes its path along.
    ...((flipped || moved(row)) && { path }),
    ...((flipped || (deleted && moved(row))) && { deleted }),
    ...(executable !== origin.executable && { executable }),
    ...(edited(row) && contentStep(origin, row)),
  };
  return Object.keys(step).length > 0 ? [{ origin, content, ...step }] : [];
}

/** Two files can go into one folder at once, but not onto one path, nor onto a folder that the other needs. */
function footprintOf(steps: FileStep[], listed: Set<string>, changesSettings: boolean): Footprint {
  const owned = changesSettings || steps.some(({ entry }) => entry) ? ['settings'] : [];
  const reads = new Set([...listed].map((folder) => `folder ${foldPath(folder)}`));
  const writes = new Set<string>();
  for (const { origin, path, deleted } of steps) {
    if (origin) owned.push(`file ${origin.id}`);
    if (path === undefined || deleted) continue;
    const key = foldPath(path);
    owned.push(`path ${key}`);
    reads.add(`folder ${key}`);
    for (const folder of foldersOf(key)) {
      reads.add(`path ${folder}`);
      writes.add(`folder ${folder}`);
    }
  }
  return { reads: [...owned, ...reads], writes: [...owned, ...writes] };
}
