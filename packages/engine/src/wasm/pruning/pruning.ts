import { projectPath, type RustcDiagnostic, type RustcSpan, wording } from '../../diagnostics.ts';
import { type Node, parseTree } from '../../edition/tree.ts';
import { holds, type Item, isUsedUnnamed, itemsOf, mentions, namesOf, testsIn, without } from './items.ts';

/** A feature such as serde's `derive` brings macros that no error ties to its crate. */
export const NO_MACRO = /cannot find (derive macro|attribute)/;

/**
 * Takes out of a test program what needs a missing crate, and then what needs that, so that its other tests can run.
 * The compiler's errors say where.
 */
export class Pruning {
  /** To be compiled in place of the files with these paths. */
  readonly sources: Record<string, string>;
  /** The tests that were taken out. */
  readonly tests: string[] = [];
  readonly #texts: Record<string, string>;
  /** What the missing crates, and all that was taken out, are called. */
  readonly #lost: Set<string>;
  #lostUnnamed = false;

  constructor(crates: string[], texts: Record<string, string>, sources: Record<string, string> = {}) {
    this.#lost = new Set(crates);
    this.#texts = texts;
    this.sources = { ...sources };
  }

  /** Whether an error can come of what is missing, and not of a mistake. */
  explains(error: RustcDiagnostic): boolean {
    const quoted = wording(error).match(/`[^`]*`/g) ?? [];
    const names = quoted.flatMap((text) => text.match(/\w+/g) ?? []);
    return this.#lostUnnamed || NO_MACRO.test(error.message) || names.some((name) => this.#lost.has(name));
  }

  /** Takes out the items that hold an error which it explains. False if there are none to take. */
  prune(errors: RustcDiagnostic[]): boolean {
    const spans = errors
      .filter((error) => this.explains(error))
      .flatMap((error) => error.spans.filter((span) => span.is_primary).map(outermost));
    const pathOf = (span: RustcSpan) => projectPath(span.file_name, this.#texts);
    let hasPruned = false;
    for (const path of new Set(spans.flatMap((span) => pathOf(span) ?? []))) {
      // The compiler, too, drops a byte order mark and reads CRLF as LF.
      const text = this.sources[path] ?? (this.#texts[path] ?? '').replace(/^\uFEFF|\r(?=\n)/g, '');
      const offsets = spans.filter((span) => pathOf(span) === path).map((span) => offsetOf(span, text));
      const taken = this.#take(parseTree(text), offsets);
      hasPruned ||= taken.length > 0;
      this.tests.push(...taken.flatMap(testsIn).map((name) => `${name} in ${path}`));
      this.sources[path] = taken.reduceRight((rest, { node }) => without(rest, node), text);
    }
    return hasPruned;
  }

  /** In the order of the text. */
  #take(file: Node, offsets: number[]): Item[] {
    const items = itemsOf(file);
    const at = (offset: number) => items.findLast(({ node }) => holds(node, { from: offset, to: offset + 1 }));
    const taken = new Set(offsets.flatMap((offset) => at(offset) ?? []));
    for (const { node, scope } of taken) {
      const names = namesOf(node).filter((name) => name !== '_');
      for (const name of names) this.#lost.add(name);
      this.#lostUnnamed ||= isUsedUnnamed(node);
      if (node.parent?.parent?.name === 'ImplItem') continue;
      // These might compile all the same, and mean something else by the name, as with `assert_eq`.
      for (const item of items) {
        if (!item.hasParts && holds(scope, item.node) && mentions(item.node, names)) taken.add(item);
      }
    }
    const wholes = [...taken].filter(({ hasParts }) => hasParts);
    return items.filter(
      (item) => taken.has(item) && !wholes.some((each) => each !== item && holds(each.node, item.node)),
    );
  }
}

function outermost(span: RustcSpan): RustcSpan {
  return span.expansion ? outermost(span.expansion.span) : span;
}

function offsetOf({ line_start, column_start }: RustcSpan, text: string): number {
  const lines = text.split('\n', line_start);
  const before = [...(lines.pop() ?? '')].slice(0, column_start - 1).join('');
  return [...lines, before].join('\n').length;
}
