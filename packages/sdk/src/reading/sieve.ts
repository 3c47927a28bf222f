import { FOLD, Trigrams } from './trigrams.ts';

/** With a shorter window, sieving costs more than it saves. */
const MIN_WINDOW = 3;
/** These bound the comparisons at any one place in a file. */
const MAX_WINDOW = 24;
const MAX_NEEDLES = 16;

/** A file's trigrams, or until then the share of its bytes that searches have looked at. */
const indexes = new WeakMap<Uint8Array, Trigrams | number>();

/** A file is indexed once searching it has cost as much as indexing does, so one search alone never pays for that. */
function indexOf(bytes: Uint8Array, stride: number): Trigrams | undefined {
  const known = indexes.get(bytes) ?? 0;
  if (known instanceof Trigrams) return known;
  const index = known < 1 ? undefined : new Trigrams(bytes);
  indexes.set(bytes, index ?? known + 1 / stride);
  return index;
}

const pairAt = (bytes: Uint8Array, end: number): number =>
  (((bytes[end - 1] as number) | FOLD) << 8) | (bytes[end] as number) | FOLD;

/** The longest stretch that is the same in a file's bytes as in its text, whatever its line ends. */
function plainPart(needle: string): string {
  return needle.split(/[^\t -~]/).reduce((longest, part) => (part.length > longest.length ? part : longest));
}

/** How many bytes a sieve for these needles looks at in one step. */
export function reach(needles: string[]): number {
  if (needles.length > MAX_NEEDLES) return 0;
  return Math.min(MAX_WINDOW, ...needles.map((needle) => plainPart(needle).length));
}

/**
 * Rules out the files that hold none of some texts in any case, without decoding them. It is Wu and Manber's search:
 * the last two bytes of a window say how far the window can move, which is usually its whole length.
 */
export class Sieve {
  readonly #needles: Uint8Array[];
  readonly #shifts = new Uint8Array(1 << 16);

  private constructor(
    needles: string[],
    private readonly window: number,
  ) {
    const folded = (needle: string) => new TextEncoder().encode(needle).map((byte) => byte | FOLD);
    this.#needles = needles.map((needle) => folded(plainPart(needle).slice(0, MAX_WINDOW)));
    this.#shifts.fill(window - 1);
    for (let end = 1; end < window; end++) {
      for (const needle of this.#needles) this.#shifts[pairAt(needle, end)] = window - 1 - end;
    }
  }

  /** None if the needles would not make a search quicker. */
  static for(needles: string[]): Sieve | undefined {
    const window = reach(needles);
    return window < MIN_WINDOW ? undefined : new Sieve(needles, window);
  }

  /** The bytes must never change. */
  passes(bytes: Uint8Array): boolean {
    const index = indexOf(bytes, this.window - 1);
    return (!index || this.#needles.some((needle) => index.mayHold(needle))) && this.#scan(bytes);
  }

  #scan(bytes: Uint8Array): boolean {
    const shifts = this.#shifts;
    const stride = this.window - 1;
    for (let end = stride; end < bytes.length; ) {
      const shift = shifts[pairAt(bytes, end)] as number;
      // A branch of its own, so that the processor can run ahead without waiting for the table.
      if (shift === stride) end += stride;
      else if (shift > 0) end += shift;
      else if (this.#hasNeedleAt(bytes, end++ - stride)) return true;
    }
    return false;
  }

  #hasNeedleAt(bytes: Uint8Array, start: number): boolean {
    for (const needle of this.#needles) {
      const length = Math.min(needle.length, bytes.length - start);
      let same = 0;
      while (same < length && ((bytes[start + same] as number) | FOLD) === needle[same]) same++;
      if (same === needle.length) return true;
    }
    return false;
  }
}
