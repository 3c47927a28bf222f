export interface Token {
  /** A `doc` is a documentation comment. Other comments give no token. */
  kind: 'doc' | 'string' | 'word' | 'other';
  text: string;
  from: number;
  to: number;
}

const TOKEN =
  /(\/\/[^\n]*|\/\*)|([bc]?r(#*)".*?(?:"\3|$)|[bc]?"(?:[^"\\]|\\.)*"?)|((?:r#)?[\p{L}\p{N}_]+)|'(?:[^'\\]|\\.[^'\n]*)'|->|\S/gsu;
const DOC = /^(\/\/(\/(?!\/)|!)|\/\*(\*(?![*/])|!))/;

/** Rust text as tokens. A parser would not do: examples and expanded macros are often beyond its grammar. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [, comment, string, , word] = match;
    if (comment === '/*') pattern.lastIndex = commentEnd(text, pattern.lastIndex);
    const whole = text.slice(match.index, pattern.lastIndex);
    if (comment && !DOC.test(whole)) continue;
    const kind = comment ? 'doc' : string ? 'string' : word ? 'word' : 'other';
    tokens.push({ kind, text: whole, from: match.index, to: pattern.lastIndex });
  }
  return tokens;
}

function commentEnd(text: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(text)?.[0];
    if (!mark) return text.length;
    depth += mark === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

/** The index after the bracket that closes the one at `open`. */
export function groupEnd(tokens: Token[], open: number): number {
  let depth = 0;
  for (let at = open; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === '(' || text === '[' || text === '{') depth++;
    else if ((text === ')' || text === ']' || text === '}') && --depth === 0) return at + 1;
  }
  return tokens.length;
}

export interface Attribute {
  inner: boolean;
  /** What stands between the brackets. */
  body: Token[];
  end: number;
}

export function attributeAt(tokens: Token[], at: number): Attribute | undefined {
  const inner = tokens[at + 1]?.text === '!';
  const open = at + (inner ? 2 : 1);
  if (tokens[at]?.text !== '#' || tokens[open]?.text !== '[') return undefined;
  const end = groupEnd(tokens, open);
  return { inner, body: tokens.slice(open + 1, end - 1), end };
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', 0: '\0' };

export function stringValue(literal: string): string {
  const body = literal.slice(literal.indexOf('"') + 1, literal.lastIndexOf('"'));
  if (literal.startsWith('r')) return body;
  return body.replace(
    /\\(?:u\{([\da-f]{1,5}|10[\da-f]{4})\}|x([\da-f]{2})|\n\s*|(.))/gi,
    (_, wide, narrow, other = '') =>
      wide || narrow ? String.fromCodePoint(Number.parseInt(wide ?? narrow, 16)) : (ESCAPES[other] ?? other),
  );
}
