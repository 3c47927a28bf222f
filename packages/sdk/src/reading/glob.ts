import { CrabrixError } from '@crabrix/protocol';
import picomatch from 'picomatch';
import { finishesWithin } from './time-limit.ts';

const MATCH_MS = 2000;

/** As in a .gitignore: with no slash a glob matches at any depth, and a folder stands for all that is in it. */
export function matching<File extends { path: string }>(
  files: readonly File[],
  glob: string | undefined,
): readonly File[] {
  if (!glob) return files;
  const isNegated = glob.startsWith('!');
  const given = glob.slice(Number(isNegated)).normalize('NFC').replace(/\/+$/, '');
  const pattern = given.includes('/') ? given.replace(/^\.?\//, '') : `**/${given}`;
  if (given === '' || given === '.') return isNegated ? [] : files;
  let found: File[] = [];
  const filter = (): void => {
    const matches = picomatch([pattern, `${pattern}/**`], { dot: true, windows: false });
    found = files.filter(({ path }) => matches(path) !== isNegated);
  };
  if (finishesWithin(MATCH_MS, filter)) return found;
  throw new CrabrixError('LIMIT_EXCEEDED', 'The glob takes too long to match.', { action: 'Use fewer wildcards.' });
}
