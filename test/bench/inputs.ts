import { execFileSync } from 'node:child_process';
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { decodeText, pathProblem } from '@crabrix/project';

/** Offset, characters deleted, text inserted. */
export type Keystroke = [number, number, string];

export interface Typing {
  start: string;
  keys: Keystroke[];
  end: string;
}

/** A generator of whole numbers below a bound, the same for the same seed. */
export function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

const SYLLABLES = 'al buf con de el fra get hash in key len map node off pos que row src tok un val wal'.split(' ');

/** Made-up Rust of at most `bytes`, which compiles, and deflates about as real source does. */
export function rustSource(bytes: number, seed = 1): string {
  const random = seeded(seed);
  const word = (): string => Array.from({ length: 2 + random(2) }, () => SYLLABLES[random(SYLLABLES.length)]).join('');
  let source = '';
  for (let index = 0; ; index++) {
    const [items, total, item] = [`${word()}s`, `${word()}_sum`, `${word()}_at`];
    const lines = [
      `/// The ${word()} of each ${word()}, without its ${word()}.`,
      `pub fn ${word()}_${index}(${items}: &[u64]) -> Option<u64> {`,
      `    let mut ${total}: u64 = ${random(9999)};`,
      `    for ${item} in ${items}.iter().${['rev()', `skip(${random(9)})`, `take(${random(99)})`][random(3)]} {`,
      `        ${total} = ${total}.checked_${['add', 'mul', 'sub'][random(3)]}(${item} % ${1 + random(999)})?;`,
      '    }',
      `    Some(${total})`,
      '}\n\n',
    ].join('\n');
    if (source.length + lines.length > bytes) return source;
    source += lines;
  }
}

function replay(start: string, keys: Keystroke[]): string {
  return keys.reduce((text, [at, deleted, typed]) => text.slice(0, at) + typed + text.slice(at + deleted), start);
}

/** Runs of typing with backspaces among them, and now and then a jump to another place. */
export function madeUpTyping(bytes: number, count: number, seed = 1): Typing {
  const random = seeded(seed);
  const start = rustSource(bytes, seed);
  const letters = rustSource(count + 1000, seed + 1);
  const keys: Keystroke[] = [];
  for (let at = 0, length = start.length; keys.length < count; ) {
    if (random(40) === 0) at = random(length);
    const erases = at > 0 && random(6) === 0;
    keys.push(erases ? [--at, 1, ''] : [at++, 0, letters[keys.length]!]);
    length += erases ? -1 : 1;
  }
  return { start, keys, end: replay(start, keys) };
}

/** Reads the gzipped JSON of josephg/editing-traces. */
export function recordedTyping(file: string): Typing {
  const { startContent, endContent, txns } = JSON.parse(gunzipSync(readFileSync(file)).toString());
  // A room cannot start from nothing in every system, and a line after the text moves no offset.
  const typing = {
    start: `${startContent}\n`,
    keys: txns.flatMap(({ patches }: any) => patches),
    end: `${endContent}\n`,
  };
  if (replay(typing.start, typing.keys) !== typing.end) {
    throw new Error('The trace does not replay with UTF-16 offsets. Use one without characters beyond U+FFFF.');
  }
  return typing;
}

/** The tracked files of a Git checkout that a room can hold, and its Rust sources. */
export function checkout(folder: string) {
  const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: folder, encoding: 'utf8' }).split('\0');
  const paths = tracked.filter((path) => !pathProblem(path) && lstatSync(join(folder, path)).isFile());
  const files = Object.fromEntries(paths.map((path) => [path, { data: readFileSync(join(folder, path)) }]));
  const sources = paths.filter((path) => path.endsWith('.rs') && decodeText(files[path]!.data)?.text);
  const bySize = sources.toSorted((a, b) => files[a]!.data.length - files[b]!.data.length);
  /** Larger than three in four. */
  const typical = bySize[Math.floor(bySize.length * 0.75)]!;
  return { paths, files, sources, bySize, typical };
}
