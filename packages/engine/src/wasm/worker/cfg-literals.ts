import { groupEnd, tokenize } from '../doctests/tokens.ts';

/** Names that are always and never set here. They are as long as the literals, so no column moves. */
const NAMES = new Map([
  ['true', 'unix'],
  ['false', 'FALSE'],
]);

/** `cfg(true)` and `cfg(false)` are newer than the compiler. */
export function withoutCfgLiterals(text: string): string {
  if (!/\bcfg(_attr)?!?\s*\([^;{]*\b(true|false)\b/.test(text)) return text;
  const tokens = tokenize(text);
  let result = text;
  for (const [at, { text: word }] of tokens.entries()) {
    const open = tokens[at + 1]?.text === '!' ? at + 2 : at + 1;
    const isCondition = open > at + 1 || tokens[at - 1]?.text === '[';
    if (!/^cfg(_attr)?$/.test(word) || !isCondition || tokens[open]?.text !== '(') continue;
    // The condition ends with its own brackets, or is one word.
    const end = tokens[open + 2]?.text === '(' ? groupEnd(tokens, open + 2) : open + 2;
    for (const { text: literal, from, to } of tokens.slice(open, end)) {
      const name = NAMES.get(literal);
      if (name) result = result.slice(0, from) + name + result.slice(to);
    }
  }
  return result;
}
