/** Figures by the name of their row, the unit included. Lower is better in all of them. */
export type Figures = Record<string, number>;

export interface Contest<Name extends string = string> {
  entrants: readonly Name[];
  measure(entrant: Name): Promise<Figures>;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function rounded(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

export function markdownTable([head, ...rows]: string[][]): string {
  return [head!, head!.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Entrants take turns within each round, so that a change in the machine's load meets them all. */
export async function hold({ entrants, measure }: Contest, rounds: number): Promise<string[][]> {
  const results = entrants.map((): Figures[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, entrant] of entrants.entries()) results[index]!.push(await measure(entrant));
  }
  return Object.keys(results[0]![0]!).map((row) => {
    const [ours, ...theirs] = results.map((runs) => median(runs.map((figures) => figures[row]!))) as [
      number,
      ...number[],
    ];
    return [row, ...[ours, ...theirs].map(rounded), (Math.min(...theirs) / ours).toFixed(2)];
  });
}
