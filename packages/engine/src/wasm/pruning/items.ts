import { child, type Node, type Range, walk } from '../../edition/tree.ts';
import { tokenize } from '../doctests/tokens.ts';

/** The parts of a file that can be taken out one by one. */

/** Never true, so the compiler drops the item that follows before it looks at anything in it. */
const NEVER = '#[cfg(any())] ';

const NO_ITEM = /^(InnerAttribute|EmptyStatement|[{},;])$/;
const TEST_ATTRIBUTE = /#\s*\[\s*(\w+\s*::\s*)*(\w*test\w*|quickcheck|bench)\b/;

/** An item of a module, a type's own method, or one entry in the list of a `use`. */
export interface Item {
  node: Node;
  /** The module that it is in. */
  scope: Node;
  /** The names of the modules around it in its file. */
  modules: string[];
  /** Whether the items after it are its methods or entries. */
  hasParts: boolean;
}

export function holds(outer: Range, inner: Range): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

function withoutAttributes(node: Node): Node {
  return node.name === 'AttributeItem' ? (node.children.at(-1) ?? node) : node;
}

/** In the order of the text, without those that have been taken out. */
export function itemsOf(list: Node, scope = list, modules: string[] = []): Item[] {
  return list.children.flatMap((node): Item[] => {
    if (NO_ITEM.test(node.name) || node.text.startsWith(NEVER)) return [];
    const item = withoutAttributes(node);
    const body = child(item, 'DeclarationList');
    if (body && item.name === 'ModItem') return itemsOf(body, body, [...modules, ...namesOf(node)]);
    const methods = item.name === 'ImplItem' && !child(item, 'for') ? body : undefined;
    const parts = methods ?? child(child(item, 'ScopedUseList') ?? item, 'UseList');
    return [{ node, scope, modules, hasParts: !!parts }, ...(parts ? itemsOf(parts, scope, modules) : [])];
  });
}

function isImport(node: Node): boolean {
  return /^(Use|ExternCrate)Declaration$/.test(withoutAttributes(node).name) || node.parent?.name === 'UseList';
}

/** What other code calls it. Nothing names a `Drop`, so that stands for its type. */
export function namesOf(node: Node): string[] {
  const item = withoutAttributes(node);
  if (isImport(node)) {
    const bound = [...walk(item)].filter(({ name }) => name === 'BoundIdentifier').map(({ text }) => text);
    const modules = Array.from(item.text.matchAll(/(\w+)\s*::\s*\{[^{]*?\bself\b/g), ([, name = '']) => name);
    return [...(bound.length > 0 ? bound : [child(item, 'Identifier')?.text ?? []].flat()), ...modules];
  }
  if (item.name === 'ImplItem') return /\bDrop\s+for\s+(\w+)/.exec(item.text)?.slice(1) ?? [];
  if (item.name === 'MacroInvocation' || TEST_ATTRIBUTE.test(node.text.slice(0, item.from - node.from))) return [];
  return [item.children.find(({ name }) => /^(Bound|Type)?Identifier$/.test(name))?.text ?? []].flat();
}

/** Whether code can rely on it without naming it: a glob, what may be a trait, an `impl`, or whatever a macro defines. */
export function isUsedUnnamed(node: Node): boolean {
  if (isImport(node)) return /\*|\bmacro_use\b|\bself\b|\b[A-Z]/.test(node.text);
  return /^(ImplItem|TraitItem|MacroInvocation|ForeignModItem|ModItem)$/.test(withoutAttributes(node).name);
}

/** Whether it has one of these names on its own, and not as a field or further along a path. */
export function mentions(node: Node, names: string[]): boolean {
  if (!names.some((name) => node.text.includes(name))) return false;
  const isQualified = (at: number) => /(::|[^.]\.)\s*$/.test(node.text.slice(Math.max(0, at - 80), at));
  return tokenize(node.text).some(({ text, from }) => names.includes(text) && !isQualified(from));
}

/** A test function, or those that are written out in the call of a macro. */
export function testsIn({ node, modules }: Item): string[] {
  const tests = node.text.matchAll(new RegExp(`${TEST_ATTRIBUTE.source}.*?\\bfn\\s+(?<name>\\w+)`, 'gs'));
  return Array.from(tests, ({ groups }) => [...modules, groups?.name].join('::'));
}

/** Every line keeps its number. */
export function without(text: string, { from, to, parent }: Node): string {
  if (parent?.name !== 'UseList') return text.slice(0, from) + NEVER + text.slice(from);
  const comma = parent.children.find((each) => each.from >= to && each.name === ',');
  const end = comma?.to ?? to;
  return text.slice(0, from) + text.slice(from, end).replace(/./gu, ' ') + text.slice(end);
}
