import type { SyntaxNode } from '@lezer/common';
import { bindingsIn, children, parseRust, usesWhole } from './syntax.ts';

/** A function, closure or async block. Positions are offsets into the file's text. */
export interface Body {
  name: string;
  from: number;
  to: number;
  isAsync: boolean;
}

export interface Binding {
  name: string;
  /** Where its scope ends. */
  to: number;
}

/** A place to pause: just before a statement, or before the bare expression of a match arm or closure. */
export interface Site {
  body: Body;
  from: number;
  to: number;
  /** The end of the token before. Code that goes there leaves the statement's columns as they are. */
  anchor: number;
  /** The end of the enclosing block. */
  blockEnd: number;
  needsBraces: boolean;
  /** The names in scope, oldest first. */
  bindings: Binding[];
}

interface Context {
  /** Undefined among items and in constants, where nothing runs that could pause. */
  body?: Body;
  /** The enclosing `impl` or `trait`, as a prefix. */
  owner: string;
  scope: Binding[];
}

const STATEMENT = /^(ExpressionStatement|LetDeclaration|MacroInvocation)$/;
const CONSTANT = /^(ConstItem|StaticItem|ConstBlock|EnumItem|TypeArgList|TypeParamList|ArrayType|MacroDefinition)$/;

/**
 * Finds where a file can pause, in source order, and which names are in scope there. The parser recovers from syntax
 * that it does not know; where that goes wrong, the compiler objects to the result.
 */
export function survey(text: string): Site[] {
  const sites: Site[] = [];
  const source = ({ from, to }: SyntaxNode) => text.slice(from, to);

  function declare(context: Context, pattern: SyntaxNode[], to: number): Context {
    const fresh = bindingsIn(pattern, text).map((name) => ({ name, to }));
    const kept = context.scope.filter((old) => !fresh.some(({ name }) => name === old.name));
    return { ...context, scope: [...kept, ...fresh] };
  }

  function mark(node: SyntaxNode, { body, scope }: Context, anchor: number, block?: SyntaxNode): void {
    const { from, to } = node;
    if (body) sites.push({ body, from, to, anchor, blockEnd: block?.to ?? to, needsBraces: !block, bindings: scope });
  }

  /** Returns the context that follows the node, which has more names after a `let`. */
  function visit(node: SyntaxNode, context: Context): Context {
    const parts = children(node);
    if (CONSTANT.test(node.name)) visitAll(parts, { owner: '', scope: [] });
    else if (node.name === 'FunctionItem') visitFunction(node, context.owner);
    else if (node.name === 'ClosureExpression' || node.name === 'AsyncBlock') visitClosure(node, parts, context);
    else if (node.name === 'Block') visitBlock(node, parts, context);
    else if (node.name === 'ImplItem' || node.name === 'TraitItem') {
      const type = node.name === 'TraitItem' ? node.getChild('TypeIdentifier') : node.getChildren('Type').at(-1);
      visitAll(parts, { owner: type ? `${source(type).replace(/<.*/s, '')}::` : '', scope: [] });
    } else if (node.name === 'LetDeclaration') {
      visitAll(parts, context);
      return declare(context, parts, scopeOf(node).to);
    } else if (node.name === 'LetChain' || node.name === 'Guard') {
      return parts.reduce((inner, part) => visit(part, inner), context);
    } else if (node.name === 'IfExpression' || node.name === 'WhileExpression') {
      parts.reduce((inner, part) => (part.name === 'else' ? context : visit(part, inner)), context);
    } else if (node.name === 'ForExpression') {
      const inner = declare(context, parts, node.to);
      for (const part of parts) visit(part, part === parts.at(-1) ? inner : context);
    } else if (node.name === 'MatchArm') {
      const guard = node.getChild('Guard');
      const bound = declare(context, parts, node.to);
      visitValue(parts[parts.findIndex((part) => part.name === '=>') + 1], guard ? visit(guard, bound) : bound);
    } else if (node.name === 'ArrayExpression' && node.getChild(';')) visitAll(parts.slice(0, 2), context);
    else visitAll(parts, context);
    return context;
  }

  function visitAll(nodes: SyntaxNode[], context: Context): void {
    for (const node of nodes) visit(node, context);
  }

  function visitValue(node: SyntaxNode | undefined, context: Context): void {
    if (!node) return;
    if (node.name !== 'Block' && node.name !== 'UnitExpression') mark(node, context, node.from);
    visit(node, context);
  }

  function visitBlock(block: SyntaxNode, parts: SyntaxNode[], outer: Context): void {
    let context = outer;
    let anchor = block.from;
    for (const part of parts) {
      const statement = part.name === 'AttributeItem' ? (part.lastChild ?? part) : part;
      // Of several `#[cfg]` blocks any may be the tail, which it would not be with a checkpoint after it.
      const followsTail =
        text[anchor - 1] === '}' && [part.prevSibling, part].every((each) => each && /^#\[cfg\(/.test(source(each)));
      if (STATEMENT.test(statement.name) && !followsTail) mark(part, context, anchor, block);
      context = visit(statement, context);
      anchor = part.to;
    }
  }

  function visitFunction(node: SyntaxNode, owner: string): void {
    const name = node.getChild('BoundIdentifier');
    const block = node.getChild('Block');
    if (!name || !block || node.getChild('const')) return;
    const body = { name: owner + source(name), from: node.from, to: node.to, isAsync: !!node.getChild('async') };
    visit(block, withParameters(node, { body, owner: '', scope: [] }));
  }

  function visitClosure(node: SyntaxNode, parts: SyntaxNode[], context: Context): void {
    if (!context.body) return;
    const isAsync = !!node.getChild('async');
    const body = {
      name: `${context.body.name}::{${isAsync ? 'async' : 'closure'}}`,
      from: node.from,
      to: node.to,
      isAsync,
    };
    // Naming anything else from outside would change what the closure captures, and so when that is dropped.
    const scope = context.scope.filter(({ name }) => usesWhole(node, name, text));
    visitValue(parts.at(-1), withParameters(node, { body, owner: '', scope }));
  }

  function withParameters(node: SyntaxNode, context: Context): Context {
    const list = node.getChild('ParamList');
    return (list ? children(list) : []).reduce(
      (inner, parameter) => declare(inner, children(parameter), node.to),
      context,
    );
  }

  visit(parseRust(text).topNode, { owner: '', scope: [] });
  return sites.sort((a, b) => a.from - b.from);
}

/** The `if`, `while`, arm or block that a `let` is a part of. */
function scopeOf(node: SyntaxNode): SyntaxNode {
  return node.parent && /^(Let|Guard|AttributeItem)/.test(node.name) ? scopeOf(node.parent) : node;
}
