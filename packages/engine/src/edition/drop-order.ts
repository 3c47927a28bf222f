import { type Edits, refusal } from './edits.ts';
import { expressionOf, leavesTemporaries, needsTemporary, operands, tailStatement } from './expressions.ts';
import { anchor, child, enclosing, macroName, type Node } from './tree.ts';

/**
 * Edition 2024 drops the temporaries of a block's tail before the block's variables, and those of an `if let` before
 * its `else`. This compiler does neither, but it has always dropped those of a match arm and of its guard. So such code
 * becomes an arm, which needs no labels and leaves `break`, `return` and `?` as they are.
 */
const [ARM, END_OF_ARM] = ['match(){_=>{', '}}'];

/** A block in one of these drops its tail's temporaries at its end in every edition. */
const DROPS_AT_END = /^(FunctionItem|AsyncBlock|MatchArm|(If|While|Loop|Closure)Expression)$/;

export function rewriteTail(block: Node, edits: Edits): void {
  const inTranscriber = block.name === 'Transcriber';
  const declares = block.children.slice(0, -2).some(mayDeclare);
  if (!declares && (inTranscriber || dropsAtEnd(block))) return;
  if (block.hasError) return;
  for (const statement of possibleTails(block)) {
    const tail = expressionOf(statement);
    if (statement.broken || !leavesTemporaries(tail) || isPinned(tail)) continue;
    // At the end of a macro these can declare variables for its caller.
    if (inTranscriber && (tail.name === 'MacroInvocation' || /^\$\w+$/.test(tail.text))) continue;
    const range = { from: pastRepetitions(tail, anchor(tail)), to: pastRepetitions(tail, tail.to) };
    if (inOneRepetition(tail, [range.from, range.to])) edits.wrap(range, ARM, END_OF_ARM);
    else edits.insert(block.from + 1, refusal('a block that ends inside a macro’s repetition'));
  }
}

export function rewriteIfLet(node: Node, edits: Edits): void {
  const [, condition, body, otherwise] = node.children;
  if (node.broken || !condition || !body || !scrutinees(condition).some(needsTemporary)) return;
  const chained = node.parent?.name === 'IfExpression' && node.parent.children.at(-1) === node;
  const leading = node.parent?.name === 'ExpressionStatement' && !enclosing(node, /^Transcriber$/);
  const range = { from: leading ? anchor(node) : node.from, to: node.to };
  if (!otherwise && (chained || isStatement(node))) return;
  if (!inOneRepetition(node, [node.from, body.from, otherwise?.from ?? node.to, node.to])) {
    edits.insert(body.from + 1, refusal('an `if let` whose `else` is in another repetition of a macro'));
  } else if (otherwise) {
    edits.wrap(range, `${chained ? '{' : ''}match(){_`, chained ? '}}' : '}');
    edits.insert(body.from, '=>');
    edits.replace(otherwise, '_=>');
  } else edits.wrap(range, ARM, END_OF_ARM);
}

/** Of a chain, all operands count, since the tree does not show which of them have a `let`. */
function scrutinees(condition: Node): Node[] {
  const links = (node: Node): Node[] => {
    if (node.name === 'LetDeclaration') return node.children.slice(-1).flatMap(links);
    return child(node, 'LogicOp')?.text === '&&' ? operands(node).flatMap(links) : [node];
  };
  return /^let\b|&&\s*let\b/.test(condition.text) ? links(condition) : [];
}

/** Whether a statement ends with this expression, so that its temporaries end there too. */
function isStatement({ parent }: Node): boolean {
  if (parent?.name !== 'ExpressionStatement' || parent.parent?.name !== 'Block') return false;
  const block = parent.parent;
  return !possibleTails(block).includes(parent) || (dropsAtEnd(block) && !block.children.slice(0, -2).some(mayDeclare));
}

function dropsAtEnd(block: Node): boolean {
  const owner = block.parent && /^(Unsafe|Labeled)Block$/.test(block.parent.name) ? block.parent : block;
  if (owner.parent?.name === 'ForExpression') return owner.parent.children.at(-1) === owner;
  return DROPS_AT_END.test(owner.parent?.name ?? '') || isStatement(owner);
}

const DECLARES_NOTHING = /^(e?print(ln)?|write(ln)?|(debug_)?assert(_eq|_ne)?|dbg|panic|todo)$/;

function mayDeclare(statement: Node): boolean {
  const inner = statement.name === 'AttributeItem' ? (statement.children.at(-1) ?? statement) : statement;
  const call = inner.name === 'ExpressionStatement' ? child(inner, 'MacroInvocation') : inner;
  if (call?.name === 'MacroInvocation') return !DECLARES_NOTHING.test(macroName(call));
  return inner.name === 'LetDeclaration' || inner.text.startsWith('$');
}

/** The tail, and what becomes the tail when `#[cfg]` takes away all that follows it. */
function possibleTails(block: Node): Node[] {
  const tails = [tailStatement(block) ?? []].flat();
  for (let index = block.children.length - 3; tails.at(-1)?.text.startsWith('#[cfg'); index--) {
    const before = block.children[index];
    if (before?.name !== 'ExpressionStatement' || child(before, ';')) break;
    tails.push(before);
  }
  return tails;
}

/** `pin!` keeps its value in a temporary that a `let` outside the block extends. */
function isPinned(tail: Node): boolean {
  return tail.name === 'MacroInvocation' && macroName(tail) === 'pin';
}

/** Moves a position out of the `$( … )*` that end right after it. */
function pastRepetitions(node: Node, position: number): number {
  const transcriber = enclosing(node, /^Transcriber$/);
  const ending = transcriber?.repetitions?.findLast(({ from, to }) => {
    const rest = transcriber.text.slice(position - transcriber.from, to - transcriber.from);
    return from < position && position < to && /^\s*\)[^)]*$/.test(rest);
  });
  return ending ? pastRepetitions(node, ending.to) : position;
}

function inOneRepetition(node: Node, positions: number[]): boolean {
  return (enclosing(node, /^Transcriber$/)?.repetitions ?? []).every(
    ({ from, to }) => new Set(positions.map((position) => from < position && position < to)).size === 1,
  );
}
