import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Source {
  path: string;
  text: string;
  /** The names of the functions that it defines once. */
  names: string[];
}

/** A checkout's Rust files that define a function, smallest first. */
export function sourcesOf(repository: string): Source[] {
  return execFileSync('git', ['ls-files', '-z', '*.rs'], { cwd: repository, encoding: 'utf8' })
    .split('\0')
    .filter(Boolean)
    .map((path) => {
      const text = readFileSync(join(repository, path), 'utf8');
      const all = Array.from(text.matchAll(/fn (\w{8,})\(/g), ([, name]) => name!);
      return { path, text, names: all.filter((name) => all.indexOf(name) === all.lastIndexOf(name)) };
    })
    .filter(({ text, names }) => names.length > 0 && !text.includes('\r'))
    .sort((a, b) => a.text.length - b.text.length);
}

/** `count` items at even steps. */
export function spread<Item>(items: Item[], count: number): Item[] {
  const length = Math.min(count, items.length);
  return Array.from({ length }, (_, at) => items[Math.floor(((at + 0.5) * items.length) / length)]!);
}
