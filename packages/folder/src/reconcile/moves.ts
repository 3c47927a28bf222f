import { decodeText, splitLines } from '@crabrix/project';
import { type Bytes, sha256, toHex } from '@crabrix/protocol';
import { WORDED } from './reading.ts';

type Files = [path: string, data: Bytes][];

/** Beyond this many comparisons, only files that moved unchanged are found. */
const MAX_PAIRS = 2500;

const linesOf = (data: Bytes): Set<string> =>
  new Set(splitLines(decodeText(data)?.text ?? '').filter((line) => WORDED.test(line)));

export function areRelated(a: Bytes, b: Bytes): boolean {
  const [before, after] = [linesOf(a), linesOf(b)];
  return before.size === 0 || [...before].some((line) => after.has(line));
}

/** From each vanished path to the new one that has the same content or, as Git has it, half of its lines. */
export function findMoves(gone: Files, born: Files): Map<string, string> {
  const moves = new Map<string, string>();
  if (gone.length === 0 || born.length === 0) return moves;
  const byContent = new Map<string, string[]>();
  for (const [path, data] of born) {
    const key = toHex(sha256(data));
    if (!byContent.get(key)?.push(path)) byContent.set(key, [path]);
  }
  for (const [path, data] of gone) {
    const to = byContent.get(toHex(sha256(data)))?.shift();
    if (to !== undefined) moves.set(path, to);
  }

  const taken = new Set(moves.values());
  const [sources, targets] = [gone.filter(([path]) => !moves.has(path)), born.filter(([path]) => !taken.has(path))];
  if (sources.length * targets.length > MAX_PAIRS) return moves;
  const candidates = new Map(targets.map(([path, data]) => [path, linesOf(data)]));
  for (const [from, data] of sources) {
    const old = [...linesOf(data)];
    const scores = [...candidates].map(([to, lines]) => {
      return { to, score: old.filter((line) => lines.has(line)).length / Math.max(old.length, lines.size, 1) };
    });
    const [best] = scores.sort((a, b) => b.score - a.score);
    if (best && best.score >= 0.5 && candidates.delete(best.to)) moves.set(from, best.to);
  }
  return moves;
}
