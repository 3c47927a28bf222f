import { CrabrixError } from '@crabrix/protocol';
import ignore, { type Ignore } from 'ignore';
import { quote } from '../paths/path.ts';

export interface IgnoreFile {
  /** Where the patterns are written, for the list of what was skipped. */
  source: string;
  text: string;
  /** For a file above the shared folder: the way from its folder down to that one, ending in a slash. */
  descent?: string;
}

interface Layer {
  source: string;
  /** A path from the top folder, as the patterns see it. */
  relative(path: string): string;
  patterns: Ignore;
}

const lines = (text: string): string[] => text.normalize('NFC').split(/[\r\n]/);

const matcher = (ignorecase: boolean): Ignore => ignore({ ignorecase, allowRelativePaths: true });

const MAX_COMPILED = 64;
const compiled = new Map<string, Ignore>();

/** A live folder reads the same ignore files at every save, and compiling them takes longer than the rest of a look. */
function compile(text: string, ignoreCase: boolean): Ignore {
  const key = `${+ignoreCase}${text}`;
  const patterns = compiled.get(key) ?? matcher(ignoreCase).add(lines(text));
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  compiled.set(key, patterns);
  // A matcher remembers every path that it is asked about, so only its rules are shared.
  return matcher(ignoreCase).add(patterns);
}

/** The ignore rules in force in one folder. */
export class IgnoreRules {
  private constructor(
    private readonly ignoreCase: boolean,
    /** The nearest first. */
    private readonly layers: Layer[],
  ) {}

  /** The rules of these files, nearest first, which lie in or above the top folder. */
  static of(files: readonly IgnoreFile[], ignoreCase: boolean): IgnoreRules {
    const none = new IgnoreRules(ignoreCase, []);
    const layers = files
      .map((file) => none.admit(none.layer(file, ''), ''))
      // A repository that ignores everything, as one for a home folder does, has no say about a project inside it.
      .filter(({ patterns, relative }, index) => !files[index]?.descent || !patterns.ignores(relative('any-name')));
    return new IgnoreRules(ignoreCase, layers);
  }

  /** `folder` ends in a slash, or is empty at the top. */
  entering(folder: string, own: IgnoreFile | undefined): IgnoreRules {
    const outer = this.layers.map((layer) => this.admit(layer, folder));
    return new IgnoreRules(this.ignoreCase, own ? [this.layer(own, folder), ...outer] : outer);
  }

  /** The file whose rule ignores this path. A folder's path ends in a slash. */
  ignoredBy(path: string): string | undefined {
    for (const { source, relative, patterns } of this.layers) {
      const { ignored, unignored } = patterns.test(relative(path));
      if (ignored) return source;
      if (unignored) break;
    }
    return undefined;
  }

  private layer({ source, text, descent = '' }: IgnoreFile, folder: string): Layer {
    if (text.includes('\0')) {
      throw new CrabrixError(
        'INVALID_ARGUMENT',
        `${quote(source)} is not UTF-8 text, so its rules cannot be honoured.`,
        {
          action: 'Save it as UTF-8. Git cannot read it as it is either.',
        },
      );
    }
    const relative = (path: string): string => descent.normalize('NFC') + path.slice(folder.length);
    return { source, relative, patterns: compile(text, this.ignoreCase) };
  }

  /** The matcher ignores all below an ignored folder, even one that a nearer rule or the user has let in. */
  private admit(layer: Layer, folder: string): Layer {
    const path = layer.relative(folder);
    if (!path || !layer.patterns.ignores(path)) return layer;
    const names = path
      .slice(0, -1)
      .replace(/[\\*?[]/g, '\\$&')
      .split('/');
    const exceptions = names.map((_, depth) => `!/${names.slice(0, depth + 1).join('/')}/`);
    return { ...layer, patterns: matcher(this.ignoreCase).add(layer.patterns).add(exceptions) };
  }
}

/** Whether something that an ignore file matched may match no more: a rule went or moved, or an exception came. */
export function widensIgnoreRules(before: string, after: string): boolean {
  // Split as Git does: to it, a bare CR joins two rules into one that matches nothing.
  const rules = (text: string): string[] => text.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('#'));
  const old = rules(before);
  let kept = 0;
  for (const rule of rules(after)) {
    if (rule === old[kept]) kept++;
    else if (/^\uFEFF?!/.test(rule)) return true;
  }
  return kept < old.length || /\0|\r(?!\n)/.test(after);
}
