import { attributeAt, groupEnd, stringValue, type Token, tokenize } from './tokens.ts';

/** The documentation of one item, as Markdown. */
export interface Documentation {
  /** Such as `Stack<T>::push`, and empty for the crate. */
  item: string;
  lines: string[];
  /** For each of those, where in the text its comment or attribute begins, and how many lines below that it is. */
  origins: { offset: number; below: number }[];
}

interface Fragment {
  lines: string[];
  offset: number;
  isComment: boolean;
}

const MODIFIERS = new Set(['pub', 'default', 'async', 'unsafe', 'safe', 'auto', 'extern']);
const KEYWORDS = new Set(['fn', 'struct', 'enum', 'union', 'trait', 'type', 'mod', 'const', 'static', 'macro_rules']);

/** A macro's body is only a template, so with `inMacros` false what it documents is passed over. */
export function readDocumentation(text: string, inMacros: boolean): Documentation[] {
  const tokens = tokenize(text);
  const found: Documentation[] = [];
  const scopes: (string | undefined)[] = [];
  let pending = { inner: [] as Fragment[], outer: [] as Fragment[] };
  /** Where the current item or statement begins. */
  let start: number | undefined;
  for (let at = 0; at < tokens.length; ) {
    const token = tokens[at] as Token;
    const attribute = attributeAt(tokens, at);
    if (attribute || token.kind === 'doc') {
      const fragment = attribute ? attributeFragment(attribute.body) : commentFragment(token);
      if (fragment) pending[(attribute?.inner ?? token.text[2] === '!') ? 'inner' : 'outer'].push(fragment);
      at = attribute?.end ?? at + 1;
      continue;
    }
    const { inner, outer } = pending;
    if (inner.length > 0) found.push(join(inner, scopes));
    if (outer.length > 0) found.push(join(outer, [...scopes, nameAt(tokens, at, true)]));
    if (inner.length + outer.length > 0) pending = { inner: [], outer: [] };
    start ??= at;
    const isMacro = token.text === 'macro_rules' && tokens[at + 1]?.text === '!';
    if (token.text === '{') scopes.push(nameAt(tokens, start, false));
    else if (token.text === '}') scopes.pop();
    if ((isMacro && !inMacros) || /^[{};]$/.test(token.text)) start = undefined;
    at = isMacro && !inMacros ? groupEnd(tokens, at + 3) : at + 1;
  }
  return pending.inner.length > 0 ? [...found, join(pending.inner, scopes)] : found;
}

function attributeFragment([name, sign, value]: Token[]): Fragment | undefined {
  if (name?.text !== 'doc' || sign?.text !== '=' || value?.kind !== 'string') return undefined;
  const lines = stringValue(value.text)
    .replace(/\r?\n$/, '')
    .split(/\r?\n/);
  return { lines, offset: value.from, isComment: false };
}

function commentFragment({ text, from }: Token): Fragment {
  if (text[1] === '/') return { lines: [text.slice(3)], offset: from, isComment: true };
  const lines = text.slice(3, -2).split('\n');
  const skipped = /^[\s*]*$/.test(lines[0] ?? '') ? 1 : 0;
  if (/^[\s*]*$/.test(lines.at(-1) ?? '')) lines.pop();
  const starred = lines.slice(1).every((line) => /^\s*\*/.test(line));
  return {
    lines: lines.slice(skipped).map((line) => (starred ? line.replace(/^\s*\*/, '') : line)),
    offset: from,
    isComment: true,
  };
}

/** Takes off the indentation that all lines share. Beside comments, an attribute counts as having their one space. */
function join(fragments: Fragment[], path: (string | undefined)[]): Documentation {
  const lines = fragments.flatMap(({ lines, isComment }) => lines.map((line) => (isComment ? line : ` ${line}`)));
  const indent = lines.reduce(
    (least, line) => (/\S/.test(line) ? Math.min(least, line.search(/\S/)) : least),
    Infinity,
  );
  return {
    item: path.filter(Boolean).join('::'),
    lines: lines.map((line) => line.slice(indent)),
    origins: fragments.flatMap(({ lines, offset }) => lines.map((_, index) => ({ offset, below: index }))),
  };
}

/** The name of the item that begins here. Variants and fields have no keyword, so they count only if `bare`. */
function nameAt(tokens: Token[], start: number, bare: boolean): string | undefined {
  const text = (at: number) => tokens[at]?.text ?? '';
  let at = start;
  for (;;) {
    if (text(at) === 'pub' && text(at + 1) === '(') at = groupEnd(tokens, at + 1);
    else if (MODIFIERS.has(text(at)) || tokens[at]?.kind === 'string') at++;
    else if (text(at) === 'const' && (text(at + 1) === 'fn' || MODIFIERS.has(text(at + 1)))) at++;
    else break;
  }
  if (text(at) === 'impl') return implementedType(tokens, at + 1);
  if (KEYWORDS.has(text(at)))
    return text(/^(!|mut)$/.test(text(at + 1)) ? at + 2 : at + 1).match(/[\p{L}\p{N}_#]+/u)?.[0];
  return bare && tokens[at]?.kind === 'word' && text(at) !== 'use' ? text(at) : undefined;
}

function implementedType(tokens: Token[], start: number): string {
  let type = '';
  let depth = 0;
  let inGenerics = tokens[start]?.text === '<';
  for (let at = start; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === '{' || text === 'where') break;
    depth += text === '<' ? 1 : text === '>' ? -1 : 0;
    type = inGenerics || (depth === 0 && text === 'for') ? '' : type + text;
    inGenerics &&= depth > 0;
  }
  return type;
}
