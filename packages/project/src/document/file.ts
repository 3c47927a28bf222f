import type { Bytes } from '@crabrix/protocol';
import { binaryError, type FileBlob } from '../content/content.ts';
import type { TextFormat } from '../content/encoding.ts';
import type { Place } from '../paths/layout.ts';
import { quote } from '../paths/path.ts';
import type { FileRecord } from './record.ts';
import type { FileView, Original } from './view.ts';

/** A file's record, with the path at which it is shown. */
export class PlacedFile implements FileView {
  readonly id: string;
  readonly path: string;
  readonly conflict: boolean;
  readonly claim: string | undefined;
  readonly deleted: boolean;
  readonly orphan: boolean;
  readonly bytes: number;
  readonly binary: boolean;
  readonly executable: boolean;
  readonly #record: FileRecord;
  #identity: string | undefined;

  constructor(record: FileRecord, { path, conflict, claim, deleted, orphan }: Place) {
    this.#record = record;
    this.id = record.id;
    this.path = path;
    this.conflict = conflict;
    this.claim = claim;
    this.deleted = deleted;
    this.orphan = orphan;
    this.bytes = record.content.bytes;
    this.binary = record.content.binary;
    this.executable = record.executable;
  }

  get record(): FileRecord {
    return this.#record;
  }

  get original(): Original | undefined {
    return this.#record.original;
  }

  get hash(): string {
    return this.#record.content.hash;
  }

  get lines(): number {
    return this.#record.content.lines;
  }

  get format(): TextFormat | undefined {
    return this.#record.content.format;
  }

  get blob(): FileBlob | undefined {
    return this.#record.content.blob;
  }

  get loaded(): boolean {
    return this.#record.content.loaded;
  }

  get text(): string {
    if (this.binary) throw binaryError(quote(this.path));
    return this.#record.content.text;
  }

  /** What this file contributes to the revision's hash. */
  get identity(): string {
    const { id, path, conflict, deleted, executable } = this;
    this.#identity ??= [id, path, this.hash, `${+conflict}${+deleted}${+executable}`].join('\n');
    return this.#identity;
  }

  hasText(text: string): boolean {
    return this.#record.content.hasText(text);
  }

  data(): Bytes {
    return this.#record.content.data();
  }
}
