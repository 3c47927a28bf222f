// Times saves from one checkout to another, each round with processes that have just started.
import { readFileSync, renameSync, watch, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../figures.ts';
import type { Tool } from './tools.ts';

const GOAL_MS = 20;

/** With a new line before each of these shares of its lines. */
export function withLines(text: string, line: string, shares: number[]) {
  const end = text.includes('\r\n') ? '\r\n' : '\n';
  const lines = text.split(end);
  for (const share of shares) lines.splice(Math.floor(share * (lines.length - 1)), 0, line);
  return lines.join(end);
}

/** With the first letter of its second half changed, so that its size stays. */
function withOtherLetter(text: string) {
  const half = text.length >> 1;
  const rest = text.slice(half).replace(/[a-z]/, (letter) => (letter === 'x' ? 'y' : 'x'));
  return rest === text.slice(half) ? `x${text}` : text.slice(0, half) + rest;
}

/** So that a manifest stays readable. */
const commentIn = (path: string) => (path.endsWith('.toml') ? '# saved' : '// saved');

type Edit = (text: string, path: string) => string;

export const EDITS: Record<string, Edit> = {
  line: (text, path) => withLines(text, commentIn(path), [0.5]),
  letter: withOtherLetter,
  scattered: (text, path) => withLines(text, commentIn(path), [0.01, 0.3, 0.6, 0.98]),
};

export function summary(times: number[]) {
  const at = (share: number) => times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1]!.toFixed(1);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, slowest ${at(1)} ms`;
}

export class Saves {
  /** By label, then by path. */
  private readonly times = new Map<string, Map<string, number[]>>();
  private count = 0;
  private watched: string | undefined;

  constructor(
    private readonly paths: string[],
    private readonly edit: Edit,
    private readonly scratch: string,
  ) {}

  async round(crabrix: Tool, mutagen: Tool | undefined) {
    for (const path of this.paths) {
      this.note("Crabrix, a file's first save", path, await this.save(crabrix, path));
      this.note('Crabrix, its second', path, await this.save(crabrix, path));
      if (!mutagen) continue;
      // On Linux, Mutagen watches only files that changed lately. It finds others every ten seconds, or with one of those.
      await Promise.all([...new Set([path, this.watched ?? path])].map((each) => this.save(mutagen, each)));
      this.watched = path;
      await sleep(100);
      this.note(`${mutagen.name}, its second`, path, await this.save(mutagen, path));
    }
  }

  report() {
    for (const [label, byPath] of this.times) {
      const all = [...byPath.values()].flat();
      const medians = [...byPath].map(([path, times]) => ({ path, ms: median(times) }));
      const worst = medians.reduce((a, b) => (b.ms > a.ms ? b : a));
      const [first, last] = [medians[0]!, medians.at(-1)!].map(({ ms }) => ms.toFixed(1));
      const late = all.filter((ms) => ms >= GOAL_MS).length;
      console.log(`  ${label}: ${summary(all)}; ${late} of ${all.length} took ${GOAL_MS} ms or more`);
      console.log(
        `    a file's median: the first ${first}, the largest ${last}, the worst ${worst.ms.toFixed(1)} (${worst.path})`,
      );
    }
  }

  private note(label: string, path: string, ms: number) {
    const byPath = this.times.get(label) ?? new Map<string, number[]>();
    this.times.set(label, byPath.set(path, [...(byPath.get(path) ?? []), ms]));
  }

  /** Saves by rename, and waits until the other folder has the same bytes. */
  private async save({ left, right }: Tool, path: string) {
    const bytes = Buffer.from(this.edit(readFileSync(join(left, path), 'utf8'), path));
    const temporary = join(this.scratch, `saving-${++this.count}`);
    writeFileSync(temporary, bytes);
    // Or this process would collect the edit's garbage while it should be watching.
    gc!();
    await sleep(50);
    const watcher = watch(dirname(join(right, path)), { signal: AbortSignal.timeout(30_000) });
    const arrived = new Promise<number>((resolve, reject) => {
      watcher.on('change', (_event, name) => {
        const at = performance.now();
        if (path.endsWith(String(name)) && readFileSync(join(right, path)).equals(bytes)) resolve(at);
      });
      watcher.on('close', () => reject(new Error(`${path} never arrived.`)));
    });
    const began = performance.now();
    renameSync(temporary, join(left, path));
    const ms = (await arrived) - began;
    watcher.close();
    return ms;
  }
}
