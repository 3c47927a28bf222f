import { CrabrixError, type Limits } from '@crabrix/protocol';
import { forgottenRevision, revisionConflict } from '../document/revisions.ts';
import {
  EDITIONS,
  type Edition,
  type FileRef,
  type FileView,
  fileNotFound,
  type ProjectView,
} from '../document/view.ts';
import { normalizePath, PathSet, quote } from '../paths/path.ts';
import { type Edit, findMatches } from '../text/edit.ts';
import { mergeText } from '../text/merge.ts';
import { applySplices, diffText, type Splice, shift, startDeadline } from '../text/splice.ts';
import { checkName, normalizeText, utf8Length } from '../text/text.ts';
import { checkCount, checkGrowth } from './limits.ts';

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
  text: string;
  bytes: number;
  edits: Splice[][];
  /** The text that the caller takes the file to have, if the caller knows of the file. */
  seen: string | undefined;
  /** A diff of this file has run out of time, so another is not worth starting. */
  outOfTime?: boolean;
}

/** A scratch copy of a view, on which changes and operations are tried in order. */
export class Staging {
  readonly view: ProjectView;
  readonly base: ProjectView | undefined;
  readonly limits: Limits;
  readonly rows: Row[];
  readonly normalized = new Set<Row>();
  name: string;
  edition: Edition;
  /** The entry, when this draft chose it or moved it. */
  entry: Row | undefined;
  #taken: PathSet | undefined;
  #replacements = 0;

  constructor(view: ProjectView, { limits, base }: DraftOptions) {
    this.view = view;
    this.base = base;
    this.limits = limits;
    this.name = view.name;
    this.edition = view.edition;
    const { files, recovery } = base ?? view;
    const seen = new Map([...files, ...recovery].map(({ id, text }) => [id, text]));
    const toRow = (origin: FileView, state: Row['state']): Row => {
      const { id, path, text, bytes } = origin;
      return { id, origin, state, path, placed: false, text, bytes, edits: [], seen: seen.get(id) };
    };
    this.rows = [
      ...view.files.map((file) => toRow(file, 'live')),
      ...view.recovery.map((row) => toRow(row, 'deleted')),
    ];
  }

  get live(): Row[] {
    return this.rows.filter(({ state }) => state === 'live');
  }

  get recovery(): Row[] {
    return this.rows.filter(({ state }) => state === 'deleted');
  }

  /** The file that the caller means by a path: in a merge, the one that had it then, wherever it is now. */
  at(path: string): Row | undefined {
    const live = this.live;
    const holder = live.find((row) => row.path === path);
    const id = this.base?.files.find((file) => file.path === path)?.id;
    return holder?.placed ? holder : (live.find((row) => row.id === id && !row.placed) ?? holder);
  }

  /** In a merge, the file that the caller saw at `path`, if someone else has deleted it since. */
  deletedByOthers(path: string): FileView | undefined {
    const seen = this.base?.files.find((file) => file.path === path);
    return seen && !this.view.files.some(({ id }) => id === seen.id) ? seen : undefined;
  }

  /** In a merge, refuses a file that has come to `path` since the caller looked, which the caller cannot have meant. */
  refuseIfNewcomer(row: Row, path: string): void {
    const { base } = this;
    if (!base || base.forgotten || row.placed || base.files.some((file) => file.id === row.id && file.path === path))
      return;
    throw this.conflict(path, 'was given to another file');
  }

  find(given: FileRef): Row {
    const ref = 'id' in given ? given : { path: normalizePath(given.path) };
    const row = 'id' in ref ? this.rows.find(({ origin }) => origin?.id === ref.id) : this.at(ref.path);
    const path = 'id' in ref ? this.base?.files.find(({ id }) => id === ref.id)?.path : ref.path;
    if (row?.state === 'live') {
      if (!('id' in ref)) this.refuseIfNewcomer(row, ref.path);
      return row;
    }
    if (path !== undefined) this.refuseIfDeleted(path);
    if (row?.state === 'deleted') throw fileNotFound({ files: [], recovery: [row] }, { path: row.path });
    throw fileNotFound({ files: this.live, recovery: this.recovery.filter(({ origin }) => origin) }, ref);
  }

  refuseIfDeleted(path: string): void {
    const gone = this.deletedByOthers(path);
    if (!gone) return;
    const restorable = this.view.recovery.some(({ id }) => id === gone.id);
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

  create(path: string, input: string): Row {
    const id = `+${this.rows.length}`;
    const row: Row = { id, state: 'deleted', path, placed: true, text: '', bytes: 0, edits: [], seen: '' };
    this.place([[row, path]]);
    this.rows.push(row);
    row.text = row.seen = this.#admit(row, input);
    row.bytes = utf8Length(row.text);
    return row;
  }

  /** Moves or restores files all at once, so that one may take the path that another leaves. */
  place(moves: [row: Row, path: string][]): void {
    const moving = new Set(moves.map(([row]) => row));
    if (moves.some(([row]) => row.state === 'live')) this.#taken = undefined;
    this.#taken ??= new PathSet(this.live.filter((row) => !moving.has(row)).map(({ path }) => path));
    for (const [row, path] of moves) {
      this.#taken.claim(path);
      if (row.state === 'live' && row.origin?.path === this.view.entryFile) this.entry ??= row;
      Object.assign(row, { path, placed: true, state: 'live' });
    }
  }

  delete(row: Row): void {
    row.state = 'deleted';
    this.#taken = undefined;
  }

  write(row: Row, input: string): void {
    const text = this.#admit(row, input);
    if (text !== row.text) {
      if (row.seen === undefined) throw this.conflict(row.path, 'was created');
      const deadline = startDeadline();
      const merge = mergeText(row.seen, row.text, text, deadline);
      row.outOfTime = performance.now() > deadline;
      if ('conflictLine' in merge) {
        const line = merge.conflictLine;
        throw this.conflict(row.path, `was changed at line ${line}, which this write changes too,`, undefined, {
          line,
        });
      }
      this.#splice(row, merge.splices);
    }
    row.seen = text;
  }

  /** Each edit applies to the text that the one before it left. */
  edit(row: Row, edits: readonly Edit[]): void {
    const deadline = startDeadline();
    for (const [index, edit] of edits.entries()) {
      const [oldText, newText] = [this.#normalize(row, edit.oldText), this.#normalize(row, edit.newText)];
      const matches = findMatches(row.text, { ...edit, oldText }, { path: row.path, edit: index + 1 });
      this.#checkSize(row, row.bytes + matches.length * (utf8Length(newText) - utf8Length(oldText)));
      this.#replacements += matches.length;
      checkCount('replacements', this.#replacements, this.limits.maxProjectBytes);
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
      throw new CrabrixError('INVALID_ARGUMENT', `The edition must be "${EDITIONS.join('" or "')}".`);
    }
    this.edition = edition;
  }

  #normalize(row: Row, input: string): string {
    const { text, normalized } = normalizeText(input, `The text for ${quote(row.path)}`);
    if (normalized) this.normalized.add(row);
    return text;
  }

  #admit(row: Row, input: string): string {
    // Normalising line ends at most halves a text, and is slow on a huge one.
    if (input.length > 4 * Math.max(this.limits.maxFileBytes, row.bytes)) this.#checkSize(row, utf8Length(input));
    const text = this.#normalize(row, input);
    this.#checkSize(row, utf8Length(text));
    return text;
  }

  /** Refuses, before any work is spent on it, a text that is far too large. The exact check is made on the outcome. */
  #checkSize(row: Row, bytes: number): void {
    if (bytes <= 2 * Math.max(this.limits.maxFileBytes, row.origin?.bytes ?? 0)) return;
    checkGrowth([], [{ ...row, bytes }], this.limits);
  }

  #splice(row: Row, splices: Splice[]): void {
    if (splices.length === 0) return;
    const removed = splices.map(({ from, to }) => row.text.slice(from, to)).join('');
    row.bytes += utf8Length(splices.map(({ text }) => text).join('')) - utf8Length(removed);
    row.text = applySplices(row.text, splices);
    row.edits.push(splices);
  }
}
