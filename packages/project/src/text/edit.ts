import { CrabrixError } from '@crabrix/protocol';
import { quote } from '../paths/path.ts';
import { clip, lineAt, splitLines } from './text.ts';

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

const MAX_LISTED_MATCHES = 10;
const MAX_NEAREST_LENGTH = 2000;

/** Where an edit applies in `text`. `where` says which edit it is, for the error when it does not. */
export function findMatches(text: string, edit: Edit, where: { path: string; edit: number }): number[] {
  const { oldText, replaceAll } = edit;
  const subject = `The oldText of edit ${where.edit} for ${quote(where.path)}`;
  if (oldText === '') {
    if (text === '') return [0];
    throw new CrabrixError('INVALID_ARGUMENT', `${subject} is empty.`, {
      action: 'To insert, give a neighbouring line as oldText and repeat it in newText.',
      details: where,
    });
  }
  const matches: number[] = [];
  for (let at = text.indexOf(oldText); at >= 0; at = text.indexOf(oldText, at + oldText.length)) matches.push(at);
  const [first] = matches;
  if (first === undefined) {
    const nearest = nearestLines(text, oldText.slice(0, text.length));
    const squeezed = oldText.length <= 2 * text.length ? squeeze(oldText) : '';
    const spacing = squeezed !== '' && squeeze(text).includes(squeezed);
    const message =
      `${subject} was not found${spacing ? ', though it would match with other spacing' : ''}.` +
      (nearest ? ` The nearest text starts at line ${nearest.startLine}.` : '');
    throw new CrabrixError('EDIT_NOT_APPLICABLE', message, {
      action: nearest && 'Copy oldText exactly from the nearest lines, or from a new read of the file.',
      details: { ...where, matches: 0, ...(nearest && { nearest }) },
    });
  }
  if (replaceAll) return matches;
  // A second match that overlaps the first leaves just as much doubt.
  const overlapping = matches.length === 1 ? text.indexOf(oldText, first + 1) : -1;
  if (overlapping >= 0) matches.push(overlapping);
  if (matches.length === 1) return matches;
  const lines = matches.slice(0, MAX_LISTED_MATCHES).map((at) => lineAt(text, at));
  const more = matches.length > lines.length ? ' and more' : '';
  const message = `${subject} matches ${matches.length} times, at lines ${lines.join(', ')}${more}.`;
  throw new CrabrixError('EDIT_NOT_APPLICABLE', message, {
    action: 'Add neighbouring lines to oldText until it matches once, or set replaceAll.',
    details: { ...where, matches: matches.length, lines },
  });
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, '');
}

/** The stretch of as many lines as `wanted` that is most like it, by pairs of neighbouring characters. */
function nearestLines(text: string, wanted: string): { startLine: number; text: string } | undefined {
  const pairs = (of: string): Set<string> => {
    const squeezed = squeeze(of);
    return new Set(Array.from({ length: squeezed.length - 1 }, (_, at) => squeezed.slice(at, at + 2)));
  };
  const target = pairs(wanted);
  const lines = splitLines(text);
  const height = splitLines(wanted).length;
  const scores = lines.map((line) => [...pairs(line)].reduce((sum, pair) => sum + (target.has(pair) ? 1 : -0.25), 0));
  let best = { score: 0, start: 0 };
  let score = 0;
  for (const [index, lineScore] of scores.entries()) {
    score += lineScore - (scores[index - height] ?? 0);
    if (score > best.score) best = { score, start: Math.max(0, index - height + 1) };
  }
  if (best.score === 0) return undefined;
  const start = Math.max(0, best.start - 1);
  const shown = lines.slice(start, best.start + height + 1).join('');
  return { startLine: start + 1, text: clip(shown, MAX_NEAREST_LENGTH) };
}
