import { CrabrixError } from '@crabrix/protocol/errors';
import { splitsPair } from '../text/text.ts';

export const MAX_PATTERN_LENGTH = 1000;
/** A longer line is shown as a stretch around its match. */
const MAX_LINE_LENGTH = 240;
const LEAD_LENGTH = 60;

export interface SearchQuery {
  pattern: string;
  /** A JavaScript regular expression, which can be slow without bound: run it where it can be stopped. */
  regex?: boolean;
  caseSensitive?: boolean;
  /** Lines to give on either side of a match. */
  context?: number;
}

export interface LineMatch {
  path: string;
  /** From 1. */
  line: number;
  text: string;
  /** The first match on the line: its UTF-16 offsets in `text`, and in the whole line. */
  start: number;
  end: number;
  column: number;
  before?: string[];
  after?: string[];
}

export function compileQuery({ pattern, regex, caseSensitive }: SearchQuery): RegExp {
  if (pattern === '' || pattern.length > MAX_PATTERN_LENGTH) {
    throw new CrabrixError('INVALID_ARGUMENT', `A pattern has 1 to ${MAX_PATTERN_LENGTH} characters.`);
  }
  const source = regex ? pattern : pattern.replaceAll('\r\n', '\n').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  // Unicode mode would refuse the bare braces that patterns for Rust are full of.
  const flags = `gm${caseSensitive ? '' : 'i'}${regex && /\\[pPu]\{/.test(pattern) ? 'u' : ''}`;
  try {
    return new RegExp(source, flags);
  } catch (error) {
    throw new CrabrixError(
      'INVALID_ARGUMENT',
      `The pattern is not valid: ${(error as Error).message.split(': ').at(-1)}.`,
      {
        action: 'Correct the regular expression, or search for the text as it is.',
      },
    );
  }
}

/** The matching lines, in order. The file that `from` names is searched from that line on. */
export function* searchFiles(
  files: Iterable<{ path: string; text: string }>,
  query: SearchQuery,
  from?: { path: string; line: number },
): Generator<LineMatch> {
  const expression = compileQuery(query);
  const { context = 0 } = query;
  for (const { path, text } of files) {
    const endOf = (start: number): number => (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
    const first = path === from?.path ? from.line : 1;
    let [line, start] = [1, 0];
    for (; line < first && start < text.length; line++) start = endOf(start) + 1;
    while (start < text.length) {
      expression.lastIndex = start;
      const found = expression.exec(text);
      if (!found) break;
      let end = endOf(start);
      for (; end < found.index; end = endOf(start)) [line, start] = [line + 1, end + 1];
      if (start >= text.length) break;
      const column = found.index - start;
      const shown = excerpt(text.slice(start, end), column, found[0].length);
      yield { path, line, ...shown, column, ...(context > 0 && around(text, start, end, context)) };
      [line, start] = [line + 1, end + 1];
    }
  }
}

function excerpt(line: string, column = 0, length = 0): Pick<LineMatch, 'text' | 'start' | 'end'> {
  const whole = (offset: number): number => (splitsPair(line, offset) ? offset - 1 : offset);
  const from = line.length > MAX_LINE_LENGTH ? whole(Math.max(0, column - LEAD_LENGTH)) : 0;
  const to = whole(Math.min(line.length, from + MAX_LINE_LENGTH));
  const lead = from > 0 ? '…' : '';
  return {
    text: lead + line.slice(from, to) + (to < line.length ? '…' : ''),
    start: lead.length + column - from,
    end: lead.length + Math.min(column + length, to) - from,
  };
}

function around(text: string, start: number, end: number, count: number): Pick<LineMatch, 'before' | 'after'> {
  let [from, to] = [start, Math.min(text.length, end + 1)];
  for (let step = 0; step < count; step++) {
    from = from < 2 ? 0 : text.lastIndexOf('\n', from - 2) + 1;
    to = text.indexOf('\n', to) + 1 || text.length;
  }
  const linesOf = (part: string): string[] =>
    part === ''
      ? []
      : part
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => excerpt(line).text);
  return { before: linesOf(text.slice(from, start)), after: linesOf(text.slice(end + 1, to)) };
}
