import type { Limits } from '@crabrix/protocol';
import { customAlphabet } from 'nanoid';
import * as Y from 'yjs';
import type { Draft, FileStep } from '../drafts/draft.ts';
import { blockers } from '../drafts/limits.ts';
import { type Claim, findEntry, type Layout, layOut, type Place } from '../paths/layout.ts';
import { readName } from '../text/text.ts';
import { TextIndex } from '../yjs/text-index.ts';
import { revisionOf } from './hash.ts';
import { type CommitRecord, Journal, type Message } from './journal.ts';
import { EDITIONS, type FileView, type ProjectView } from './view.ts';

export interface Touched {
  /** Files whose text or record changed, deleted and purged ones included. */
  fileIds: string[];
  messages: Message[];
  /** Whether a file came, went or moved, or a setting changed. */
  structure: boolean;
}

const FILE_ID = /^[\w-]{1,64}$/;
// In one case, because an ID can become part of a path.
const newFileId = customAlphabet('0123456789abcdefghijklmnopqrstuvwxyz', 10);

/**
 * The project in a Yjs document. The map `files` holds a record `{ path, deleted, text }` under each file's ID, and
 * the map `settings` holds `name`, `edition` and `entry` (a file ID). Peers can put anything anywhere in them.
 */
export class Project {
  readonly doc: Y.Doc;
  readonly #limits: Limits;
  readonly #files: Y.Map<unknown>;
  readonly #settings: Y.Map<unknown>;
  readonly #journal: Journal;
  readonly #indexes = new WeakMap<object, TextIndex>();
  #layout: Layout | undefined;
  #view: ProjectView | undefined;
  /** The last view of each place in the layout. */
  #shown = new Map<string, FileView>();
  #touched = { fileIds: new Set<string>(), messages: false, structure: false };
  #seenMessages: Set<string>;

  constructor(doc: Y.Doc, limits: Limits) {
    this.doc = doc;
    this.#limits = limits;
    this.#files = doc.getMap('files');
    this.#settings = doc.getMap('settings');
    this.#journal = new Journal(doc);
    this.#seenMessages = new Set(this.messages().map(({ id }) => id));
    // Before any observer, so that one which asks for the view gets the new one.
    doc.on('beforeObserverCalls', (transaction) => this.#notice(transaction));
  }

  view(): ProjectView {
    this.#view ??= this.#read();
    return this.#view;
  }

  /** The text of a file or of a row in the recovery list. */
  text(id: string): Y.Text | undefined {
    const record = this.#files.get(id);
    const text: unknown = record instanceof Y.Map && FILE_ID.test(id) && record.get('text');
    return text instanceof Y.Text ? text : undefined;
  }

  messages(): Message[] {
    return this.#journal.messages();
  }

  /** The hash recorded with a recent commit, if it landed. */
  commitHash(operationId: string): string | undefined {
    return this.#journal.commitHash(operationId);
  }

  /** What changed since the last call. */
  takeTouched(): Touched {
    const { fileIds, messages, structure } = this.#touched;
    this.#touched = { fileIds: new Set(), messages: false, structure: false };
    const all = messages ? this.messages() : [];
    const fresh = all.filter(({ id }) => !this.#seenMessages.has(id));
    if (messages) this.#seenMessages = new Set(all.map(({ id }) => id));
    return { fileIds: [...fileIds], messages: fresh, structure };
  }

  /** Applies, as one update, a draft that was made from a view of this very content. */
  write(draft: Draft, record: CommitRecord): void {
    this.doc.transact((transaction) => {
      for (const [key, value] of Object.entries(draft.settings)) this.#settings.set(key, value);
      for (const step of draft.steps) {
        const id = this.#writeFile(transaction, step);
        if (step.entry) this.#settings.set('entry', id);
      }
      this.#journal.append(record, draft.changed ? 'commit' : 'message');
    });
  }

  #writeFile(transaction: Y.Transaction, { id = newFileId(), text, purge, path, deleted, edits }: FileStep): string {
    if (text !== undefined) this.#files.set(id, new Y.Map([['text', new Y.Text(text)]]));
    const record = this.#files.get(id) as Y.Map<unknown>;
    if (path !== undefined) record.set('path', path);
    if (deleted !== undefined) record.set('deleted', deleted);
    for (const splices of edits ?? []) this.#index(id).splice(transaction, splices);
    if (purge) this.#files.delete(id);
    return id;
  }

  #index(id: string): TextIndex {
    const text = this.text(id) as Y.Text;
    const index = this.#indexes.get(text) ?? new TextIndex(text);
    this.#indexes.set(text, index);
    return index;
  }

  #notice(transaction: Y.Transaction): void {
    let tracking = false;
    for (const [type, keys] of transaction.changed as Map<object, Set<string | null>>) {
      if (type === this.#journal.messageList) this.#touched.messages = true;
      const record = parentOf(type);
      const isText = record !== undefined && parentOf(record) === this.#files;
      if (!isText && type !== this.#files && type !== this.#settings && record !== this.#files) continue;
      this.#view = undefined;
      const ids = type === this.#files ? keys : [keyOf(isText ? record : type)];
      for (const id of ids) if (id && FILE_ID.test(id)) this.#touched.fileIds.add(id);
      if (isText) {
        tracking ||= this.#indexes.get(type)?.tracking === true;
      } else {
        this.#layout = undefined;
        this.#touched.structure = true;
      }
    }
    if (tracking) forEachChangedItem(transaction, (item) => this.#indexes.get(item.parent as object)?.touch(item));
  }

  #read(): ProjectView {
    this.#layout ??= layOut(this.#claims());
    const previous = this.#shown;
    this.#shown = new Map();
    const show = <Row extends Place>(place: Row): Row & FileView => {
      const { text, bytes } = this.#index(place.id).read();
      const old = previous.get(place.id) as (Row & FileView) | undefined;
      const file = old && samePlace(old, place) && old.text === text ? old : { ...place, text, bytes };
      this.#shown.set(place.id, file);
      return file;
    };
    const files = this.#layout.files.map(show);
    const entry = this.#settings.get('entry');
    const entryId = typeof entry === 'string' && FILE_ID.test(entry) ? entry : null;
    const entryFile = findEntry(files, entryId)?.path ?? null;
    return withRevision({
      name: readName(this.#settings.get('name'), 'Untitled'),
      entryFile,
      entryId,
      edition: EDITIONS.find((edition) => edition === this.#settings.get('edition')) ?? '2021',
      files,
      recovery: this.#layout.recovery.map(show),
      blocked: blockers(files, entryFile !== null, this.#limits),
    });
  }

  #claims(): Claim[] {
    return [...this.#files.keys()]
      .filter((id) => this.text(id))
      .map((id) => {
        const record = this.#files.get(id) as Y.Map<unknown>;
        return { id, path: record.get('path'), deleted: record.get('deleted') === true };
      });
  }
}

/** Hashes on first use, since an editor asks for a view at each keystroke and seldom for its revision. */
function withRevision(content: Omit<ProjectView, 'revision'>): ProjectView {
  let revision: string | undefined;
  return {
    get revision() {
      revision ??= revisionOf(content);
      return revision;
    },
    ...content,
  };
}

function samePlace(a: Place & { orphan?: boolean }, b: Place & { orphan?: boolean }): boolean {
  return a.path === b.path && a.conflict === b.conflict && a.claim === b.claim && a.orphan === b.orphan;
}

function parentOf(type: object): object | undefined {
  return (type as Y.AbstractType<unknown>)._item?.parent ?? undefined;
}

function keyOf(type: object): string | null | undefined {
  return (type as Y.AbstractType<unknown>)._item?.parentSub;
}

/** Visits the items that a transaction inserted or deleted. */
function forEachChangedItem(transaction: Y.Transaction, visit: (item: Y.Item) => void): void {
  const visitRange = (client: number, from: number, to: number): void => {
    if (from >= to) return;
    const structs = transaction.doc.store.clients.get(client) ?? [];
    for (let at = Y.findIndexSS(structs, from); (structs[at]?.id.clock ?? to) < to; at++) {
      const struct = structs[at];
      if (struct instanceof Y.Item) visit(struct);
    }
  };
  for (const [client, to] of transaction.afterState) visitRange(client, transaction.beforeState.get(client) ?? 0, to);
  for (const [client, ranges] of transaction.deleteSet.clients) {
    for (const { clock, len } of ranges) visitRange(client, clock, clock + len);
  }
}
