import type { Range } from './tree.ts';

/** Comments around all that is added, by which it is found again in whatever the compiler quotes. */
const [OPEN, CLOSE] = [' /*<crabrix*/', '/*crabrix>*/'];
const [HIDE, SHOW] = [' /*<crabrix|', '|crabrix>*/'];
const ADDED = / ?\/\*<crabrix\*\/.*?\/\*crabrix>\*\/| ?\/\*<crabrix\||\|crabrix>\*\//g;

export const REFUSAL = 'The wasm engine cannot do what a current Rust does with ';

interface Insertion {
  at: number;
  code: string;
  /** Orders insertions at one place: what closes comes first, innermost first, and then what opens. */
  rank: number;
}

/** Changes to one file. All are insertions within a line, so every line keeps its number. */
export class Edits {
  readonly #insertions: Insertion[] = [];

  get count(): number {
    return this.#insertions.length;
  }

  wrap({ from, to }: Range, before: string, after: string): void {
    this.insert(from, before);
    this.#insertions.unshift({ at: to, code: OPEN + after + CLOSE, rank: -1 - from });
  }

  insert(at: number, code: string): void {
    this.#insertions.push({ at, code: OPEN + code + CLOSE, rank: this.count });
  }

  /** Turns a range into a comment. */
  replace({ from, to }: Range, code = ''): void {
    if (code) this.insert(from, code);
    this.#insertions.push({ at: from, code: HIDE, rank: this.count });
    this.#insertions.push({ at: to, code: SHOW, rank: Number.MIN_SAFE_INTEGER });
  }

  apply(text: string): string {
    let [output, copied] = ['', 0];
    for (const { at, code } of this.#insertions.toSorted((a, b) => a.at - b.at || a.rank - b.rank)) {
      output += text.slice(copied, at) + code;
      copied = at;
    }
    return output + text.slice(copied);
  }
}

/** An error that arises only if the code around it is compiled, and which ends the job as `unsupported`. */
export function refusal(what: string): string {
  return `::core::compile_error!{${JSON.stringify(REFUSAL + what)}}`;
}

export function withoutAdditions(text: string): string {
  return text.replace(ADDED, '');
}

/** Where a line has added code, in code points from 0. */
export function additionsIn(line: string): Range[] {
  return Array.from(line.matchAll(ADDED), ({ 0: added, index }) => {
    const from = [...line.slice(0, index)].length;
    return { from, to: from + [...added].length };
  });
}

/** Where an offset into a line would be without these additions. */
export function originalOffset(additions: Range[], offset: number): number {
  return additions.reduce((result, { from, to }) => result - Math.max(0, Math.min(to, offset) - from), offset);
}
