import type { Bytes } from '@crabrix/protocol';
import type * as Y from 'yjs';
import type { BlobCache } from '../content/blob-cache.ts';
import { type Content, FileBlob } from '../content/content.ts';
import { describeBytes, writeDescriptor, writeFormat } from '../content/descriptor.ts';
import type { Draft, FileStep } from '../drafts/draft.ts';
import { joinSplices, MAX_SPLICES, type Splice } from '../text/splice.ts';
import type { DocumentUpdate } from '../yjs/documents.ts';
import { seedClient } from '../yjs/seed.ts';
import { keyCount, structCount } from '../yjs/structs.ts';
import type { TextIndex } from '../yjs/text-index.ts';
import { type Parent, UpdateWriter } from '../yjs/update-writer.ts';
import { digest } from './hash.ts';
import type { CommitRecord, Journal } from './journal.ts';
import { textOf } from './record.ts';
import type { FileView } from './view.ts';

/** New files of up to this much in all go into the update itself, which saves uploading them first. */
const INLINE_BYTES = 64 * 1024;
/** Every splice stays in the history. Past this many structs, beyond the records' own, large changes are coarser. */
const HISTORY_STRUCTS = 20_000;
const STRUCTS_PER_FILE = 8;
const FEW_SPLICES = 32;
const COARSE_GAP = 2048;

/** The parts of a document that a commit reads. */
export interface Roots {
  doc: Y.Doc;
  blobs: BlobCache;
  files: Y.Map<unknown>;
  settings: Y.Map<unknown>;
  purged: Y.Map<unknown>;
  journal: Journal;
  index(text: Y.Text): TextIndex;
}

export interface Committer {
  /** The Yjs client to write as. */
  client: number;
  /** Random, and the same for each attempt at one commit, so that its new files keep their IDs and blobs. */
  nonce: string;
  /** A blob's packets, if they are at hand to send in place of its text. */
  packetsOf?(blob: FileBlob): Bytes[] | undefined;
}

export interface EncodedCommit extends DocumentUpdate {
  /** The packets that hold what the update omits. */
  enclosure?: Bytes[];
  /** A document holds the commit once it has this much from the committer's client. */
  clock: number;
  /** What the relay must hold before it gets the update. */
  blobs: FileBlob[];
}

export function encodeCommit(roots: Roots, draft: Draft, record: CommitRecord, committer: Committer): EncodedCommit {
  const encoder = new CommitEncoder(roots, draft, committer);
  const { writer, blobs } = encoder;
  for (const [key, value] of Object.entries(draft.settings)) writer.set(roots.settings, key, value);
  for (const [index, step] of draft.steps.entries()) {
    const id = step.origin ? encoder.change(step.origin, step) : encoder.create(step, index);
    if (step.entry) writer.set(roots.settings, 'entry', id);
  }
  roots.journal.append(writer, record, draft.changed ? 'commit' : 'message');
  const { enclosed } = encoder;
  return { update: writer.encode(enclosed?.omitted), ...enclosed, clock: writer.clock, blobs };
}

class CommitEncoder {
  readonly writer: UpdateWriter;
  readonly blobs: FileBlob[] = [];
  enclosed: Pick<EncodedCommit, 'omitted' | 'enclosure'> | undefined;
  readonly #inlines: boolean;
  readonly #gap: number;

  constructor(
    private readonly roots: Roots,
    private readonly draft: Draft,
    private readonly committer: Committer,
  ) {
    const sum = (of: (step: FileStep) => number): number => draft.steps.reduce((total, step) => total + of(step), 0);
    this.writer = new UpdateWriter(roots.doc, committer.client);
    this.#inlines = !draft.isFirst && sum(({ origin, content }) => (origin ? 0 : content.bytes)) <= INLINE_BYTES;
    const splices = sum((step) => step.splices?.length ?? 0);
    const allowed = HISTORY_STRUCTS + STRUCTS_PER_FILE * keyCount(roots.files);
    this.#gap = splices > FEW_SPLICES && structCount(roots.doc) + 2 * splices > allowed ? COARSE_GAP : 0;
  }

  create({ path, content, deleted, executable }: FileStep, index: number): string {
    const { writer } = this;
    // In one case, because an ID can become part of a path.
    const number = Number.parseInt(digest(`${this.committer.nonce}/${index}/${path}`, 14), 16);
    const id = (number % 36 ** 10).toString(36).padStart(10, '0');
    const record = writer.setMap(this.roots.files, id);
    writer.set(record, 'path', path);
    if (deleted) writer.set(record, 'deleted', true);
    if (executable) writer.set(record, 'executable', true);
    if (this.#inlines && content.format && !content.format.mixed) {
      writer.setText(record, 'text', content.text);
      if (writeFormat(content.format)) writer.set(record, 'format', writeFormat(content.format));
    } else {
      this.#store(record, 'blob', id, content);
      if (!this.draft.isFirst) writer.set(record, 'added', true);
    }
    return id;
  }

  change(origin: FileView, step: FileStep): string {
    const { writer, roots } = this;
    const { id, original } = origin;
    const { path, deleted, executable, replacement, format, splices } = step;
    if (step.purge) {
      writer.delete(roots.files, id);
      if (original) writer.set(roots.purged, id, original.path);
      return id;
    }
    const record = roots.files.get(id) as Y.Map<unknown>;
    if (path !== undefined) writer.set(record, 'path', path);
    if (original && path && path !== original.path && !record.has('from')) writer.set(record, 'from', original.path);
    if (deleted !== undefined) writer.set(record, 'deleted', deleted);
    if (executable !== undefined) writer.set(record, 'executable', executable);
    if (original && executable !== undefined) writer.set(record, 'wasExecutable', original.executable);
    if (replacement) this.#store(record, 'replacement', id, replacement, this.committer.nonce);
    if (format) writer.set(record, 'format', writeFormat(format));
    if (splices) this.#edit(record, origin, splices);
    return id;
  }

  #edit(record: Y.Map<unknown>, origin: FileView, fine: readonly Splice[]): void {
    const { text } = origin;
    let splices = joinSplices(text, fine, this.#gap);
    for (let gap = 16; splices.length > MAX_SPLICES; gap *= 4) splices = joinSplices(text, splices, gap);
    const shared = textOf(record);
    const { parent, cursor } = shared
      ? { parent: shared, cursor: this.roots.index(shared).cursorBefore(splices[0]?.from ?? 0) }
      : this.#seed(record, origin.blob as FileBlob);
    this.writer.splice(parent, cursor, text, splices);
  }

  #seed(record: Y.Map<unknown>, blob: FileBlob): ReturnType<UpdateWriter['setText']> {
    const enclosure = this.committer.packetsOf?.(blob);
    if (enclosure) this.enclosed ??= { omitted: blob.text, enclosure };
    return this.writer.setText(record, 'text', blob.text, seedClient(record, blob));
  }

  #store(record: Parent, key: string, id: string, content: Content, salt = ''): void {
    const data = content.data();
    const descriptor = { ...(content instanceof FileBlob ? content.descriptor : describeBytes(data)), salt };
    this.blobs.push(this.roots.blobs.get(id, descriptor, data));
    this.writer.set(record, key, writeDescriptor(descriptor));
  }
}
