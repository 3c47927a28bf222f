import { indexOfPath } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import picomatch from 'picomatch';
import { finishesWithin } from './time-limit.ts';

const MATCH_MS = 2000;

/** The files whose paths begin with the plain names that a pattern begins with. */
function candidates<File extends { path: string }>(files: readonly File[], pattern: string): readonly File[] {
  const [start] = /^\w[\w./-]*(?=\/|$)/.exec(pattern) ?? [];
  if (!start || pattern.includes('|')) return files;
  // "0" is the character after "/".
  return files.slice(indexOfPath(files, start), indexOfPath(files, `${start}0`));
}

/**
 * As in a .gitignore: with no slash a glob matches at any depth, and a folder stands for all that is in it. `files` are
 * in the order of their paths.
 */
export function matching<File extends { path: string }>(
  files: readonly File[],
  glob: string | undefined,
): readonly File[] {
  if (!glob) return files;
  const isNegated = glob.startsWith('!');
  const given = glob.slice(Number(isNegated)).normalize('NFC').replace(/\/+$/, '');
  const pattern = given.includes('/') ? given.replace(/^\.?\//, '') : `**/${given}`;
  if (given === '' || given === '.') return isNegated ? [] : files;
  const near = isNegated ? files : candidates(files, pattern);
  if (near.length === 0) return near;
  let found: File[] = [];
  const filter = (): void => {
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true, windows: false });
    found = near.filter(({ path }) => matches(path) !== isNegated);
  };
  if (finishesWithin(MATCH_MS, filter)) return found;
  throw new CrabrixError('LIMIT_EXCEEDED', 'The glob takes too long to match.', { action: 'Use fewer wildcards.' });
}
