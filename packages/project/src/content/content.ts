import { type Bytes, CrabrixError } from '@crabrix/protocol';
import { type Descriptor, describeBytes, digestOf } from './descriptor.ts';
import { forceText, type TextFormat } from './encoding.ts';

/** What a file holds at one moment. All but `text` and `data` is known without fetching anything. */
export interface Content {
  /** Equal hashes mean equal content. */
  readonly hash: string;
  /** The size as saved. Once a file with mixed line ends is edited, each end counts as its most frequent one. */
  readonly bytes: number;
  readonly lines: number;
  /** Not UTF-8, or with a NUL: carried, and not editable. */
  readonly binary: boolean;
  /** Absent when binary. */
  readonly format: TextFormat | undefined;
  /** The blob that `text` and `data` need, if they need one. */
  readonly blob: FileBlob | undefined;
  readonly loaded: boolean;
  /** With LF line ends and no byte order mark. Throws when binary or not loaded. */
  readonly text: string;
  /** Whether `text` is this one. Comparing the two would first copy a text that has just been edited. */
  hasText(text: string): boolean;
  /** What goes to a disk or a compiler. Throws when not loaded. Do not change it. */
  data(): Bytes;
}

/** Says which blobs to fetch before trying again. */
export class NotLoaded extends CrabrixError {
  readonly #contents: readonly Content[];

  constructor(contents: readonly Content[]) {
    super('CONTENT_MISSING', "A file's content has not been fetched from the relay yet.");
    this.#contents = contents;
  }

  get contents(): readonly Content[] {
    return this.#contents;
  }
}

/** Asks for all that is lacking at once, so that fetching it takes one round trip. */
export function requireLoaded(contents: readonly (Content | undefined)[]): void {
  const lacking = contents.filter((content): content is Content => content?.loaded === false);
  if (lacking.length > 0) throw new NotLoaded(lacking);
}

export function binaryError(subject = 'The file'): CrabrixError {
  return new CrabrixError('INVALID_ARGUMENT', `${subject} is not UTF-8 text, so it cannot be read or edited as text.`, {
    action: 'It can be moved, copied, deleted and saved as it is.',
  });
}

export function sameContent(a: Content, b: Content): boolean {
  if (a === b) return true;
  // Sizes spare the hashing, except with mixed line ends, where a size is an estimate.
  if (a.bytes !== b.bytes && !a.format?.mixed) return false;
  // So do texts, after an edit. Two blobs have their hashes at hand.
  const areTexts = (!a.blob || !b.blob) && [a, b].every(({ loaded, binary }) => loaded && !binary);
  return (!areTexts || b.hasText(a.text)) && a.hash === b.hash;
}

/** Bytes that never change and belong to one file. The relay keeps them sealed, apart from the document. */
export class FileBlob implements Content {
  readonly hash: string;
  readonly bytes: number;
  readonly lines: number;
  readonly binary: boolean;
  readonly format: TextFormat | undefined;
  /** Unique in the room. */
  readonly name: string;
  #data: Bytes | undefined;
  #text: string | undefined;

  constructor(
    readonly fileId: string,
    readonly descriptor: Descriptor,
    data?: Bytes,
  ) {
    ({ hash: this.hash, bytes: this.bytes, lines: this.lines, format: this.format } = descriptor);
    this.binary = !descriptor.format;
    this.name = `${fileId}/${descriptor.digest}/${descriptor.salt}`;
    this.#data = descriptor.bytes === 0 ? new Uint8Array() : data;
  }

  /** Bytes on their way into a room, which belong to no file yet. */
  static of(data: Bytes): FileBlob {
    return new FileBlob('', describeBytes(data), data);
  }

  get blob(): FileBlob {
    return this;
  }

  get loaded(): boolean {
    return !!this.#data;
  }

  get text(): string {
    if (this.binary) throw binaryError();
    this.#text ??= forceText(this.data());
    return this.#text;
  }

  hasText(text: string): boolean {
    return this.text === text;
  }

  data(): Bytes {
    if (!this.#data) throw new NotLoaded([this]);
    return this.#data;
  }

  /** Takes fetched bytes only if they are the ones that the signed document names, and says whether they are. */
  offer(data: Bytes): boolean {
    const isRight = data.length === this.bytes && digestOf(data) === this.descriptor.digest;
    if (isRight) this.#data ??= data;
    return isRight;
  }
}
