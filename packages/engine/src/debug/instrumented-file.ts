import { DEBUG_CRATE } from './crate.ts';
import { type Binding, type Body, type Site, survey } from './survey.ts';

export interface Checkpoint extends Site {
  id: number;
  path: string;
  line: number;
  lastLine: number;
}

/** One local, read at one checkpoint. Its number in a pause message is its index in the checkpoint's `bindings`. */
export interface Capture {
  checkpoint: Checkpoint;
  binding: Binding;
}

interface Insertion {
  at: number;
  code: string;
  capture?: Capture;
}

/** Where an insertion ended up. Columns count code points from 1, as rustc's do. */
interface Placed {
  column: number;
  length: number;
  capture?: Capture;
}

/** With no leading `::`, which the 2015 edition takes for the crate's own root. */
const CRATE = DEBUG_CRATE.name;

const MAX_LOCALS = 32;

/** A copy of one file with checkpoints in it. Every line keeps its number. */
export class InstrumentedFile {
  readonly text: string;
  /** In source order. Those that the compiler objects to are taken out. */
  checkpoints: Checkpoint[];
  readonly #hidden = new Map<Checkpoint, Set<Binding>>();
  readonly #lineStarts: number[];
  #placed = new Map<number, Placed[]>();

  constructor(path: string, text: string, firstId: number) {
    this.text = text;
    this.#lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    this.checkpoints = survey(text).map((site, index) => {
      return { ...site, id: firstId + index, path, line: this.lineAt(site.from), lastLine: this.lineAt(site.to) };
    });
  }

  lineAt(offset: number): number {
    let [low, high] = [0, this.#lineStarts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  hide(checkpoint: Checkpoint, binding: Binding): void {
    this.#hidden.set(checkpoint, (this.#hidden.get(checkpoint) ?? new Set()).add(binding));
  }

  captures(checkpoint: Checkpoint): Binding[] {
    // A long function would otherwise grow with the square of its length.
    return checkpoint.bindings.slice(-MAX_LOCALS).filter((binding) => !this.#hidden.get(checkpoint)?.has(binding));
  }

  render(secret: number): string {
    const entered = new Set<Body>();
    const insertions = this.checkpoints.flatMap((checkpoint) => {
      const first = !entered.has(checkpoint.body);
      entered.add(checkpoint.body);
      return this.#insertions(checkpoint, first, secret);
    });
    this.#placed = new Map();
    let [output, copied, column] = ['', 0, 1];
    for (const { at, code, capture } of insertions.sort((a, b) => a.at - b.at)) {
      const original = this.text.slice(copied, at);
      const newline = original.lastIndexOf('\n');
      column = (newline < 0 ? column : 1) + [...original.slice(newline + 1)].length;
      const placed = this.#placed.get(this.lineAt(at)) ?? [];
      const length = [...code].length;
      placed.push({ column, length, capture });
      this.#placed.set(this.lineAt(at), placed);
      [output, copied, column] = [output + original + code, at, column + length];
    }
    return output + this.text.slice(copied);
  }

  /** The capture at a position of the latest rendering. */
  captureAt(line: number, column: number): Capture | undefined {
    return this.#placed.get(line)?.find((each) => each.column <= column && column < each.column + each.length)?.capture;
  }

  originalColumn(line: number, column: number): number {
    const before = this.#placed.get(line)?.filter((each) => each.column < column) ?? [];
    return before.reduce((result, each) => result - Math.min(each.length, column - each.column), column);
  }

  #insertions(checkpoint: Checkpoint, entersBody: boolean, secret: number): Insertion[] {
    const { id, anchor: at, body, needsBraces, bindings } = checkpoint;
    const enter = `let __frame = ${CRATE}::enter(${!body.isAsync});`;
    const opening = body.isAsync ? `{${enter}` : entersBody ? enter : '';
    // Newest first: reading an old local must not be what keeps a newer borrow of it alive.
    const captures = this.captures(checkpoint)
      .reverse()
      .map((binding) => ({
        at,
        code: `.local(${bindings.lastIndexOf(binding)},&${binding.name})`,
        capture: { checkpoint, binding },
      }));
    return [
      { at, code: `${needsBraces ? '{' : ''}${opening}if ${CRATE}::reach(${id}){${CRATE}::pause(${secret})` },
      ...captures,
      { at, code: `.wait()}${body.isAsync ? '}' : ''};` },
      ...(needsBraces ? [{ at: checkpoint.to, code: '}' }] : []),
    ];
  }
}
