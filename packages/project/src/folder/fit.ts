import { CrabrixError, type Limits } from '@crabrix/protocol';
import { quote } from '../paths/path.ts';

interface Sized {
  path: string;
  size: number;
}

const MAX_LISTED = 10;

export function list(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Refuses files that are more than `slack` times what a room holds, and names the parts that weigh most. */
export function checkFit(files: readonly Sized[], { maxFiles, maxProjectBytes }: Limits, slack = 1): void {
  const check = (limit: number, unit: string, flag: string, weigh: (file: Sized) => number): void => {
    const parts = new Map<string, number>();
    let total = 0;
    for (const file of files) {
      const part = file.path.replace(/\/.*/s, '/');
      parts.set(part, (parts.get(part) ?? 0) + weigh(file));
      total += weigh(file);
    }
    if (total <= limit * slack) return;
    const heaviest = [...parts].sort(([, a], [, b]) => b - a);
    const names = list(heaviest.map(([path, weight]) => `${quote(path)} (${weight})`));
    throw new CrabrixError('LIMIT_EXCEEDED', `A room holds ${limit} ${unit}, and there are ${total}: ${names}.`, {
      action: `Share a smaller folder, leave files out, or use a relay with a higher ${flag}.`,
      details: { paths: heaviest.slice(0, 100).map(([path]) => path) },
    });
  };
  check(maxFiles, 'files', '--max-files', () => 1);
  check(maxProjectBytes, 'bytes', '--max-project-bytes', ({ size }) => size);
}
