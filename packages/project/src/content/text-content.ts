import type { Bytes } from '@crabrix/protocol';
import { countLines, encodeRuns, spell, utf8Length } from '../text/text.ts';
import type { Content, FileBlob } from './content.ts';
import { hashText } from './descriptor.ts';
import { encodeText, formattedBytes, PLAIN, sameFormat, type TextFormat } from './encoding.ts';

/** Text that is in the document itself, or in a draft. */
export class TextContent implements Content {
  readonly binary = false;
  readonly bytes: number;
  readonly format: TextFormat;
  /** Tells which line has which end, where they are mixed. */
  readonly blob: FileBlob | undefined;
  readonly #runs: readonly string[];
  #hash: string | undefined;

  constructor(
    public text: string,
    { format = PLAIN, blob }: Partial<Pick<Content, 'format' | 'blob'>> = {},
    readonly utf8Bytes = utf8Length(text),
    runs: readonly string[] = [text],
  ) {
    this.#runs = runs;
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

  hasText(text: string): boolean {
    const isSame = text.length === this.text.length && spell(this.#runs, text);
    // That one is in one piece by now, so the runs need never be copied.
    if (isSame) this.text = text;
    return isSame;
  }

  data(): Bytes {
    if (sameFormat(this.format, PLAIN)) return encodeRuns(this.#runs, this.bytes);
    return encodeText(this.text, this.format, this.blob?.data());
  }
}
