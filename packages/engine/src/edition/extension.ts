import type { Crate } from './crate.ts';
import type { Edits } from './edits.ts';
import { base, expressionOf, isCapitalised, isConstant, isPath, operands, tailStatement } from './expressions.ts';
import { anchor, child, enclosing, type Node } from './tree.ts';

interface Extended {
  value: Node;
  mutable: boolean;
  /** Whether this compiler would drop it at the end of the statement or sooner. */
  lost: boolean;
}

/**
 * A `let` keeps a temporary that it borrows alive. Current Rust does so through `if`, `match` and `Some(…)` too, and
 * through the arms that tails become. This compiler does not, so each such temporary gets a variable.
 */
export function rewriteExtension(declaration: Node, { is2024, dropping }: Crate, edits: Edits): void {
  const equals = declaration.children.findIndex(({ name }) => name === '=');
  const initialiser = declaration.children[equals + 1];
  if (declaration.broken || equals < 0 || !initialiser || !child(declaration, ';')) return;

  /** In the order in which they are made. */
  function extended(node: Node | undefined, lost: boolean): Extended[] {
    if (!node) return [];
    const within = (parts: Node[], loses = false) => parts.flatMap((part) => extended(part, lost || loses));
    const [first, ...rest] = operands(node);
    if (/^(Tuple|Array|Struct|TypeCast|Parenthesized)Expression$|^(Unsafe|Labeled)Block$/.test(node.name)) {
      return within(operands(node));
    }
    if (node.name === 'Block') return within([tailStatement(node) ?? []].flat().map(expressionOf), is2024);
    if (node.name === 'IfExpression') return within(node.children.slice(2), true);
    if (node.name === 'MatchExpression') {
      const arms = child(node, 'MatchBlock')?.children.filter(({ name }) => name === 'MatchArm') ?? [];
      return within(
        arms.flatMap((arm) => operands(arm).slice(-1)),
        true,
      );
    }
    if (node.name === 'CallExpression') return first && isCapitalised(first) ? within(rest, true) : [];
    if (node.name !== 'ReferenceExpression' || !first) return [];
    const value = base(first);
    const mutable = !!child(node, 'mut');
    const promoted = isConstant(value) && !value.text.match(/\w+/g)?.some((word) => dropping.has(word));
    const needsVariable = !isPath(value) && ((mutable && !/^\[\s*\]$/.test(value.text)) || !promoted);
    return [...extended(first, lost), ...(needsVariable ? [{ value, mutable, lost }] : [])];
  }

  const temporaries = extended(initialiser, false);
  if (!temporaries.some(({ lost }) => lost)) return;
  const statement = declaration.parent?.name === 'AttributeItem' ? declaration.parent : declaration;
  const conditions = statement.children.filter(({ name, text }) => name === 'Attribute' && /^#\[cfg\(/.test(text));
  const prefix = conditions.map(({ text }) => text.replaceAll('\n', ' ')).join('');
  const name = ({ from, to }: Node) => `__temporary_${from}_${to}`;
  const variables = temporaries.map(({ value, mutable }) => `${prefix}let ${mutable ? 'mut ' : ''}${name(value)};`);
  edits.insert(enclosing(statement, /^Transcriber$/) ? statement.from : anchor(statement), variables.join(''));
  for (const { value, mutable } of temporaries) {
    edits.wrap(value, `(*(${name(value)}=`, `,&${mutable ? 'mut ' : ''}${name(value)}).1)`);
  }
}
