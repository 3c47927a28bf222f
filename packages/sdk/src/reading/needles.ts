import { type AST, parseRegExpLiteral } from '@eslint-community/regexpp';
import { reach } from './sieve.ts';

/** Texts of which every match of an expression holds at least one. The empty text says nothing. */
export function needlesOf(expression: RegExp): string[] {
  // In Unicode mode, ASCII letters match others when case is ignored, which a group can also ask for.
  if (expression.unicode && (expression.ignoreCase || /\(\?[ms]*i/.test(expression.source))) return [''];
  try {
    return ofAny(parseRegExpLiteral(expression).pattern.alternatives);
  } catch {
    // The engine takes a few expressions that this parser does not, such as those with newer Unicode properties.
    return [''];
  }
}

function ofAny(alternatives: AST.Alternative[]): string[] {
  return alternatives.flatMap(({ elements }) => ofSequence(elements));
}

/** A match holds every element, so the one that lets a sieve skip furthest will do. */
function ofSequence(elements: AST.Element[]): string[] {
  const choices: string[][] = [];
  let run = '';
  for (const element of elements) {
    if (element.type === 'Character') run += String.fromCodePoint(element.value);
    else {
      choices.push([run], ofElement(element));
      run = '';
    }
  }
  return choices.reduce((best, choice) => (reach(choice) > reach(best) ? choice : best), [run]);
}

function ofElement(element: AST.Element): string[] {
  if (element.type === 'Group' || element.type === 'CapturingGroup') return ofAny(element.alternatives);
  return element.type === 'Quantifier' && element.min > 0 ? ofElement(element.element) : [''];
}
