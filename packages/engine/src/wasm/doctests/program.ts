import type { Example } from './examples.ts';
import { attributeAt, groupEnd, type Token, tokenize } from './tokens.ts';

/** What a crate's `#![doc(test(…))]` asks for. */
export interface Conventions {
  crateName: string;
  attributes: string[];
  injectsCrate: boolean;
}

export function readConventions(expanded: string, crateName: string): Conventions {
  const conventions: Conventions = { crateName, attributes: [], injectsCrate: true };
  const tokens = tokenize(expanded);
  for (let at = 0, depth = 0; at < tokens.length; at++) {
    depth += tokens[at]?.text === '{' ? 1 : tokens[at]?.text === '}' ? -1 : 0;
    const { inner, body = [] } = (depth === 0 && attributeAt(tokens, at)) || {};
    if (!inner || body[0]?.text !== 'doc') continue;
    for (const [index, { text }] of body.entries()) {
      if (text === 'no_crate_inject') conventions.injectsCrate = false;
      if (text === 'attr') conventions.attributes.push(...listed(body.slice(index + 2, groupEnd(body, index + 1) - 1)));
    }
  }
  return conventions;
}

function listed(tokens: Token[]): string[] {
  const items = [''];
  for (let at = 0; at < tokens.length; ) {
    const end = tokens[at]?.text === '(' ? groupEnd(tokens, at) : at + 1;
    const text = tokens
      .slice(at, end)
      .map((token) => token.text)
      .join('');
    items.push(text === ',' ? '' : items.pop() + text);
    at = end;
  }
  return items.filter(Boolean);
}

/** The program that rustdoc makes of an example. Each line keeps the number that it has in the example's file. */
export function exampleProgram(example: Example, { crateName, attributes, injectsCrate }: Conventions): string {
  const code = example.code.replace(/^([ \t]*)#(?:(#)| |$)/gm, '$1$2');
  const tokens = tokenize(code);
  const split = tokens[headerEnd(tokens) - 1]?.to ?? 0;
  const words = tokens.map(({ text }) => text).join(' ');
  const injects =
    injectsCrate && crateName !== 'std' && code.includes(crateName) && !words.includes(`extern crate ${crateName} `);
  const [open, close] =
    example.testHarness || hasMain(tokens)
      ? ['', '']
      : code.trimEnd().endsWith('(())')
        ? [
            'fn main() { fn example() -> ::core::result::Result<(), impl ::core::fmt::Debug> {',
            '} example().unwrap() }',
          ]
        : ['fn main() {', '}'];
  const lints = attributes.length > 0 ? attributes : ['allow(unused)'];
  const opening = `${injects ? `#[allow(unused_extern_crates)] extern crate r#${crateName};` : ''}${open}`;
  const top = `${lints.map((each) => `#![${each}]`).join('')}${split === 0 ? opening : ''}${'\n'.repeat(example.line)}`;
  return `${top}${code.slice(0, split)}${split === 0 ? '' : opening}${code.slice(split)}\n${close}\n`;
}

/** The crate's own attributes and `extern crate` items stay outside `main`. */
function headerEnd(tokens: Token[]): number {
  let end = 0;
  for (let at = 0; at < tokens.length; ) {
    const attribute = attributeAt(tokens, at);
    if (attribute) at = attribute.end;
    else if (tokens[at]?.kind === 'doc') at++;
    else if (tokens[at]?.text === 'extern' && tokens[at + 1]?.text === 'crate') {
      while (at < tokens.length && tokens[at++]?.text !== ';');
      end = at;
    } else break;
    if (attribute?.inner) end = at;
  }
  return end;
}

/** At the top, or in a macro's call there. */
function hasMain(tokens: Token[]): boolean {
  for (let at = 0; at < tokens.length; ) {
    if (tokens[at]?.text === 'fn' && tokens[at + 1]?.text === 'main') return true;
    at = /^[([{]$/.test(tokens[at]?.text ?? '') && tokens[at - 1]?.text !== '!' ? groupEnd(tokens, at) : at + 1;
  }
  return false;
}
