import { applySplices, diffLines, type Splice, shift, splitLines } from '@crabrix/project';

/** Past this a diff is coarser, which can cause a conflict but loses nothing. */
const DIFF_MS = 500;
const MARKERS = { folder: '<<<<<<< saved in a folder\n', between: '=======\n', room: '>>>>>>> written in the room\n' };

export interface Merged {
  text: string;
  conflicts: number;
}

/** Lines of a base, and what each side made of them. */
export interface Region {
  from: number;
  to: number;
  base: string;
  ours: string;
  theirs: string;
}

export function hunks(before: string, after: string): Splice[] {
  return diffLines(before, after, performance.now() + DIFF_MS);
}

export function differsInSpaceOnly(a: string, b: string): boolean {
  return a.replace(/\s+/g, '') === b.replace(/\s+/g, '');
}

export function hasConflictMarkers(text: string): boolean {
  return text.includes(MARKERS.folder) || text.includes(MARKERS.room);
}

function shareLine(a: string, b: string): boolean {
  const lines = new Set(splitLines(a));
  return splitLines(b).some((line) => /\w/.test(line) && lines.has(line));
}

/** The changes of both sides in order. Those that overlap, insert at one place, or touch and add the same line make one region. */
export function regions(base: string, ours: string, theirs: string): Region[] {
  const all = [
    ...hunks(base, ours).map((hunk) => ({ ...hunk, side: 'ours' as const })),
    ...hunks(base, theirs).map((hunk) => ({ ...hunk, side: 'theirs' as const })),
  ].sort((a, b) => a.from - b.from || a.to - b.to);
  const groups: { from: number; to: number; members: typeof all }[] = [];
  for (const hunk of all) {
    const last = groups.at(-1);
    // Text with no line end would run into what follows it.
    const runsOn = last?.to === hunk.from && /[^\n]$/.test(last.members.at(-1)?.text.slice(-1) ?? '');
    const isTwin =
      last?.to === hunk.from &&
      last.members.some((other) => other.side !== hunk.side && shareLine(other.text, hunk.text));
    if (last && (hunk.from < last.to || (hunk.to === last.to && last.from === last.to) || runsOn || isTwin)) {
      last.to = Math.max(last.to, hunk.to);
      last.members.push(hunk);
    } else groups.push({ from: hunk.from, to: hunk.to, members: [hunk] });
  }
  return groups.map(({ from, to, members }) => {
    const old = base.slice(from, to);
    const made = (side: 'ours' | 'theirs'): string =>
      applySplices(
        old,
        members.filter((hunk) => hunk.side === side).map((hunk) => shift(hunk, -from)),
      );
    return { from, to, base: old, ours: made('ours'), theirs: made('theirs') };
  });
}

const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);

/** Between markers as Git writes them, which editors know how to resolve. */
function marked(ours: string, theirs: string): string {
  return MARKERS.folder + ended(ours) + MARKERS.between + ended(theirs) + MARKERS.room;
}

function includesLines(whole: string, part: string): boolean {
  const lines = splitLines(part);
  let found = 0;
  for (const line of splitLines(whole)) if (line === lines[found]) found++;
  return found === lines.length && /\w/.test(part);
}

/** Whether `part` only adds lines before or after the base, and `whole` adds the same. */
function includesChange(whole: string, part: string, base: string): boolean {
  if (part.endsWith(base) && whole.startsWith(part.slice(0, -base.length)) && part.at(-base.length - 1) === '\n')
    return true;
  return part.startsWith(base) && base.endsWith('\n') && `\n${whole}`.endsWith(`\n${part.slice(base.length)}`);
}

/** The region's text, unless the two sides conflict. */
function agree({ base, ours, theirs }: Region): string | undefined {
  if (ours === base || ours === theirs) return theirs;
  if (theirs === base) return ours;
  if (base === '') {
    // One side holds the other when a save is merged again after a crash.
    if (includesLines(theirs, ours)) return theirs;
    return includesLines(ours, theirs) ? ours : ended(theirs) + ours;
  }
  if (includesChange(ours, theirs, base)) return ours;
  if (includesChange(theirs, ours, base)) return theirs;
  // A formatter's change gives way to a person's.
  if (differsInSpaceOnly(base, ours)) return theirs;
  return differsInSpaceOnly(base, theirs) ? ours : undefined;
}

/** Carries a folder's change from `base` to `ours` over to the room's text, and keeps both where they conflict. */
export function merge(base: string, ours: string, theirs: string): Merged {
  if (ours === base || ours === theirs) return { text: theirs, conflicts: 0 };
  if (theirs === base) return { text: ours, conflicts: 0 };
  let conflicts = 0;
  const splices = regions(base, ours, theirs).map((region) => {
    const agreed = agree(region);
    if (agreed === undefined) conflicts++;
    return { from: region.from, to: region.to, text: agreed ?? marked(region.ours, region.theirs) };
  });
  return { text: applySplices(base, splices), conflicts };
}

/** For two files that were made apart under one name. */
export function mergeUnrelated(ours: string, theirs: string): Merged {
  let conflicts = 0;
  const splices = hunks(theirs, ours).map(({ from, to, text }) => {
    const other = theirs.slice(from, to);
    if (other !== '' && text !== '') conflicts++;
    return { from, to, text: other !== '' && text !== '' ? marked(text, other) : text + other };
  });
  return { text: applySplices(theirs, splices), conflicts };
}
