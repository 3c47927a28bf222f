import { type Edits, refusal } from './edits.ts';
import { child, macroName, type Node, walk } from './tree.ts';

/** The standard library's macros that take expressions and never quote them. */
const EVALUATING =
  /^(vec|e?print(ln)?|write(ln)?|format(_args)?|panic|todo|unreachable|unimplemented|(debug_)?assert_(eq|ne)|matches|pin)$/;

/** Those whose arguments are not code that runs. */
const INERT = /^(stringify|concat|cfg|env|option_env|include(_str|_bytes)?|compile_error)$/;

/** What the crate's own macros do with their arguments, by name. */
export type Definitions = Map<string, { matchers: string[]; quotes: boolean }>;

export function definitionsIn(trees: Node[]): Definitions {
  const definitions: Definitions = new Map();
  for (const node of trees.filter(({ text }) => text.includes('macro_rules')).flatMap((tree) => [...walk(tree)])) {
    if (node.name !== 'MacroDefinition') continue;
    definitions.set(child(node, 'Identifier')?.text ?? '', {
      matchers: node.children.flatMap((rule) => (rule.name === 'MacroRule' && rule.children[0]?.text) || []),
      quotes: quotesCode(node.text),
    });
  }
  return definitions;
}

/** Whether it turns more than a name or a type into text. */
function quotesCode(definition: string): boolean {
  return Array.from(definition.matchAll(/\b(?:stringify|dbg)!\s*\(\s*(?:\$\s*\(\s*)*\$(\w+)/g)).some(([, name]) =>
    new RegExp(`\\$${name}\\s*:\\s*(expr|tt|block|stmt|item)`).test(definition),
  );
}

export type Treatment = 'rewrite' | 'leave' | 'refuse';

/** What to do when the arguments of a macro hold code that needs rewriting. */
export function treatment(invocation: Node, definitions: Definitions): Treatment {
  const name = macroName(invocation);
  const own = definitions.get(name);
  if (!own) return INERT.test(name) ? 'leave' : name === 'dbg' ? 'refuse' : 'rewrite';
  const takesApartIf =
    own.matchers.some((matcher) => /\b(if|else)\b/.test(matcher)) && /\bif\s+let\b/.test(invocation.text);
  return own.quotes || takesApartIf ? 'refuse' : 'rewrite';
}

/** Whether braces in its arguments may be the macro's own syntax, and no block. */
export function hasOwnBraces(invocation: Node, definitions: Definitions): boolean {
  const own = definitions.get(macroName(invocation));
  return own ? own.matchers.some((matcher) => matcher.slice(1).includes('{')) : !takesExpressions(invocation);
}

function takesExpressions(invocation: Node): boolean {
  return EVALUATING.test(macroName(invocation)) || /^((debug_)?assert|dbg)$/.test(macroName(invocation));
}

export function refuseMacro(invocation: Node, what: string, edits: Edits): void {
  const { from, to } = invocation;
  edits.replace({ from, to }, refusal(`${what} inside \`${macroName(invocation)}!\`. Move that code out of the macro`));
}

/** A failed `assert!` quotes its condition, so a rewritten one is given the message that it would have had. */
export function keepAssertion(invocation: Node, edits: Edits): void {
  const parts = child(invocation, 'MacroArguments')
    ?.children.slice(1, -1)
    .filter(({ name }) => name !== ',');
  const [condition] = parts ?? [];
  if (!/^(debug_)?assert$/.test(macroName(invocation)) || !condition || parts?.length !== 1) return;
  const quoted = condition.text.replace(/\s*\n\s*\./g, '.').replace(/\s*\n\s*/g, ' ');
  edits.insert(condition.to, `,${JSON.stringify(`assertion failed: ${quoted.replace(/[{}]/g, '$&$&')}`)}`);
}

/** In edition 2024, `$x:expr` also takes `const { … }` and `_`. Here it takes them only in parentheses. */
export function rewriteFragments(invocation: Node, definitions: Definitions, edits: Edits): void {
  const matchers = definitions.get(macroName(invocation))?.matchers;
  const firstExpression = matchers?.findIndex((matcher) => /:\s*expr\b/.test(matcher)) ?? -1;
  if (matchers ? firstExpression < 0 : !takesExpressions(invocation)) return;
  const literally = (word: RegExp) => matchers?.findIndex((matcher) => word.test(matcher)) ?? -1;
  const constant = literally(/\bconst\b/);
  if (constant < 0 || constant > firstExpression) {
    for (const argument of child(invocation, 'MacroArguments')?.children ?? []) {
      if (argument.name === 'ConstBlock') edits.wrap(argument, '(', ')');
    }
  }
  if (matchers && /![^\w]*_\s*[,)\]}]/.test(invocation.text) && literally(/^.\s*_\s*[,)\]}]/) > firstExpression) {
    refuseMacro(invocation, '`_` as an expression', edits);
  }
}
