import type { Bytes } from '@crabrix/protocol';
import { countLines, utf8Length } from '../text/text.ts';
import type { Content, FileBlob } from './content.ts';
import { hashText } from './descriptor.ts';
import { encodeText, formattedBytes, PLAIN, type TextFormat } from './encoding.ts';

/** Text that is in the document itself, or in a draft. */
export class TextContent implements Content {
  readonly binary = false;
  readonly bytes: number;
  readonly format: TextFormat;
  /** Tells which line has which end, where they are mixed. */
  readonly blob: FileBlob | undefined;
  #hash: string | undefined;

  constructor(
    readonly text: string,
    { format = PLAIN, blob }: Partial<Pick<Content, 'format' | 'blob'>> = {},
    readonly utf8Bytes = utf8Length(text),
  ) {
    this.blob = format.mixed ? blob : undefined;
    this.format = format.mixed && !blob ? { ...format, mixed: false } : format;
    this.bytes = formattedBytes(text, utf8Bytes, format);
  }

  get hash(): string {
    this.#hash ??= hashText(this.text, this.format, this.blob?.descriptor.digest);
    return this.#hash;
  }

  get lines(): number {
    return countLines(this.text);
  }

  get loaded(): boolean {
    return this.blob?.loaded ?? true;
  }

  data(): Bytes {
    return encodeText(this.text, this.format, this.blob?.data());
  }
}
