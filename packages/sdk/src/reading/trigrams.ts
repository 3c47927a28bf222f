/** Makes ASCII letters lower case. It confuses some other bytes too, which only lets more files pass. */
export const FOLD = 0x20;

const MIN_BITS = 256;
const BYTES_PER_BIT = 2;

const hash = (trigram: number): number => Math.imul(trigram & 0xffffff, 0x9e3779b1);

/** Which runs of three bytes a file has, in any case: a Bloom filter of at most an eighth of a large file's size. */
export class Trigrams {
  readonly #bits: Int32Array;
  readonly #shift: number;

  constructor(bytes: Uint8Array) {
    const shift = Math.clz32(Math.max(MIN_BITS, bytes.length / BYTES_PER_BIT) - 1);
    const bits = new Int32Array(2 ** (32 - shift) / 32);
    for (let at = 0, trigram = 0; at < bytes.length; at++) {
      trigram = (trigram << 8) | (bytes[at] as number) | FOLD;
      const bit = hash(trigram) >>> shift;
      (bits[bit >>> 5] as number) |= 1 << bit;
    }
    this.#bits = bits;
    this.#shift = shift;
  }

  mayHold(needle: Uint8Array): boolean {
    for (let at = 0, trigram = 0; at < needle.length; at++) {
      trigram = (trigram << 8) | (needle[at] as number) | FOLD;
      const bit = hash(trigram) >>> this.#shift;
      if (at >= 2 && !((this.#bits[bit >>> 5] as number) & (1 << bit))) return false;
    }
    return true;
  }
}
