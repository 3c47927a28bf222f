import { applySplices, diffLines, type Splice } from '@crabrix/project';

const MAX_STEPS = 600;
const MAX_CHARACTERS = 2_000_000;
/** A coarse step takes more space, and gives the same text. */
const DIFF_MS = 10;

/** One change of a file on disk. An editor may still hold the text from before it. */
export interface Step {
  /** `stale` is a save that came from an editor which had not reloaded. */
  by: 'room' | 'folder' | 'stale';
  at: number;
  /** From the later text back to the earlier. `was` is what a splice replaces. */
  undo: (Splice & { was: string })[];
}

/** The newest step first. */
export type History = readonly Step[];

function stepOf(before: string, after: string, by: Step['by'], at: number): Step {
  const splices = diffLines(after, before, performance.now() + DIFF_MS);
  // A slice would keep the whole text that it was cut from in memory.
  return structuredClone({
    by,
    at,
    undo: splices.map((splice) => ({ ...splice, was: after.slice(splice.from, splice.to) })),
  });
}

/** The text before the newest `count` steps. */
export function textBefore(text: string, history: History, count: number): string {
  return history.slice(0, count).reduce((later, { undo }) => applySplices(later, undo), text);
}

export function record(history: History, before: string, after: string, by: Step['by'], at: number): History {
  if (before === after) return history;
  const steps = [stepOf(before, after, by, at), ...history];
  let characters = 0;
  return (steps.length > MAX_STEPS ? squash(steps, after) : steps).filter(({ undo }, index) => {
    for (const { text, was } of undo) characters += text.length + was.length;
    return index < 2 || characters <= MAX_CHARACTERS;
  });
}

/** Typing makes many steps. Joining the older ones keeps the text that an editor loaded before all of them. */
function squash(steps: History, text: string): History {
  const kept = steps.slice(0, MAX_STEPS / 2);
  let later = textBefore(text, steps, kept.length);
  let earlier = later;
  for (const [index, step] of steps.entries()) {
    if (index < MAX_STEPS / 2) continue;
    earlier = applySplices(earlier, step.undo);
    if (step.by === 'room' && steps[index + 1]?.by === 'room') continue;
    kept.push(stepOf(earlier, later, step.by, step.at));
    later = earlier;
  }
  return kept.slice(0, (MAX_STEPS * 3) / 4);
}
