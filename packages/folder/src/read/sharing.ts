import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { IgnoreFile, ReaderOptions, Repository } from '@crabrix/project/folder';
import { Checkout } from './checkout.ts';
import { lineage, pathFrom, readSettings } from './files.ts';
import { IgnoreCheck } from './git.ts';

export type Choices = Pick<ReaderOptions, 'exclude' | 'sourceOnly' | 'admits'> & {
  /** Crabrix's own folder, which is never shared, even when it lies inside. */
  home?: string;
};

/** The ignore files of the repository around `root`. They count even where Git is not installed. */
function outerIgnoreFiles(root: string): IgnoreFile[] {
  const folders = lineage(root);
  const top = folders.findIndex((folder) => existsSync(join(folder, '.git')));
  const read = (folder: string, name: string): IgnoreFile => ({
    source: pathFrom(root, join(folder, name)),
    text: readSettings(join(folder, name)),
    descent: folder === root ? '' : `${pathFrom(folder, root)}/`,
  });
  const files = folders.slice(1, top + 1).map((folder) => read(folder, '.gitignore'));
  return top < 0 ? [] : [...files, read(folders[top] as string, '.git/info/exclude')];
}

/** Gives the folder reader what only the disk and Git know. */
export class Sharing {
  /** Those found so far, by their folders. */
  readonly checkouts = new Map<string, Checkout>();

  constructor(
    /** A real path. */
    readonly root: string,
    private readonly choices: Choices,
  ) {}

  async checkout(folder = ''): Promise<Checkout | undefined> {
    const known = this.checkouts.get(folder);
    const checkout = known && existsSync(known.gitDirectory) ? known : await Checkout.at(join(this.root, folder));
    if (checkout) this.checkouts.set(folder, checkout);
    return checkout;
  }

  /** Runs `look` with the rules as they are now. */
  async withRules<Result>(look: (options: ReaderOptions) => Promise<Result>): Promise<Result> {
    const checks = new Map<string, IgnoreCheck>();
    const repositoryAt = async (folder: string): Promise<Repository | undefined> => {
      const checkout = await this.checkout(folder);
      if (!checkout) return undefined;
      const { tracked, sparse } = await checkout.index();
      if (checkout.isIgnored && tracked.size === 0) return undefined;
      return {
        tracks: (path) => tracked.has(path.slice(folder.length)),
        skips: (path) => sparse.has(path.slice(folder.length)),
        ignoredBy: (path) => {
          const check = checks.get(folder) ?? new IgnoreCheck(checkout.folder);
          checks.set(folder, check);
          return check.ask(path.slice(folder.length));
        },
      };
    };
    // As Git does, which ignores case only where the file system does.
    const ignoreCase = process.platform !== 'linux';
    const { home, exclude: patterns = [] } = this.choices;
    const inside = home && existsSync(home) ? pathFrom(this.root, realpathSync.native(home)) : '';
    const exclude = inside ? [...patterns, `/${inside.replace(/[\\*?[]/g, '\\$&')}/`] : patterns;
    try {
      return await look({
        ...this.choices,
        exclude,
        ignoreCase,
        repositoryAt,
        outerIgnoreFiles: outerIgnoreFiles(this.root),
      });
    } finally {
      for (const check of checks.values()) check.close();
    }
  }
}
