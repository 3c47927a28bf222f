import { type FileView, indexOfPath, type ProjectView, quote } from '@crabrix/project';
import { compileQuery, searchFiles } from '@crabrix/project/search';
import { CrabrixError } from '@crabrix/protocol';
import type { RoomSession } from '../session/session.ts';
import type { SearchMatch, SearchOptions, SearchResult } from '../types/rooms.ts';
import { Budget } from './budget.ts';
import { matching } from './glob.ts';
import { Sieve } from './sieve.ts';
import { finishesWithin } from './time-limit.ts';

const MAX_MATCHES = 100;
/** The process does nothing else meanwhile. A search that needs longer goes on from its cursor. */
const SEARCH_MS = 1000;

function readCursor(cursor = '1:'): { line: number; path: string } {
  const [, line, path = ''] = /^([1-9]\d{0,8}):(.*)$/s.exec(cursor) ?? [];
  if (line) return { line: Number(line), path };
  throw new CrabrixError('INVALID_ARGUMENT', 'The cursor is not one that a search gave.', {
    action: 'Pass the nextCursor of the same search, or none.',
  });
}

/** A file that has been edited is held as text, and goes straight to the pattern. */
function mayMatch(file: FileView, sieve: Sieve): boolean {
  return !file.blob || sieve.passes(file.data());
}

export async function search(session: RoomSession, query: SearchOptions & { pattern: string }): Promise<SearchResult> {
  const expression = compileQuery(query);
  const from = readCursor(query.cursor);
  const needles = query.regex ? (await import('./needles.ts')).needlesOf(expression) : [query.pattern];
  const sieve = Sieve.for(needles);
  let files: FileView[] = [];
  const pick = (view: ProjectView): FileView[] => {
    const all = matching(view.files, query.glob);
    files = all.slice(indexOfPath(all, from.path)).filter(({ binary }) => !binary);
    return files;
  };
  const { revision } = session.handOut(await session.room.loadedView({ pick, signal: query.signal }));

  const matches: SearchMatch[] = [];
  const budget = new Budget();
  const start = { path: files[0]?.path, line: files[0]?.path === from.path ? from.line : 1 };
  /** Where the search stands, and so where the next page would begin. */
  let at: typeof start | undefined = start;
  function* inTurn(): Generator<FileView> {
    for (const file of files) {
      if (file !== files[0]) at = { path: file.path, line: 1 };
      if (!sieve || mayMatch(file, sieve)) yield file;
    }
  }
  const scan = (): void => {
    for (const { path, line, text, before, after } of searchFiles(inTurn(), query, from)) {
      const match = { path, line, text, ...(before && { before, after }) };
      at = { path, line };
      if (matches.length === MAX_MATCHES || (!budget.affords(match) && matches.length > 0)) return;
      matches.push(match);
      at = { path, line: line + 1 };
    }
    at = undefined;
  };
  // Decoding every file takes a while, and the time limit is for the pattern.
  if (query.regex && !sieve) for (const file of files) void file.text;
  if (!query.regex) scan();
  else if (!finishesWithin(SEARCH_MS, scan) && at === start) {
    throw new CrabrixError('LIMIT_EXCEEDED', `The pattern takes too long on ${quote(start.path ?? '')}.`, {
      action: 'Simplify it: a repetition inside a repetition, such as (a+)+, is the usual cause.',
    });
  }
  return { revision, matches, nextCursor: at ? `${at.line}:${at.path}` : null };
}
