import type { ProjectView } from '@crabrix/project';
import type { JobOptions } from '@crabrix/runtime';
import { computed, signal } from '@preact/signals';
import { Explained } from '../explanation.ts';
import type { Wish } from './shown.ts';

/** Splits at spaces, as a shell does: quotes and backslashes keep them, and nothing is expanded. */
export function splitArguments(line: string): string[] {
  const piece = /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)|[^\s"'\\]/g;
  const word = new RegExp(`(?:${piece.source})+`, 'g');
  if (line.replace(word, '').trim()) {
    throw new Explained('The arguments have a quote that is not closed.', 'Correct them under Options.');
  }
  return (line.match(word) ?? []).map((each) =>
    each.replace(
      piece,
      (plain, double, single, escaped) => double?.replace(/\\(["\\])/g, '$1') ?? single ?? escaped ?? plain,
    ),
  );
}

/** Whether anything may read standard input. With Cargo a dependency can, and a file that is not here may. */
export function mayReadInput({ files }: ProjectView, hasCargo: boolean): boolean {
  const mentions = /stdin|text_io|proconio/i;
  return files.some((file) => {
    if (file.path === 'Cargo.toml') return hasCargo;
    return file.path.endsWith('.rs') && !file.binary && (!file.loaded || mentions.test(file.text));
  });
}

/** What a person has set for their next job. */
export class Choices {
  readonly stdin = signal('');
  readonly package = signal('');
  /** `bin NAME` or `example NAME`. */
  readonly program = signal('');
  readonly arguments = signal('');
  readonly features = signal('');
  readonly release = signal(false);
  readonly areDefault = computed(
    () => ![this.package, this.program, this.arguments, this.features, this.release].some(({ value }) => value),
  );

  optionsFor({ operation, test }: Wish, mayRead: boolean): JobOptions {
    const features = this.features.value.match(/[^\s,]+/g);
    const scope = { package: this.package.value || undefined, features: features ?? undefined };
    if (operation === 'format') return { package: scope.package };
    const build = { ...scope, release: (operation !== 'debug' && this.release.value) || undefined };
    if (operation === 'check' || operation === 'clippy') return build;
    const stdin = this.stdin.value;
    if (test) return { ...build, stdin, filter: test, exact: true, includeIgnored: true };
    if (operation === 'test') return { ...build, stdin };
    const [kind, name] = this.program.value.split(' ');
    const args = splitArguments(this.arguments.value);
    return {
      ...build,
      ...(kind && { [kind]: name }),
      ...(args.length > 0 && { args }),
      // What the Input tab holds is all of the input, as if it were piped in.
      ...(stdin ? { stdin } : mayRead && { interactive: true }),
    };
  }
}
