import { CrabrixError } from '@crabrix/protocol';
import { pathProblem, quote, splitPath } from '../paths/path.ts';
import { isCredentialName } from './credentials.ts';
import type { FolderEntry, Repository, Skipped } from './entries.ts';
import { type IgnoreFile, IgnoreRules } from './ignore-rules.ts';
import { isSource, isVendored, isVersionControl, outputReason, untrackedReason } from './names.ts';

/** What the ignore rules say of a path that is not tracked. */
export interface Ignoring {
  path: string;
  reason: string | undefined;
  isThere: boolean;
  isInRepository: boolean;
}

/** What a folder that is read again and again knows from earlier. */
export interface Earlier {
  /** The rules that count in a folder whose `.gitignore` has this text, which is empty if there is none. */
  rules(folder: string, written: string): string;
  /** Has the last word on why a path is ignored. */
  ignores(ignoring: Ignoring): string | undefined;
  /** Hears of each file and folder that is there and that ignoring does not keep out, with the names in it. */
  opens(path: string, names: Iterable<string>): void;
}

export interface ReaderOptions {
  /** Patterns as in a .gitignore. They outrank every other rule. */
  exclude?: readonly string[];
  sourceOnly?: boolean;
  /** Git's ignore files above the top folder, nearest first. */
  outerIgnoreFiles?: readonly IgnoreFile[];
  /** The default is true, which leaves out more. */
  ignoreCase?: boolean;
  /** Asked for the top folder, and for each that holds a `.git`. */
  repositoryAt?(folder: string): Promise<Repository | undefined>;
  /** Paths that count as tracked, whatever Git says. A folder counts if it holds one. */
  admits?(path: string): boolean;
  earlier?: Earlier;
}

/** `target` is the path that a symbolic link leads to. */
type FoundFile = FolderEntry & { kind: 'file'; target?: string };

export interface Listing {
  files: (Pick<FoundFile, 'target' | 'open'> & { path: string })[];
  /** The folders that were entered, each ending in a slash; the top is empty. */
  folders: string[];
  skipped: Skipped[];
}

/** A folder that is entered. */
interface Scope {
  entries: Map<string, FolderEntry>;
  rules: IgnoreRules;
  repository: Repository | undefined;
  /** Why all else is left out, in a folder that is entered only for the sake of tracked files. */
  leftOut: string | undefined;
}

const MAX_IGNORE_BYTES = 1024 * 1024;
const FILES_PER_STEP = 32;

const matches = (source: string | undefined): string | undefined => source && `${source} matches it`;

/** Decides by names what of a folder is shared. It remembers what it has listed, so make one for each look. */
export class FolderReader {
  private readonly scopes = new Map<string, Promise<Scope | string>>();
  private readonly excluded: IgnoreRules;

  constructor(
    private readonly top: FolderEntry[],
    private readonly options: ReaderOptions = {},
  ) {
    const text = (options.exclude ?? []).map((pattern) => pattern.replace(/^\.\//, '/')).join('\n');
    this.excluded = IgnoreRules.of([{ source: '--exclude', text }], options.ignoreCase ?? true);
  }

  /**
   * Lists a folder and all below it. It gives up after `maxNames`, so that a home folder is refused at once. `pause` is
   * awaited every few files.
   */
  async walk(start: string, maxNames: number, pause?: () => Promise<void> | undefined): Promise<Listing> {
    const listing: Listing = { files: [], folders: [], skipped: [] };
    let names = 0;
    const visit = async (folder: string): Promise<void> => {
      const scope = await this.scope(folder);
      if (typeof scope === 'string') return void listing.skipped.push({ path: folder, reason: scope });
      names += scope.entries.size;
      if (names > maxNames) {
        const message = `The folder holds over ${maxNames} files and folders; the count stopped in ${quote(folder || '.')}.`;
        throw new CrabrixError('LIMIT_EXCEEDED', message, {
          action: 'Share a smaller folder, or leave folders out.',
          details: { paths: [folder] },
        });
      }
      listing.folders.push(folder);
      const entries = [...scope.entries];
      const files = entries.filter(([, { kind }]) => kind !== 'folder').map(([name]) => folder + name);
      const step = pause ? FILES_PER_STEP : files.length;
      for (let from = 0; from < files.length; from += step) {
        await pause?.();
        const some = files.slice(from, from + step);
        for (const [index, found] of (await Promise.all(some.map((path) => this.find(path)))).entries()) {
          const path = some[index] as string;
          if (typeof found === 'string') listing.skipped.push({ path, reason: found });
          else if (found) listing.files.push({ path, target: found.target, open: () => found.open() });
        }
      }
      for (const [name, { kind }] of entries) if (kind === 'folder') await visit(`${folder}${name}/`);
    };
    await visit(start);
    return listing;
  }

  /** The file that holds a path's content, or why the path is not shared. Undefined when a file may come there. */
  async find(path: string): Promise<FoundFile | string | undefined> {
    const { folder, name } = splitPath(path);
    const scope = await this.scope(folder);
    if (typeof scope === 'string') return scope;
    const entry = scope.entries.get(name);
    const reason = await this.nameReason(scope, path, 'file', !entry);
    if (reason) return reason;
    if (entry?.kind === 'file') this.options.earlier?.opens(path, []);
    if (!entry && scope.repository?.skips(path)) return 'a sparse checkout leaves it out';
    if (!isSource(path) && isCredentialName(path)) return 'files of that name hold credentials';
    if (!isSource(path) && this.options.sourceOnly) return 'it is not source';
    if (entry?.kind === 'other') return entry.reason;
    if (entry?.kind !== 'link') return entry?.kind === 'file' ? entry : undefined;
    // A link counts only if it leads to a file that is shared anyway, so that no link can bring in anything else.
    const target = await entry.follow();
    if ('reason' in target) return target.reason;
    const found = await this.find(target.path);
    return typeof found === 'object'
      ? { target: target.path, ...found }
      : 'it is a symbolic link to a folder, or to a file that is not shared';
  }

  private tracks({ repository }: Scope, path: string): boolean {
    return !!(repository?.tracks(path) || this.options.admits?.(path));
  }

  private async nameReason(scope: Scope, path: string, kind: 'file' | 'folder', isMissing: boolean) {
    if (isVersionControl(splitPath(path).name)) return 'it holds version history';
    const problem = path.includes('\\') ? 'its name has a backslash' : pathProblem(path, kind);
    if (problem) return problem;
    if (this.excluded.ignoredBy(kind === 'folder' ? `${path}/` : path)) return '--exclude matches it';
    if (this.tracks(scope, path)) return undefined;
    const reason = this.ignored(scope, path, kind) ?? matches(await scope.repository?.ignoredBy(path));
    const isInRepository = !!scope.repository;
    const ignored = this.options.earlier?.ignores({ path, reason, isThere: !isMissing, isInRepository }) ?? reason;
    if (ignored) return ignored;
    return isMissing ? undefined : untrackedReason(path, kind, isInRepository);
  }

  private ignored(scope: Scope, path: string, kind: 'file' | 'folder'): string | undefined {
    return scope.leftOut ?? matches(scope.rules.ignoredBy(kind === 'folder' ? `${path}/` : path));
  }

  private scope(folder: string): Promise<Scope | string> {
    const scope = this.scopes.get(folder) ?? (folder === '' ? this.enterTop() : this.enter(folder));
    this.scopes.set(folder, scope);
    return scope;
  }

  private async enterTop(): Promise<Scope> {
    const { outerIgnoreFiles = [], ignoreCase = true, repositoryAt } = this.options;
    const rules = IgnoreRules.of(outerIgnoreFiles, ignoreCase);
    return scopeOf(
      '',
      this.top,
      { rules, repository: await repositoryAt?.(''), leftOut: undefined },
      this.options.earlier,
    );
  }

  private async enter(folder: string): Promise<Scope | string> {
    const path = folder.slice(0, -1);
    const { folder: above, name } = splitPath(path);
    const outer = await this.scope(above);
    if (typeof outer === 'string') return outer;
    const entry = outer.entries.get(name);
    const reason = await this.nameReason(outer, path, 'folder', !entry);
    if (reason) return reason;
    if (entry?.kind === 'link') return `${quote(path)} is a symbolic link`;
    if (entry?.kind === 'other') return entry.reason;
    const inside = entry?.kind === 'folder' ? await entry.list() : [];
    if (name === 'vendor' && (await isVendored(inside, this.tracks(outer, path)))) return 'cargo vendor made it';
    const output = outputReason(name, inside, [...outer.entries.values()]);
    if (output && !this.tracks(outer, path)) return output;
    const own = inside.some(({ name }) => name === '.git') ? await this.options.repositoryAt?.(folder) : undefined;
    const leftOut = output ?? this.ignored(outer, path, 'folder');
    const { earlier } = this.options;
    const repository = own ?? outer.repository;
    const scope = await scopeOf(folder, inside, { rules: outer.rules, repository, leftOut }, earlier);
    if (!leftOut) earlier?.opens(path, scope.entries.keys());
    return scope;
  }
}

async function scopeOf(
  folder: string,
  inside: FolderEntry[],
  outer: Omit<Scope, 'entries'>,
  earlier: Earlier | undefined,
): Promise<Scope> {
  const entries = new Map<string, FolderEntry>();
  for (const entry of inside) {
    const name = entry.name.normalize('NFC');
    if (entries.has(name)) {
      throw new CrabrixError('PATH_CONFLICT', `${quote(folder + name)} is there in two Unicode spellings.`, {
        action: 'Rename one of them.',
      });
    }
    entries.set(name, entry);
  }
  const source = `${folder}.gitignore`;
  const entry = entries.get('.gitignore');
  const file = entry?.kind === 'file' ? await entry.open() : undefined;
  if (file && file.size > MAX_IGNORE_BYTES) {
    throw new CrabrixError('LIMIT_EXCEEDED', `${quote(source)} is over ${MAX_IGNORE_BYTES} bytes.`, {
      action: 'Shorten it.',
    });
  }
  const written = file ? new TextDecoder().decode(await file.read()) : '';
  const text = earlier?.rules(folder, written) ?? written;
  return { ...outer, entries, rules: outer.rules.entering(folder, text ? { source, text } : undefined) };
}
