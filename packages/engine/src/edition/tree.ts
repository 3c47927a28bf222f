import type { SyntaxNode, Tree } from '@lezer/common';
import { children, parseRust } from '../debug/syntax.ts';

/** A syntax node. Unlike the parser's own, it reaches into the arguments and definitions of macros. */
export interface Node {
  name: string;
  from: number;
  to: number;
  text: string;
  parent?: Node;
  children: Node[];
  /** Whether the parser failed between its children. */
  hasError?: boolean;
  /** Whether the parser failed somewhere in it, not counting inside macros. */
  broken: boolean;
  /** In a `Transcriber`, where each `$( … )*` lies. */
  repetitions?: Range[];
}

export interface Range {
  from: number;
  to: number;
}

const ERROR = '⚠';
const TOKENS = /^(Parenthesized|Bracketed|Braced)Tokens$/;

/** Tokens without any of this hold nothing to rewrite. */
const WORTH_PARSING = /\{|\bunsafe\b|\buse\s*<|\$/;

/** What the grammar lacks, and what can be left out here. */
const UNKNOWN_SYNTAX = [
  // The dots of a pattern such as `1..`, and a bound that begins with a lifetime.
  /(?<=[\w'])\.\.(?=\s*(=>|if\b|[|),\]]))/g,
  /(?<=\b(impl|dyn)\s+)'\w+ *\+/g,
  // Each later `let PATTERN =` of a chain.
  /(?<=&&\s*)let\b(\.\.=|'.'|"[^"\n]*"|[^=";])*?(?<!\.\.)=/g,
];

function parse(text: string): Tree {
  const known = UNKNOWN_SYNTAX.reduce((rest, syntax) => rest.replace(syntax, (each) => ' '.repeat(each.length)), text);
  // Nor does it know `_` in an assignment or as an array's length.
  return parseRust(known.replace(/\b_\b/g, 'x'));
}

export function parseTree(text: string): Node {
  return convert(parse(text).topNode, text, 0);
}

function shell(syntax: SyntaxNode, text: string, shift: number, parent?: Node): Node {
  const [from, to] = [syntax.from + shift, syntax.to + shift];
  return { name: syntax.name, from, to, text: text.slice(from, to), parent, children: [], broken: false };
}

function convert(syntax: SyntaxNode, text: string, shift: number, parent?: Node): Node {
  const node = shell(syntax, text, shift, parent);
  if (TOKENS.test(node.name) && parent?.name === 'MacroInvocation') {
    node.name = 'MacroArguments';
    if (WORTH_PARSING.test(node.text)) graft(node, syntax, text, shift);
  } else if (TOKENS.test(node.name) && parent?.name === 'MacroRule' && syntax.prevSibling) {
    node.name = 'Transcriber';
    node.repetitions = repetitionsIn(syntax, shift);
    graft(node, syntax, text, shift);
  } else if (!TOKENS.test(node.name)) {
    node.children = children(syntax).map((child) => convert(child, text, shift, node));
    node.hasError = !!syntax.getChild(ERROR);
    node.broken = node.hasError || node.children.some(({ broken }) => broken);
  }
  return node;
}

/** Parses a macro's tokens as a list of expressions or as statements, whichever fits, or else each group in them. */
function graft(node: Node, tokens: SyntaxNode, text: string, shift: number): void {
  const opening = 'const _:()=';
  const inside = maskedBy(node).slice(1, -1);
  for (const [open, close] of node.name === 'MacroArguments' ? ['[]', '{}'] : ['{}']) {
    const list = parse(`${opening}${open}${inside}${close};`).resolve(opening.length, 1).parent;
    if (!list || list.to !== opening.length + node.text.length) continue;
    const parsed = convert(list, text, node.from - opening.length, node);
    node.children = parsed.children;
    node.hasError = parsed.hasError;
    for (const child of node.children) child.parent = node;
    if (!parsed.broken) return;
  }
  if (node.name === 'Transcriber') return;
  node.children = children(tokens).flatMap((group) => {
    if (!TOKENS.test(group.name)) return [];
    const inner = shell(group, text, shift, node);
    inner.name = group.name === 'BracedTokens' ? 'Block' : 'MacroArguments';
    if (WORTH_PARSING.test(inner.text)) graft(inner, group, text, shift);
    return inner;
  });
}

function repetitionsIn(syntax: SyntaxNode, shift: number): Range[] {
  const own = syntax.name === 'TokenRepetition' ? [{ from: syntax.from + shift, to: syntax.to + shift }] : [];
  return [...own, ...children(syntax).flatMap((child) => repetitionsIn(child, shift))];
}

/** A node's text as ordinary Rust of the same length: repetitions stand once, and metavariables are names or blocks. */
function maskedBy(node: Node): string {
  const transcriber = enclosing(node, /^Transcriber$/);
  if (!transcriber) return node.text;
  let masked = node.text;
  for (const { from, to } of transcriber.repetitions ?? []) {
    if (from < node.from || to > node.to) continue;
    const [start, end] = [from - node.from, to - node.from];
    const blanked = masked.slice(start, end).replace(/^\$\s*\(|\)[^)]*$/g, (marks) => ' '.repeat(marks.length));
    masked = masked.slice(0, start) + blanked + masked.slice(end);
  }
  const rule = transcriber.parent?.text ?? '';
  return masked.replace(/\$(\w+)/g, (whole, name: string) => {
    const fragment = new RegExp(`\\$${name}\\s*:\\s*(block|vis)\\b`).exec(rule)?.[1];
    if (!fragment) return `_${name}`;
    return fragment === 'block' ? `${'{'.padEnd(name.length)}}` : ' '.repeat(whole.length);
  });
}

/** The node itself or its nearest ancestor of this kind. */
export function enclosing(node: Node | undefined, kind: RegExp): Node | undefined {
  return !node || kind.test(node.name) ? node : enclosing(node.parent, kind);
}

export function child(node: Node, name: string): Node | undefined {
  return node.children.find((each) => each.name === name);
}

export function* walk(node: Node): Generator<Node> {
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    yield next;
    for (const each of next.children.toReversed()) pending.push(each);
  }
}

/** Where an item can be added to a file, even one with a syntax error. */
export function placeForItem(file: Node): number | undefined {
  return file.children.findLast(({ name, broken }) => /Item$|Declaration$/.test(name) && !broken)?.to;
}

/** `vec` for `std::vec![…]`. */
export function macroName(invocation: Node): string {
  return /(\w+)\s*$/.exec(invocation.children[0]?.text ?? '')?.[1] ?? '';
}

/** The end of the token before a statement. Code that goes there leaves the statement's columns as they are. */
export function anchor(node: Node): number {
  const siblings = node.parent?.children ?? [];
  const before = siblings[siblings.indexOf(node) - 1];
  return before?.to ?? (node.parent ? anchor(node.parent) : node.from);
}
