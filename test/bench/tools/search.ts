import { deepStrictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { type Contest, type Figures, median, timed } from '../figures.ts';
import { CRABRIX, type Server, withServer, withShared } from './servers.ts';
import { sourcesOf, spread } from './sources.ts';

const PATTERNS_PER_KIND = 7;
/** About what a model takes to answer with its next call. */
const TURN_MS = 2000;

interface Query {
  pattern: string;
  regex?: boolean;
  caseSensitive?: boolean;
  glob?: string;
}

type Find = (query: Query) => Promise<string[]>;

/** Each is tried with names of the repository's own functions, so that no search repeats another. */
const KINDS: Record<string, (name: string, index: number) => Query> = {
  'a name': (pattern) => ({ pattern, caseSensitive: true }),
  'a name, in any case': (pattern) => ({ pattern }),
  'a name, in *.rs': (pattern) => ({ pattern, glob: '*.rs' }),
  'fn NAME\\(': (name) => ({ pattern: `fn ${name}\\(`, regex: true }),
  'NAME|todo!': (name) => ({ pattern: `${name}|todo!`, regex: true }),
  '\\w+::NAME': (name) => ({ pattern: `\\w+::${name}`, regex: true }),
  '[A-Z_]{40}': (_, index) => ({ pattern: `[A-Z_]{${37 + index}}`, regex: true, caseSensitive: true }),
};

/** Every page, as `path:line`. */
const through =
  ({ call }: Server): Find =>
  async (query) => {
    const found: string[] = [];
    for (let cursor: string | undefined; cursor !== null; ) {
      const page = await call('crabrix_search', { ...query, cursor });
      found.push(...page.matches.map(({ path, line }: any) => `${path}:${line}`));
      cursor = page.nextCursor;
    }
    return found;
  };

const ripgrep =
  (cwd: string): Find =>
  async ({ pattern, regex, caseSensitive, glob }) => {
    const flags = [regex ? [] : '-F', caseSensitive ? [] : '-i', glob ? ['-g', glob] : []].flat();
    const args = ['--no-config', '--hidden', '-g', '!.git', '-n', ...flags, '-e', pattern, '.'];
    const { status, stdout, stderr, error } = spawnSync('rg', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
    if (error) throw new Error('ripgrep could not be run. Install it, so that `rg` is on the PATH.', { cause: error });
    if (status !== 0 && status !== 1) throw new Error(stderr);
    return stdout.match(/(?<=^\.\/).*?:\d+(?=:)/gm) ?? [];
  };

export function search(repository: string): Contest {
  /** `asGuest` times a first search, some time after joining by the link. */
  async function measure(find: Find, asGuest: (query: Query, afterMs: number) => Promise<number>): Promise<Figures> {
    const names = spread(sourcesOf(repository), PATTERNS_PER_KIND + 1).map(({ names }) => names[0]!);
    const first = { pattern: names.pop()! };
    const figures: Figures = {
      'First search, a turn after sharing the folder, ms': await pause(TURN_MS).then(() => timed(() => find(first))),
      'First search, a turn after joining, ms': await asGuest(first, TURN_MS),
      'First search straight after joining, which fetches every file, ms': await asGuest(first, 0),
    };
    for (const [kind, queryFor] of Object.entries(KINDS)) {
      const times: number[] = [];
      const found = new Map<Query, string[]>();
      for (const query of names.map(queryFor)) times.push(await timed(async () => found.set(query, await find(query))));
      figures[`Search for \`${kind.replace('|', '\\|')}\`, ms`] = median(times);
      // Rust files only, since a room leaves out some others that ripgrep reads.
      const inRust = (lines: string[]): string[] => lines.filter((line) => /\.rs:\d+$/.test(line)).sort();
      for (const [query, lines] of found) deepStrictEqual(inRust(lines), inRust(await ripgrep(repository)(query)));
    }
    return figures;
  }
  return {
    entrants: ['Crabrix', 'ripgrep'],
    measure(entrant) {
      const peer = ripgrep(repository);
      if (entrant !== 'Crabrix')
        return measure(peer, (query, afterMs) => pause(afterMs).then(() => timed(() => peer(query))));
      return withShared(repository, ({ owner, link }) =>
        measure(through(owner), (query, afterMs) =>
          withServer([CRABRIX], async (guest) => {
            await guest.call('crabrix_connect', { link });
            await pause(afterMs);
            return timed(() => through(guest)(query));
          }),
        ),
      );
    },
  };
}
