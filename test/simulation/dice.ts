import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** Seeded choices. */
export class Dice {
  private readonly generator;

  constructor(seed: number) {
    this.generator = xoroshiro128plus(seed);
    // Neighbouring seeds start out alike.
    this.generator.jump();
  }

  /** From 0 up to 1. */
  readonly fraction = () => (this.generator.next() >>> 0) / 2 ** 32;

  /** Both ends included. */
  between(low: number, high: number) {
    return uniformInt(this.generator, low, high);
  }

  chance(probability: number) {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]) {
    return choices[Math.floor(this.fraction() * choices.length)]!;
  }

  fill<T extends ArrayBufferView>(view: T) {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    for (let at = 0, word = 0; at < bytes.length; at++, word >>>= 8) {
      if (at % 4 === 0) word = this.generator.next();
      bytes[at] = word;
    }
    return view;
  }

  bytes(length: number) {
    return this.fill(new Uint8Array(length));
  }
}
