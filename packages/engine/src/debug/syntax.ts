import type { SyntaxNode, Tree } from '@lezer/common';
import { parser } from '@lezer/rust';

export function parseRust(text: string): Tree {
  // The grammar knows few letters beyond ASCII.
  return parser.parse(text.replace(/(?![\0-\x7f])\p{ID_Continue}/gu, (letter) => 'x'.repeat(letter.length)));
}

const INCLUDED = /include_(?:str|bytes)!\s*\(\s*"(?:[^"]*\/)?([^"/]+)"/g;

/** The names of the files that these sources embed as data. */
export function embeddedNames(texts: string[]): string[] {
  return texts.flatMap((text) => Array.from(text.matchAll(INCLUDED), ([, name = '']) => name));
}

/** Without comments. */
export function children(node: SyntaxNode): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) if (!child.type.isSkipped) found.push(child);
  return found;
}

function descendants(node: SyntaxNode, wanted: (node: SyntaxNode) => boolean): SyntaxNode[] {
  return wanted(node) ? [node] : children(node).flatMap((child) => descendants(child, wanted));
}

const AFTER_PATTERN = [':', '=', '=>', 'in', 'Guard'];

/** The names bound by the pattern among these parts of a `let`, `for`, arm or parameter. */
export function bindingsIn(parts: SyntaxNode[], text: string): string[] {
  const end = parts.findIndex(({ name }) => AFTER_PATTERN.includes(name));
  const names = parts
    .slice(0, end < 0 ? undefined : end)
    .flatMap((part) => descendants(part, ({ name }) => name === 'BoundIdentifier' || name === 'self'))
    .map(({ from, to }) => text.slice(from, to));
  // The grammar cannot tell a binding from a constant such as `None`; their case does.
  return [...new Set(names)].filter((name) => !/^[A-Z]/.test(name));
}

/** In these, a variable is used as a whole. `x.field` or `let _ = x` may capture a part of it, or nothing. */
const WHOLE_USE = /^(ArgList|(Binary|Reference|Unary|Index|Try|For|Call|Return|Range)Expression|ExpressionStatement)$/;

/** Whether a closure certainly captures all of an outer variable. */
export function usesWhole(closure: SyntaxNode, name: string, text: string): boolean {
  const source = ({ from, to }: SyntaxNode) => text.slice(from, to);
  const named = (kind: RegExp) => descendants(closure, (node) => kind.test(node.name) && source(node) === name);
  if (named(/^BoundIdentifier$/).length > 0) return false;
  const printed = descendants(closure, (node) => node.name === 'MacroInvocation').some(
    (call) => FORMATTING.test(source(call)) && new RegExp(`[^{]\\{${name}[:}]|,\\s*${name}\\s*[,)]`).test(source(call)),
  );
  return printed || named(/^(Identifier|self)$/).some(isWholeUse);
}

const FORMATTING = /^(e?print(ln)?|format|write(ln)?|panic|assert(_eq|_ne)?)!/;

function isWholeUse({ parent }: SyntaxNode): boolean {
  if (!parent) return false;
  // The receiver of a method.
  if (parent.name === 'FieldExpression') return parent.nextSibling?.name === 'ArgList';
  return WHOLE_USE.test(parent.name) || (parent.name === 'AssignmentExpression' && !!parent.getChild('UpdateOp'));
}
