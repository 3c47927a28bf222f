import { type Bytes, CrabrixError, type Limits } from '@crabrix/protocol';
import { binaryError, type Content, FileBlob, requireLoaded, sameContent } from '../content/content.ts';
import { TextContent } from '../content/text-content.ts';
import { forgottenRevision, revisionConflict } from '../document/revisions.ts';
import {
  counterpart,
  EDITIONS,
  type Edition,
  type FileRef,
  type FileView,
  fileAt,
  fileById,
  fileNotFound,
  filesIn,
  type ProjectView,
} from '../document/view.ts';
import { normalizePath, quote, tidyPath } from '../paths/path.ts';
import type { PathSet } from '../paths/path-set.ts';
import { diffText, startDeadline } from '../text/diffing.ts';
import { type Edit, findMatches } from '../text/edit.ts';
import { mergeText } from '../text/merge.ts';
import { applySplices, composeSplices, type Splice, shift } from '../text/splice.ts';
import { checkName, normalizeText, utf8Length } from '../text/text.ts';
import { checkFileSize, checkReplacements } from './limits.ts';

export interface DraftOptions {
  limits: Limits;
  /** For a merge: the project as the caller last saw it. */
  base?: ProjectView;
}

/** A file while a draft works on it. */
export interface Row {
  /** For a new file, a stand-in that nobody can name. */
  readonly id: string;
  readonly origin?: FileView;
  state: 'live' | 'deleted' | 'purged';
  path: string;
  /** Whether this draft gave the file its path. */
  placed: boolean;
  content: Content;
  executable: boolean;
  /** From the origin's text to the content's. */
  splices: Splice[];
  /** What the caller takes the file to hold, if the caller knows of the file. */
  seen: Content | undefined;
  /** A diff of this file has run out of time, so another is not worth starting. */
  outOfTime?: boolean;
}

/** Changes on top of a view, tried in order. It holds only the files that they name. */
export class Staging {
  readonly view: ProjectView;
  readonly base: ProjectView | undefined;
  readonly limits: Limits;
  readonly normalized = new Set<Row>();
  /** Folders whose files were listed, so that a file which arrives there meanwhile matters. */
  readonly listed = new Set<string>();
  name: string;
  edition: Edition;
  /** The entry, when this draft chose it or moved it. */
  entry: Row | undefined;
  readonly #rows = new Map<string, Row>();
  /** The live rows that this draft gave their paths. */
  readonly #placed = new Map<string, Row>();
  #taken: PathSet | undefined;
  #replacements = 0;

  constructor(view: ProjectView, { limits, base }: DraftOptions) {
    this.view = view;
    this.base = base;
    this.limits = limits;
    this.name = view.name;
    this.edition = view.edition;
  }

  /** Those that have been named so far. */
  get rows(): Row[] {
    return [...this.#rows.values()];
  }

  rowOf(origin: FileView): Row {
    const { id, path, executable } = origin;
    const row = this.#rows.get(id) ?? {
      id,
      origin,
      state: origin.deleted ? 'deleted' : 'live',
      path,
      placed: false,
      content: origin,
      executable,
      splices: [],
      seen: this.base ? counterpart(this.base, origin) : origin,
    };
    this.#rows.set(id, row);
    return row;
  }

  byId(id: string): Row | undefined {
    const file = fileById(this.view, id);
    return file && this.rowOf(file);
  }

  /** The file that has a path now. */
  holder(path: string): Row | undefined {
    return this.#placed.get(path) ?? this.#unmoved(fileAt(this.view, path));
  }

  /** The file that the caller means by a path: in a merge, the one that had it then, wherever it is now. */
  at(path: string): Row | undefined {
    const then = this.base && !this.#placed.has(path) ? fileAt(this.base, path) : undefined;
    return this.#unmoved(then && counterpart(this.view, then)) ?? this.holder(path);
  }

  inFolder(folder: string): Row[] {
    this.listed.add(folder);
    const placed = [...this.#placed.values()].filter(({ path }) => path.startsWith(`${folder}/`));
    return [...filesIn(this.view, folder).flatMap((file) => this.#unmoved(file) ?? []), ...placed];
  }

  /** Throws `NotLoaded` for all at once of the files whose text is about to be needed. */
  require(refs: readonly FileRef[], { binaries = false } = {}): void {
    const rows = refs.map((ref) => ('id' in ref ? this.byId(ref.id) : this.at(tidyPath(ref.path))));
    requireLoaded(rows.flatMap((row) => (row && (binaries || !row.content.binary) ? [row.content] : [])));
  }

  /** In a merge, the file that the caller saw at `path`, if someone else has deleted it since. */
  deletedByOthers(path: string): FileView | undefined {
    const seen = this.base && fileAt(this.base, path);
    return seen && counterpart(this.view, seen)?.deleted !== false ? seen : undefined;
  }

  /** In a merge, refuses a file that has come to `path` since the caller looked, which the caller cannot have meant. */
  refuseIfNewcomer(row: Row, path: string): void {
    const { base } = this;
    if (!base || base.forgotten || row.placed || fileAt(base, path)?.id === row.id) return;
    throw this.conflict(path, 'was given to another file');
  }

  find(given: FileRef): Row {
    const ref = 'id' in given ? given : { path: normalizePath(given.path) };
    const row = 'id' in ref ? this.byId(ref.id) : this.at(ref.path);
    if (row?.state === 'live') {
      if (!('id' in ref)) this.refuseIfNewcomer(row, ref.path);
      return row;
    }
    const path = 'id' in ref ? this.base?.files.find(({ id }) => id === ref.id)?.path : ref.path;
    if (path !== undefined) this.refuseIfDeleted(path);
    if (row?.state === 'deleted') throw fileNotFound({ files: [], recovery: [row] }, { path: row.path });
    const all = this.everything();
    const recovery = all.filter(({ state, origin }) => state === 'deleted' && origin);
    throw fileNotFound({ files: all.filter(({ state }) => state === 'live'), recovery }, ref);
  }

  /** A row for every file, at a cost that follows the project. */
  everything(): Row[] {
    for (const file of [...this.view.files, ...this.view.recovery]) this.rowOf(file);
    return this.rows;
  }

  refuseIfDeleted(path: string): void {
    const gone = this.deletedByOthers(path);
    if (!gone) return;
    const restorable = fileById(this.view, gone.id);
    const remedy = restorable ? `Restore it by its ID, ${gone.id}, or create it anew` : 'Create it anew';
    throw this.conflict(path, 'was deleted', `${remedy} with expectedRevision ${this.view.revision}.`);
  }

  /** The error for a merge that cannot be made. */
  conflict(path: string, what: string, action?: string, details?: object): CrabrixError {
    const { view, base = view } = this;
    if (base.forgotten) return forgottenRevision(base, view);
    return revisionConflict(base, view, `${quote(path)} ${what} by someone else since expectedRevision.`, {
      action: action ?? `Allow for the diff, then call again with expectedRevision ${view.revision} and merge: true.`,
      path,
      ...details,
    });
  }

  /** A string is normalised. Bytes, and another file's content, go in as they are. */
  create(path: string, input: string | Bytes | Content, executable = false): Row {
    const [id, content] = [`+${this.#rows.size}`, new TextContent('')];
    const row: Row = { id, state: 'deleted', path, placed: true, content, executable, splices: [], seen: content };
    this.place([[row, path]]);
    this.#rows.set(id, row);
    row.content = row.seen = typeof input === 'object' && 'hash' in input ? input : this.#admit(row, input);
    return row;
  }

  /** Moves or restores files all at once, so that one may take the path that another leaves. */
  place(moves: [row: Row, path: string][]): void {
    for (const [row] of moves) if (row.state === 'live') this.#vacate(row);
    for (const [row, path] of moves) {
      this.#paths().claim(path);
      this.#placed.set(path, row);
      if (row.state === 'live' && row.origin?.path === this.view.entryFile) this.entry ??= row;
      Object.assign(row, { path, placed: true, state: 'live' });
    }
  }

  delete(row: Row): void {
    this.#vacate(row);
    row.state = 'deleted';
  }

  /** A text keeps the file's line ends and byte order mark, and bytes bring their own. */
  write(row: Row, input: string | TextContent | Bytes): void {
    const wanted = input instanceof TextContent ? input : this.#admit(row, input);
    if (wanted.binary || row.content.binary) this.#replace(row, wanted);
    else {
      if (wanted.text !== row.content.text) this.#merge(row, wanted);
      if (wanted instanceof FileBlob) row.content = new TextContent(row.content.text, wanted);
    }
    row.seen = wanted;
  }

  /** Each edit applies to the text that the one before it left. */
  edit(row: Row, edits: readonly Edit[]): void {
    if (row.content.binary) throw binaryError(quote(row.path));
    const deadline = startDeadline();
    for (const [index, edit] of edits.entries()) {
      const [oldText, newText] = [this.#normalize(row, edit.oldText), this.#normalize(row, edit.newText)];
      const matches = findMatches(row.content.text, { ...edit, oldText }, { path: row.path, edit: index + 1 });
      this.#checkSize(row, row.content.bytes + matches.length * (utf8Length(newText) - utf8Length(oldText)));
      this.#replacements += matches.length;
      checkReplacements(this.#replacements);
      const detail = diffText(oldText, newText, deadline);
      this.#splice(
        row,
        matches.flatMap((at) => detail.map((splice) => shift(splice, at))),
      );
    }
  }

  setEntry(row: Row): void {
    if (!row.path.endsWith('.rs')) {
      throw new CrabrixError('INVALID_ARGUMENT', `The entry must be a Rust file, and ${quote(row.path)} is not.`, {
        action: 'Choose the .rs file at the root of the crate.',
      });
    }
    this.entry = row;
  }

  setName(name: string): void {
    this.name = checkName(name);
  }

  setEdition(edition: Edition): void {
    if (!EDITIONS.includes(edition)) {
      throw new CrabrixError('INVALID_ARGUMENT', `The edition must be one of ${EDITIONS.join(', ')}.`);
    }
    this.edition = edition;
  }

  #unmoved(file: FileView | undefined): Row | undefined {
    const row = file && this.rowOf(file);
    return row?.state === 'live' && !row.placed ? row : undefined;
  }

  #paths(): PathSet {
    this.#taken ??= this.view.paths.copy();
    return this.#taken;
  }

  #vacate(row: Row): void {
    this.#paths().delete(row.path);
    if (row.placed) this.#placed.delete(row.path);
  }

  #merge(row: Row, wanted: Content): void {
    if (row.seen === undefined) throw this.conflict(row.path, 'was created');
    const seen = sameContent(row.seen, row.content) ? row.content : row.seen;
    const deadline = startDeadline();
    const merge = mergeText(seen.text, row.content.text, wanted.text, deadline);
    row.outOfTime = performance.now() > deadline;
    if ('conflictLine' in merge) {
      const line = merge.conflictLine;
      throw this.conflict(row.path, `was changed at line ${line}, which this write changes too,`, undefined, { line });
    }
    this.#splice(row, merge.splices, seen === row.content && wanted instanceof TextContent ? wanted : undefined);
  }

  /** Binary content does not merge. A file that turns from one kind to the other is a new file, so no typing is lost. */
  #replace(row: Row, wanted: Content): void {
    if (sameContent(wanted, row.content)) return;
    if (!row.seen || !sameContent(row.seen, row.content)) throw this.conflict(row.path, 'was changed');
    if (!row.origin || wanted.binary === row.content.binary) row.content = wanted;
    else {
      this.delete(row);
      this.create(row.path, wanted, row.executable);
    }
  }

  #normalize(row: Row, input: string): string {
    const { text, normalized } = normalizeText(input, `The text for ${quote(row.path)}`);
    if (normalized) this.normalized.add(row);
    return text;
  }

  #admit(row: Row, input: string | Bytes): Content {
    // Normalising line ends at most halves a text, and is slow on a huge one.
    if (input.length > 4 * Math.max(this.limits.maxFileBytes, row.content.bytes)) this.#checkSize(row, input.length);
    const content = typeof input === 'string' ? new TextContent(this.#normalize(row, input)) : FileBlob.of(input);
    this.#checkSize(row, content.bytes);
    return content;
  }

  /** Refuses, before any work is spent on it, a text that is far too large. The exact check is made on the outcome. */
  #checkSize(row: Row, bytes: number): void {
    if (bytes > 2 * Math.max(this.limits.maxFileBytes, row.origin?.bytes ?? 0)) {
      checkFileSize(row.path, 0, bytes, this.limits);
    }
  }

  /** `outcome` is what the splices give, where that is at hand. */
  #splice(row: Row, splices: Splice[], outcome?: TextContent): void {
    if (splices.length === 0) return;
    const text = outcome?.text ?? applySplices(row.content.text, splices);
    row.content = new TextContent(text, row.content, outcome?.utf8Bytes);
    row.splices = composeSplices(row.splices, splices, text);
  }
}
