import type { Crate } from './crate.ts';
import { rewriteIfLet, rewriteTail } from './drop-order.ts';
import { Edits } from './edits.ts';
import { rewriteExtension } from './extension.ts';
import { hasOwnBraces, keepAssertion, refuseMacro, rewriteFragments, treatment } from './macros.ts';
import { rewriteSyntax } from './newer-syntax.ts';
import { rewriteLoop } from './prelude.ts';
import { child, enclosing, type Node } from './tree.ts';

/** Nothing is dropped while a constant is evaluated, and its temporaries must stay where they are to live for ever. */
const CONSTANT = /^(ConstItem|StaticItem|ConstBlock|TypeArgList|ArrayType|EnumVariant|ConstParameter)$/;
const BODY = /^(FunctionItem|ClosureExpression)$/;

/** Makes the edits that a node and all inside it need. */
export function rewrite(node: Node, crate: Crate, edits: Edits, constant = false): void {
  if (node.name === 'MacroInvocation') {
    rewriteInvocation(node, crate, edits, constant);
    return;
  }
  rewriteSyntax(node, edits);
  if (!constant) rewriteCode(node, crate, edits);
  // In `thread_local!` and its like, a static's value is made at run time.
  const staysConstant = CONSTANT.test(node.name)
    ? node.parent?.name !== 'MacroArguments' || node.name === 'ConstBlock'
    : constant && !BODY.test(node.name);
  for (const each of node.children) rewrite(each, crate, edits, staysConstant);
}

function rewriteCode(node: Node, crate: Crate, edits: Edits): void {
  const { is2024, definitions, adaptsLoops } = crate;
  if (node.name === 'LetDeclaration') rewriteExtension(node, crate, edits);
  else if (node.name === 'ForExpression' && adaptsLoops) {
    // An exported macro may expand in a crate without the adapter.
    if (!enclosing(node, /^Transcriber$/)) rewriteLoop(node, edits);
  } else if (node.name === 'IfExpression' && is2024) rewriteIfLet(node, edits);
  else if (/^(Block|Transcriber)$/.test(node.name) && is2024) {
    const invocation = enclosing(node, /^(MacroInvocation|Transcriber)$/);
    const doubtful = invocation?.name === 'MacroInvocation' && hasOwnBraces(invocation, definitions);
    if (!doubtful || child(node, 'LetDeclaration')) rewriteTail(node, edits);
  } else if (node.name === 'MacroArguments' && is2024 && child(node, 'LetDeclaration')) rewriteTail(node, edits);
}

function rewriteInvocation(invocation: Node, crate: Crate, edits: Edits, constant: boolean): void {
  const how = treatment(invocation, crate.definitions);
  if (how === 'leave') return;
  // A macro that quotes its arguments would show the adapter.
  const [inner, context] = how === 'refuse' ? [new Edits(), { ...crate, adaptsLoops: false }] : [edits, crate];
  const before = inner.count;
  if (crate.is2024) rewriteFragments(invocation, crate.definitions, inner);
  for (const each of invocation.children) rewrite(each, context, inner, constant);
  if (inner.count === before) return;
  if (how === 'refuse') refuseMacro(invocation, 'the temporaries of a block or `if let`', edits);
  else keepAssertion(invocation, edits);
}
