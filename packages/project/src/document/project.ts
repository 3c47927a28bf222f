import { type Limits, randomBytes, toHex } from '@crabrix/protocol';
import { uint32 } from 'lib0/random';
import * as Y from 'yjs';
import { BlobCache } from '../content/blob-cache.ts';
import { FileBlob } from '../content/content.ts';
import type { Draft } from '../drafts/draft.ts';
import { blockers } from '../drafts/limits.ts';
import { byPath, findEntry, isValidPath } from '../paths/layout.ts';
import { readName } from '../text/text.ts';
import { offsetIn, positionIn } from '../yjs/positions.ts';
import { type Seed, seedClient, seedOf, seedOffset, seedPosition } from '../yjs/seed.ts';
import { forEachChangedItem, keyOf, parentOf, wasDeleted } from '../yjs/structs.ts';
import { TextIndex } from '../yjs/text-index.ts';
import { type Committer, type EncodedCommit, encodeCommit, type Roots } from './commit.ts';
import { type CommitRecord, Journal, type Message } from './journal.ts';
import { FILE_ID, type FileRecord, readRecord, textOf } from './record.ts';
import { Tree } from './tree.ts';
import { EDITIONS, fileAt, type ProjectView } from './view.ts';

export interface Touched {
  /** Files whose text or record changed, deleted and purged ones included. */
  fileIds: string[];
  messages: Message[];
  /** Whether a file came, went or moved, or a setting changed. */
  structure: boolean;
}

/**
 * The project in a Yjs document. The map `files` holds a record under each file's ID, `settings` holds `name`,
 * `edition` and `entry` (a file ID), and `purged` the first paths of purged files. Peers can put anything in them.
 */
export class Project {
  readonly doc: Y.Doc;
  readonly blobs: BlobCache;
  readonly #limits: Limits;
  readonly #roots: Roots;
  readonly #indexes = new WeakMap<object, TextIndex>();
  readonly #tree = new Tree();
  /** The files whose records have changed since the tree last read them. */
  readonly #stale: Set<string>;
  #view: ProjectView | undefined;
  #purged: ProjectView['purged'] | undefined;
  #touched = { fileIds: new Set<string>(), messages: false, structure: false };
  #seenMessages: Set<string>;
  #writingAs: number | undefined;

  constructor(doc: Y.Doc, limits: Limits, blobs = new BlobCache()) {
    this.doc = doc;
    this.blobs = blobs;
    this.#limits = limits;
    this.#roots = {
      doc,
      blobs,
      files: doc.getMap('files'),
      settings: doc.getMap('settings'),
      purged: doc.getMap('purged'),
      journal: new Journal(doc),
      index: (text) => this.#index(text),
    };
    this.#stale = new Set(this.#roots.files.keys());
    this.#seenMessages = new Set(this.messages().map(({ id }) => id));
    // Before any observer, so that one which asks for the view gets the new one.
    doc.on('beforeObserverCalls', (transaction) => this.#notice(transaction));
  }

  view(): ProjectView {
    this.#view ??= this.#read();
    return this.#view;
  }

  /** The shared text of a file or of a row in the recovery list. One that nobody has edited has none. */
  text(id: string): Y.Text | undefined {
    const record = this.#record(id);
    return record && textOf(record);
  }

  /** The update that gives an unedited file its shared text. Throws unless its blob is loaded. */
  seed(id: string): Seed | undefined {
    const unseeded = this.#unseeded(id);
    return unseeded && seedOf(...unseeded);
  }

  /** A place in a loaded file, as JSON that moves with the text whether or not the file has been edited yet. */
  position(id: string, offset: number): unknown {
    const [text, unseeded] = [this.text(id), this.#unseeded(id)];
    if (unseeded) return seedPosition(seedClient(...unseeded), offset, unseeded[1].text.length);
    return text && positionIn(text, offset);
  }

  /** Where a peer's position is in a file, if it is there at all. */
  offset(id: string, position: unknown): number | undefined {
    const [text, unseeded] = [this.text(id), this.#unseeded(id)];
    if (!unseeded) return text && offsetIn(text, position);
    const [, blob] = unseeded;
    return seedOffset(seedClient(...unseeded), position, blob.loaded ? blob.text.length : undefined);
  }

  /** What the relay has to hold for a file: its first content too, which shows what has changed. */
  blobsOf(id: string): FileBlob[] {
    this.view();
    return this.#tree.byId.get(id)?.record.blobs ?? [];
  }

  isPurged(id: string): boolean {
    return wasDeleted(this.#roots.files, id);
  }

  messages(): Message[] {
    return this.#roots.journal.messages();
  }

  /** The hash recorded with an operation ID, if its commit has landed. */
  commitHash(operationId: string): string | undefined {
    return this.#roots.journal.commitHash(operationId);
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

  /** A draft that was made from a view of this very content, as one update. The document stays as it is. */
  encode(draft: Draft, record: CommitRecord, committer: Committer): EncodedCommit {
    return encodeCommit(this.#roots, draft, record, committer);
  }

  /** Applies a draft at once, to a document that no relay orders yet. */
  write(draft: Draft, record: CommitRecord): void {
    this.#writingAs ??= uint32();
    const committer = { client: this.#writingAs, nonce: toHex(randomBytes(8)) };
    Y.applyUpdate(this.doc, this.encode(draft, record, committer).update);
  }

  #record(id: string): Y.Map<unknown> | undefined {
    const record = this.#roots.files.get(id);
    return record instanceof Y.Map && FILE_ID.test(id) ? record : undefined;
  }

  #unseeded(id: string): [Y.Map<unknown>, FileBlob] | undefined {
    const record = this.#record(id);
    const content = record && !textOf(record) && this.#readRecord(id)?.content;
    return record && content instanceof FileBlob && !content.binary ? [record, content] : undefined;
  }

  #index(text: Y.Text): TextIndex {
    const index = this.#indexes.get(text) ?? new TextIndex(text);
    this.#indexes.set(text, index);
    return index;
  }

  #notice(transaction: Y.Transaction): void {
    const { files, settings, purged, journal } = this.#roots;
    let tracking = false;
    for (const [type, keys] of transaction.changed as Map<object, Set<string | null>>) {
      if (type === journal.messageList) this.#touched.messages = true;
      if (type === journal.commitList) this.#view = undefined;
      if (type === purged) this.#purged = undefined;
      const parent = parentOf(type);
      const isText = parent !== undefined && parentOf(parent) === files;
      if (!isText && type !== files && type !== settings && type !== purged && parent !== files) continue;
      this.#view = undefined;
      for (const id of type === files ? keys : [keyOf(isText ? parent : type)]) {
        if (!id || !FILE_ID.test(id)) continue;
        this.#touched.fileIds.add(id);
        this.#stale.add(id);
      }
      const isSeed = parent === files && keys.size === 1 && keys.has('text');
      if (isText) tracking ||= this.#indexes.get(type)?.tracking === true;
      else if (!isSeed) this.#touched.structure = true;
    }
    if (tracking) forEachChangedItem(transaction, (item) => this.#indexes.get(item.parent as object)?.touch(item));
  }

  #readRecord(id: string): FileRecord | undefined {
    const record = this.#record(id);
    const sources = { blobs: this.blobs, read: (text: Y.Text) => this.#index(text).read() };
    return record && readRecord(id, record, sources, this.#tree.byId.get(id)?.record);
  }

  #read(): ProjectView {
    const { settings, purged } = this.#roots;
    this.#tree.update(new Map(Array.from(this.#stale, (id) => [id, this.#readRecord(id)])));
    this.#stale.clear();
    this.#purged ??= [...purged]
      .flatMap(([id, path]) => (FILE_ID.test(id) && isValidPath(path) ? [{ id, path }] : []))
      .sort((a, b) => byPath(a, b) || byPath({ path: a.id }, { path: b.id }));
    const { files, recovery, paths } = this.#tree;
    const entry = settings.get('entry');
    const entryId = typeof entry === 'string' && FILE_ID.test(entry) ? entry : null;
    const chosen = this.#tree.byId.get(entryId ?? '');
    const entryFile = findEntry(chosen?.deleted ? undefined : chosen, (path) => fileAt({ files }, path))?.path ?? null;
    const name = readName(settings.get('name'), 'Untitled');
    const edition = EDITIONS.find((edition) => edition === settings.get('edition')) ?? '2021';
    const revision = this.#tree.byId.revision([name, entryFile, edition]);
    return {
      get revision() {
        return revision();
      },
      name,
      entryFile,
      entryId,
      edition,
      files,
      recovery,
      purged: this.#purged,
      knowsStart: !this.#roots.journal.isFromFirstRelease,
      paths,
      blocked: blockers(files, entryFile !== null, this.#limits),
    };
  }
}
