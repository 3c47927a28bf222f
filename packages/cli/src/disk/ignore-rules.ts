import { existsSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';
import ignore, { type Ignore } from 'ignore';
import { lineage, readSettings } from './files.ts';

interface Layer {
  /** Where the patterns are written, for the list of what was skipped. */
  source: string;
  /** The folder that they are relative to. */
  base: string;
  patterns: Ignore;
}

// As Git does, which ignores case only where the file system does.
const matcher = (): Ignore => ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true });

/** With `/` on every system. */
export function pathFrom(base: string, path: string): string {
  return relative(base, path).replaceAll(sep, '/');
}

const pathIn = ({ base }: Layer, path: string): string => pathFrom(base, path).normalize('NFC');

async function readLayer(root: string, base: string, name = '.gitignore'): Promise<Layer[]> {
  const source = pathFrom(root, join(base, name));
  const text = await readSettings(join(base, name));
  if (text.includes('\0')) {
    throw new CrabrixError('INVALID_ARGUMENT', `"${source}" is not UTF-8 text, so its rules cannot be honoured.`, {
      action: 'Save it as UTF-8. Git cannot read it as it is either.',
    });
  }
  return text ? [{ source, base, patterns: matcher().add(text.normalize('NFC').split(/[\r\n]/)) }] : [];
}

/** The matcher ignores all below an ignored folder, even one that a nearer rule or the user has let in. */
function admit(layer: Layer, folder: string): Layer {
  const path = pathIn(layer, folder);
  if (!path || !layer.patterns.ignores(`${path}/`)) return layer;
  const names = path.replace(/[\\*?[]/g, '\\$&').split('/');
  const exceptions = names.map((_, depth) => `!/${names.slice(0, depth + 1).join('/')}/`);
  return { ...layer, patterns: matcher().add(layer.patterns).add(exceptions) };
}

/** The ignore rules in force in one folder. */
export class IgnoreRules {
  private constructor(
    private readonly root: string,
    private readonly excluded: Layer,
    /** The nearest first. */
    private readonly layers: Layer[],
  ) {}

  /** What the command line and the repository around `root` say, before its own .gitignore. */
  static async around(root: string, exclude: string[]): Promise<IgnoreRules> {
    const folders = lineage(root);
    const top = folders.findIndex((folder) => existsSync(join(folder, '.git')));
    const outer = folders.slice(1, top + 1).map((folder) => readLayer(root, folder));
    if (top >= 0) outer.push(readLayer(root, folders[top] as string, '.git/info/exclude'));
    const layers = (await Promise.all(outer))
      .flat()
      .map((layer) => admit(layer, root))
      // A repository that ignores everything, as one for a home folder does, has no say about a project inside it.
      .filter((layer) => !layer.patterns.ignores(pathIn(layer, join(root, 'any-name'))));
    const patterns = matcher().add(exclude.map((pattern) => pattern.replace(/^\.\//, '/').normalize('NFC')));
    return new IgnoreRules(root, { source: '--exclude', base: root, patterns }, layers);
  }

  async entering(folder: string): Promise<IgnoreRules> {
    const layers = [...(await readLayer(this.root, folder)), ...this.layers.map((layer) => admit(layer, folder))];
    return new IgnoreRules(this.root, this.excluded, layers);
  }

  /** Why a path is left out, as a clause. */
  reason(path: string, kind: 'file' | 'folder'): string | undefined {
    for (const layer of [this.excluded, ...this.layers]) {
      const { ignored, unignored } = layer.patterns.test(pathIn(layer, path) + (kind === 'folder' ? '/' : ''));
      if (ignored) return `${layer.source} matches it`;
      if (unignored && layer !== this.excluded) break;
    }
    return undefined;
  }
}
