import { child, type Node } from './tree.ts';

const LITERAL = /^(String|RawString|Char|Boolean|Integer|Float|UnitExpression)$/;
const PATH = /^(Identifier|ScopedIdentifier|self)$/;
const EXPRESSION = /Expression$|Block$|^(MacroInvocation|GenericFunction)$/;

/** These drop their own temporaries, or do once they are rewritten. */
const SELF_CONTAINED = /Block$|^(If|While|Loop|For|Closure)Expression$/;

/** These can use an operand in place, which puts a value in a temporary. Others move their operands. */
const BORROWING = /^(Field|Index|Unary|Reference|Binary|Match|Assignment)Expression$/;

export function operands(node: Node): Node[] {
  return node.children.flatMap((each) => {
    if (/^(ArgList|(Base)?FieldInitializer(List)?)$/.test(each.name)) return operands(each);
    return each.name !== 'MatchBlock' && [LITERAL, PATH, EXPRESSION].some((kind) => kind.test(each.name)) ? [each] : [];
  });
}

/** The expression that gives a block its value, with its attributes. */
export function tailStatement(block: Node): Node | undefined {
  const last = block.children.at(-2);
  if (last?.name === 'MacroInvocation') return last.text.endsWith(';') ? undefined : last;
  return last?.name === 'ExpressionStatement' && !child(last, ';') ? last : undefined;
}

export function expressionOf(statement: Node): Node {
  return (statement.name === 'ExpressionStatement' && statement.children.at(-1)) || statement;
}

/** What is left of `*a.b[c]` without its projections: `a`. */
export function base(node: Node): Node {
  const projects = /^(Field|Index|Parenthesized)Expression$/.test(node.name) || child(node, 'DerefOp');
  const [inner] = projects ? operands(node) : [];
  return inner ? base(inner) : node;
}

/** Only their case tells constants and constructors from variables and functions. */
export function isCapitalised(path: Node): boolean {
  return (
    /(^|::)\s*[A-Z]\w*(\s*::\s*<.*>)?$/s.test(path.text) && (PATH.test(path.name) || path.name === 'GenericFunction')
  );
}

export function isVariable(node: Node): boolean {
  return PATH.test(node.name) && !node.text.startsWith('$') && !isCapitalised(node);
}

export function isPath(node: Node): boolean {
  return PATH.test(node.name);
}

/** Whether using this in place, as a receiver or scrutinee is, may make a temporary. */
export function needsTemporary(node: Node): boolean {
  const root = base(node);
  return !(LITERAL.test(root.name) || isVariable(root)) || leavesTemporaries(node);
}

/** Whether evaluating this may leave temporaries for the code around it to drop. */
export function leavesTemporaries(node: Node): boolean {
  if (SELF_CONTAINED.test(node.name)) return false;
  if (/^(MacroInvocation|TryExpression|AwaitExpression)$/.test(node.name)) return true;
  if (PATH.test(node.name)) return /^\$\w+$/.test(node.text);
  if (child(node, 'ArithOp')) return operands(node).some(leavesTemporaries);
  return operands(node).some((operand, index) => {
    const calledValue = node.name === 'CallExpression' && index === 0 && /^(Call|Paren)/.test(operand.name);
    const inPlace = calledValue || BORROWING.test(node.name) || operand.parent?.name === 'BaseFieldInitializer';
    const root = inPlace && base(operand);
    return (root && !LITERAL.test(root.name) && !isVariable(root)) || leavesTemporaries(operand);
  });
}

/** Whether `&` of this may be promoted to a `'static` reference. */
export function isConstant(node: Node): boolean {
  if (LITERAL.test(node.name) || isCapitalised(node)) return true;
  if (node.name === 'MacroInvocation') return /^(concat|env|include_\w+|stringify|line|file|cfg)!/.test(node.text);
  if (PATH.test(node.name) || SELF_CONTAINED.test(node.name)) return /^(ConstBlock|ClosureExpression)$/.test(node.name);
  if (node.name === 'CallExpression' && !node.children.slice(0, 1).every(isCapitalised)) return false;
  const shorthand = child(child(node, 'FieldInitializerList') ?? node, 'ShorthandFieldInitializer');
  return !shorthand && operands(node).every(isConstant);
}
