import { type Bytes, CrabrixError, type Limits } from '@crabrix/protocol';
import { sameContent } from '../content/content.ts';
import { diffViews } from '../document/diff.ts';
import { forgottenRevision } from '../document/revisions.ts';
import type { Edition, ProjectView } from '../document/view.ts';
import { DEFAULT_ENTRIES } from '../paths/layout.ts';
import { normalizePath, quote, tidyPath } from '../paths/path.ts';
import { PathSet } from '../paths/path-set.ts';
import type { Edit } from '../text/edit.ts';
import { type Draft, finishDraft } from './draft.ts';
import { checkCount, checkTotals, totalsOf } from './limits.ts';
import { type DraftOptions, type Row, Staging } from './staging.ts';

/** One of `text` (null deletes), `edits`, `moveTo` and `delete`. */
export interface Change {
  path: string;
  text?: string | null;
  edits?: readonly Edit[];
  moveTo?: string;
  delete?: boolean;
}

/** A string is normalised to LF without a byte order mark. Bytes go in as they are. */
export type FileInput = string | { data: Bytes; executable?: boolean };

export interface Settings {
  name?: string;
  entryFile?: string;
  edition?: Edition;
}

export const MAX_EDITS = 1000;

/** For a new project, a library's root will do as well. */
export const CRATE_ROOTS = [...DEFAULT_ENTRIES, 'src/lib.rs', 'lib.rs'];

const HELLO = 'fn main() {\n    println!("Hello, world!");\n}\n';

const EMPTY: ProjectView = {
  revision: '',
  name: '',
  entryFile: null,
  entryId: null,
  edition: '2021',
  files: [],
  recovery: [],
  purged: [],
  knowsStart: true,
  paths: new PathSet(),
  blocked: [],
};

/** The first content of an empty document. With no files it is a sample program, unless `sample` is false. */
export function draftProject(
  project: Settings & { name: string; files?: Readonly<Record<string, FileInput>>; sample?: boolean },
  limits: Limits,
): Draft {
  const given = Object.entries(project.files ?? {});
  const files =
    given.length > 0 || project.sample === false ? given : [[project.entryFile ?? 'main.rs', HELLO] as const];
  checkTotals(totalsOf([]), { files: files.length, bytes: 0 }, limits);
  const staging = new Staging(EMPTY, { limits });
  for (const [path, input] of files) {
    if (typeof input === 'string') staging.create(normalizePath(path), input);
    else staging.create(normalizePath(path), input.data, input.executable);
  }
  const sources = staging.rows.filter(({ path }) => path.endsWith('.rs'));
  staging.entry = CRATE_ROOTS.map((path) => staging.at(path)).find(Boolean);
  if (sources.length === 1) staging.entry ??= sources[0];
  return finish(staging, project, true);
}

export function draftChanges(
  view: ProjectView,
  request: Settings & { changes: readonly Change[] },
  options: DraftOptions,
): Draft {
  const { changes } = request;
  // Enough to delete every file and create as many, even in a project that is over its limit.
  checkCount(
    'changes',
    changes.length,
    Math.max(options.limits.maxOperations, view.files.length + options.limits.maxFiles),
  );
  checkCount(
    'edits',
    changes.reduce((sum, { edits }) => sum + (edits?.length ?? 0), 0),
    MAX_EDITS,
  );
  const staging = new Staging(view, options);
  staging.require(filesWritten(changes));
  const written = new Set<Row>();
  for (const change of changes) {
    const path = normalizePath(change.path);
    const intent = intentOf(change, path);
    if (intent === 'edits') {
      written.add(applyEdits(staging, path, change.edits ?? []));
      continue;
    }
    if (options.base?.forgotten) throw forgottenRevision(options.base, view);
    if (intent === 'moveTo') {
      staging.place([[staging.find({ path }), normalizePath(change.moveTo ?? '')]]);
      continue;
    }
    const row = staging.at(path);
    if (row && written.has(row)) {
      throw new CrabrixError('INVALID_ARGUMENT', `A later change to ${quote(path)} would discard an earlier one.`, {
        action: 'Give each file one change.',
      });
    }
    if (intent === 'delete') deleteFile(staging, path, row);
    else written.add(writeFile(staging, path, row, change.text ?? ''));
  }
  return finish(staging, request);
}

/** By the paths that they have before any of the changes. */
function filesWritten(changes: readonly Change[]): { path: string }[] {
  const origins = new Map<string, string>();
  return changes.flatMap(({ path: given, text, edits, moveTo }) => {
    const path = origins.get(tidyPath(given)) ?? given;
    if (moveTo !== undefined) origins.set(tidyPath(moveTo), path);
    return typeof text === 'string' || edits ? { path } : [];
  });
}

type Intent = Exclude<keyof Change, 'path'>;

/** A change that is ambiguous never deletes or empties a file. */
function intentOf({ text, edits, moveTo, delete: remove }: Change, path: string): Intent {
  const intents: Intent[] = [];
  if (typeof text === 'string') intents.push('text');
  if (edits?.length) intents.push('edits');
  if (moveTo !== undefined) intents.push('moveTo');
  if (remove || (text === null && !edits && remove === undefined)) intents.push('delete');
  if (intents[0] && intents.length === 1) return intents[0];
  const fault = intents.length > 0 ? `has ${intents.join(' and ')} together` : 'does not say what to do';
  throw new CrabrixError('INVALID_ARGUMENT', `The change to ${quote(path)} ${fault}.`, {
    action: 'Give it one of: text to write the whole file, edits to replace parts of it, moveTo, or delete: true.',
  });
}

function applyEdits(staging: Staging, path: string, edits: readonly Edit[]): Row {
  const { view, base } = staging;
  const row = staging.at(path) ?? staging.find({ path });
  try {
    staging.edit(row, edits);
    return row;
  } catch (error) {
    if (!base || !(error instanceof CrabrixError) || error.code !== 'EDIT_NOT_APPLICABLE') throw error;
    const changed = row.seen && row.origin && !sameContent(row.seen, row.origin);
    const cause = changed ? ' Someone else has changed the file since expectedRevision.' : '';
    throw new CrabrixError(error.code, error.message + cause, {
      action: error.action,
      details: { revision: view.revision, ...error.details, ...(changed && { diff: diffViews(base, view) }) },
    });
  }
}

function writeFile(staging: Staging, path: string, row: Row | undefined, text: string): Row {
  if (row) {
    if (row.content.binary || text !== row.content.text) staging.refuseIfNewcomer(row, path);
    staging.write(row, text);
    return row;
  }
  staging.refuseIfDeleted(path);
  return staging.create(path, text);
}

function deleteFile(staging: Staging, path: string, found: Row | undefined): void {
  if (!found && staging.deletedByOthers(path)) return;
  const row = staging.find({ path });
  if (!row.seen || !sameContent(row.seen, row.content)) throw staging.conflict(row.path, 'was changed');
  staging.delete(row);
}

function finish(staging: Staging, { name, entryFile, edition }: Settings, isFirst = false): Draft {
  if (name !== undefined) staging.setName(name);
  if (edition !== undefined) staging.setEdition(edition);
  if (entryFile !== undefined) staging.setEntry(staging.find({ path: entryFile }));
  return finishDraft(staging, isFirst);
}
