import { type Inherited, patchFolders } from './dependencies.ts';
import { Manifest } from './manifest.ts';
import type { ManifestProblem, Package, ProjectFiles, Table, Workspace } from './model.ts';
import { readPackage } from './package.ts';
import { isOutside, isWithin, MANIFEST, matchesGlob, resolvePath } from './paths.ts';
import { SourceIndex, type Sources } from './sources.ts';

export interface WorkspaceOptions {
  /** Where Cargo is started. The project's own folder by default. */
  folder?: string;
  /** The manifest of a workspace above the project, for a member that is shared alone and inherits from it. */
  enclosingManifest?: string;
}

const PACKAGE_SECTIONS = [
  ...['lib', 'bin', 'example', 'test', 'bench', 'features', 'target', 'lints'],
  ...['dependencies', 'dev-dependencies', 'build-dependencies'],
];

/** Undefined when the folder has no Cargo.toml. Whatever the manifests hold, it does not throw: see `problems`. */
export function readWorkspace(files: ProjectFiles, options: WorkspaceOptions = {}): Workspace | undefined {
  const sources = new SourceIndex();
  for (const path of files.paths) sources.set(path, true);
  return readIndexedWorkspace(sources, (path) => files.read(path), options);
}

/** As `readWorkspace`, at a cost that follows the manifests alone. */
export function readIndexedWorkspace(
  sources: Sources,
  read: ProjectFiles['read'],
  options: WorkspaceOptions = {},
): Workspace | undefined {
  const reader = new Reader(sources, read, options.enclosingManifest);
  const start = reader.manifest(options.folder ?? '');
  if (!start) return undefined;
  const root = reader.workspaceRoot(start) ?? start;
  const table = root.table(root.root, 'workspace');
  const own = reader.package(root.folder);
  if (root.parsed && !own && !table) root.refuse('the manifest needs a [package] or a [workspace]');
  for (const key of own || !table ? [] : PACKAGE_SECTIONS) {
    if (key in root.root) root.refuse(`\`${key}\` needs a [package]: move it to a member's manifest`);
  }

  const list = (key: string): Package[] => reader.listed(root, table ?? {}, key);
  const isMember = (folder: string): boolean =>
    table !== undefined && isWithin(folder, root.folder) && !excludes(root, table, folder);
  const members = reader.follow([...(own ? [own] : []), ...list('members')], isMember);
  const patches = patchFolders(root).flatMap((folder) => reader.package(folder) ?? []);
  const packages = reader.follow([...members, ...patches], () => true);
  for (const name of repeated(members.map((member) => member.name))) root.refuse(`two members are named \`${name}\``);

  const here = reader.package(start.folder);
  const defaultMembers =
    start === root && table?.['default-members'] ? [...new Set(list('default-members'))] : here ? [here] : members;
  const stated = table?.resolver ?? own?.fields.resolver ?? { 2021: '2', 2024: '3' }[own?.edition as '2021'];
  const resolver = stated === '2' || stated === '3' ? stated : '1';
  if (stated !== undefined && stated !== resolver) root.refuse('`resolver` must be "1", "2" or "3"');
  const problems = new Map(reader.problems.map((problem) => [`${problem.path}\n${problem.message}`, problem]));
  return {
    packages,
    members,
    defaultMembers,
    patches,
    resolver,
    manifest: root.root,
    problems: [...problems.values()],
  };
}

function repeated(names: string[]): string[] {
  return names.toSorted().filter((name, index, sorted) => name === sorted[index - 1]);
}

function excludes(root: Manifest, table: Table, folder: string): boolean {
  const under = (key: string): boolean =>
    (root.strings(table, key) ?? []).some((path) => isWithin(folder, resolvePath(root.folder, path)));
  return under('exclude') && !under('members');
}

/** Reads each manifest once, and only those that Cargo would. */
class Reader {
  readonly problems: ManifestProblem[] = [];
  private readonly manifests = new Map<string, Manifest>();
  private readonly packages = new Map<string, Package | undefined>();

  constructor(
    private readonly sources: Sources,
    private readonly read: ProjectFiles['read'],
    private readonly enclosing: string | undefined,
  ) {}

  manifest(folder: string): Manifest | undefined {
    const path = resolvePath(folder, MANIFEST);
    if (isOutside(folder) || !this.sources.has(path)) return undefined;
    const manifest = this.manifests.get(path) ?? new Manifest(path, this.read(path), this.problems);
    this.manifests.set(path, manifest);
    return manifest;
  }

  package(folder: string): Package | undefined {
    if (this.packages.has(folder)) return this.packages.get(folder);
    const manifest = this.manifest(folder);
    const found = manifest && readPackage(manifest, this.sources, this.inherited(manifest));
    this.packages.set(folder, found);
    return found;
  }

  workspaceRoot(manifest: Manifest): Manifest | undefined {
    if (manifest.root.workspace) return manifest;
    const pointer = manifest.string(manifest.table(manifest.root, 'package') ?? {}, 'workspace');
    if (pointer !== undefined) return this.manifest(resolvePath(manifest.folder, pointer));
    for (let folder = manifest.folder; folder !== ''; ) {
      folder = resolvePath(folder, '..');
      const above = this.manifest(folder);
      const table = above?.table(above.root, 'workspace');
      if (above && table && !excludes(above, table, manifest.folder)) return above;
    }
    return undefined;
  }

  /** The packages that a list of the `[workspace]` table names. */
  listed(root: Manifest, table: Table, key: string): Package[] {
    return (root.strings(table, key) ?? []).flatMap((entry) => {
      const pattern = resolvePath(root.folder, entry);
      const folders = /[*?[]/.test(entry) ? this.matching(pattern) : [pattern];
      return folders
        .filter((folder) => !excludes(root, table, folder) && (folder !== root.folder || pattern === folder))
        .flatMap((folder) => this.required(folder, root.path, `the member \`${entry}\``));
    });
  }

  /** These packages, and those to which path dependencies lead within `reaches`. */
  follow(first: Package[], reaches: (folder: string) => boolean): Package[] {
    const found = new Set(first);
    for (const from of found) {
      for (const { name, kind, source } of from.dependencies) {
        if (source.kind !== 'path' || isOutside(source.folder) || !reaches(source.folder)) continue;
        // Cargo never reads the dev-dependencies of a package that is no member.
        if (kind === 'dev' && !this.manifest(source.folder) && !first.includes(from)) continue;
        for (const next of this.required(source.folder, from.manifestPath, `the dependency \`${name}\``))
          found.add(next);
      }
    }
    return [...found];
  }

  private matching(pattern: string): string[] {
    const folders = this.sources.manifests().map((path) => resolvePath(path, '..'));
    return folders.filter((folder) => matchesGlob(pattern, folder));
  }

  private required(folder: string, path: string, what: string): Package[] {
    const found = this.package(folder);
    if (!found && this.manifest(folder)?.parsed !== false) {
      this.problems.push({ path, message: `${what} has no package in ${resolvePath(folder, MANIFEST)}` });
    }
    return found ? [found] : [];
  }

  private inherited(manifest: Manifest): Inherited | undefined {
    const enclosing = this.enclosing === undefined ? undefined : new Manifest(`../${MANIFEST}`, this.enclosing, []);
    const root = this.workspaceRoot(manifest) ?? enclosing;
    const table = root?.table(root.root, 'workspace');
    return root && table && { table, folder: root.folder };
  }
}
