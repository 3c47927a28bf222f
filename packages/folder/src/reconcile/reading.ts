import { applySplices, splitLines } from '@crabrix/project';
import { type History, textBefore } from './history.ts';
import { differsInSpaceOnly, hunks, type Region, regions } from './merge.ts';

/** For this long, white space at the end of a line is where someone is typing. */
const TYPING_MS = 15_000;
/** With this much of what others wrote, a line was edited and not written anew. */
const RESEMBLANCE = 0.75;
export const WORDED = /[\p{L}\p{N}]/u;

/** How a save relates to an earlier text of its file, after which others wrote. */
export interface Doubt {
  /**
   * `stale`: it has none of their writing, and changes of its own. `revert`: it is that text exactly.
   * `rewrite`: it replaces their lines, and seems to know them without proving it.
   */
  kind: 'stale' | 'revert' | 'rewrite';
  earlier: string;
}

/** How many times more each item is on one side than on the other. */
class Surplus {
  readonly counts = new Map<string, number>();
  distance = 0;

  add(items: Iterable<string>, sign: 1 | -1): this {
    for (const item of items) {
      const count = this.counts.get(item) ?? 0;
      this.counts.set(item, count + sign);
      this.distance += Math.abs(count + sign) - Math.abs(count);
    }
    return this;
  }
}

const words = (text: string): string[] => text.match(/[\p{L}\p{N}_]+|\S/gu) ?? [];
const worded = (text: string): string[] => splitLines(text).flatMap((line) => (WORDED.test(line) ? line.trim() : []));
const withoutBlanks = (text: string): string[] => text.split('\n').flatMap((line) => line.trimEnd() || []);

/** The share of what `theirs` added that `ours` added too, or else of what it removed. Undefined if neither. */
function shared({ base, ours, theirs }: Region, split: (text: string) => string[]): number | undefined {
  const change = (text: string): Map<string, number> => new Surplus().add(split(text), 1).add(split(base), -1).counts;
  const [own, others] = [change(ours), change(theirs)];
  for (const sign of [1, -1]) {
    let [all, common] = [0, 0];
    for (const [item, count] of others) {
      all += item.length * Math.max(0, sign * count);
      common += item.length * Math.max(0, Math.min(sign * count, sign * (own.get(item) ?? 0)));
    }
    if (all > 0) return common / all;
  }
  return undefined;
}

/** Whether a save shows that its author had what was written in a region. */
function showsTheirs(region: Region): boolean {
  if (region.ours === region.base) return false;
  return !!shared(region, worded) || (shared(region, words) ?? shared(region, splitLines) ?? 0) >= RESEMBLANCE;
}

/** Earlier texts that a save may start from, each as a number of steps back. Zero is the base. */
interface Origins {
  /** The one that differs least, and of several the oldest, since typing in one line makes many. */
  closest: number;
  isExact: boolean;
  /** The save has no line that was written since this one. */
  unproven: number;
}

function originsOf(save: string, base: string, history: History): Origins {
  const lines = new Surplus();
  for (const { from, to, text } of hunks(base, save))
    lines.add(splitLines(base.slice(from, to)), 1).add(splitLines(text), -1);
  const origins = { closest: 0, isExact: false, unproven: 0 };
  let least = lines.distance;
  let [othersWrote, pastStaleSave, isProven] = [false, false, false];
  for (const [index, { by, undo }] of history.entries()) {
    const written = new Surplus();
    for (const { was, text } of undo) written.add(splitLines(was), 1).add(splitLines(text), -1);
    isProven ||= [...written.counts].some(
      ([line, count]) => count > 0 && WORDED.test(line) && (lines.counts.get(line) ?? 0) <= 0,
    );
    for (const { was, text } of undo) lines.add(splitLines(was), -1).add(splitLines(text), 1);
    othersWrote ||= by === 'room';
    pastStaleSave ||= by === 'stale';
    if (lines.distance === 0 && textBefore(base, history, index + 1) === save) {
      return { ...origins, closest: othersWrote ? index + 1 : 0, isExact: true };
    }
    if (by !== 'room' || pastStaleSave) continue;
    if (!isProven) origins.unproven = index + 1;
    if (lines.distance <= least) [origins.closest, least] = [index + 1, lines.distance];
  }
  return origins;
}

/** What others wrote since an earlier text, beside what a save made of the same lines. */
function othersRegions(earlier: string, save: string, base: string): Region[] {
  return regions(earlier, save, base).filter(
    ({ base, theirs }) => withoutBlanks(base).join('\n') !== withoutBlanks(theirs).join('\n'),
  );
}

/** Says whether a save may come from an editor that has not seen what the room wrote to its file. */
export function doubtAbout(save: string, base: string, history: History): Doubt | undefined {
  if (save === base || !history.some(({ by }) => by === 'room')) return undefined;
  const { closest, isExact, unproven } = originsOf(save, base, history);
  const before = (steps: number): string => textBefore(base, history, steps);
  const written = closest > 0 ? othersRegions(before(closest), save, base) : [];
  if (written.length > 0 && isExact) return { kind: 'revert', earlier: save };
  if (written.length > 0 && !written.some(showsTheirs))
    return { kind: 'stale', earlier: before(Math.max(closest, unproven)) };
  if (unproven === 0) return undefined;
  const earlier = before(unproven);
  const losesWords = (region: Region): boolean => (shared(region, words) ?? 1) < 1;
  return othersRegions(earlier, save, base).some(losesWords) ? { kind: 'rewrite', earlier } : undefined;
}

/** Puts back the indentation that someone has just typed and that formatting on save took away. */
export function spareTyping(
  save: string,
  base: string,
  history: History,
  now: number,
): { text: string; typedAt?: number } {
  const fresh = history.filter(({ by, at }) => by === 'room' && now - at < TYPING_MS);
  const open = new Set(
    fresh
      .flatMap(({ undo }) => undo.flatMap(({ was }) => splitLines(was)))
      .filter((line) => /[ \t]\n?$/.test(line.slice(-2))),
  );
  if (open.size === 0) return { text: save };
  const changes = hunks(base, save);
  const kept = changes.filter(({ from, to, text }) => {
    const old = base.slice(from, to);
    return !differsInSpaceOnly(old, text) || !splitLines(old).some((line) => open.has(line));
  });
  return kept.length === changes.length ? { text: save } : { text: applySplices(base, kept), typedAt: fresh[0]?.at };
}
