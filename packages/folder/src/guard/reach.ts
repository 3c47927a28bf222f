import { foldPath } from '@crabrix/project';
import { isManifest, isWithin, type ProjectFiles, readWorkspace, resolvePath } from '@crabrix/project/cargo';
import { isCargoConfig } from '@crabrix/project/folder';
import { mayImport, reasonOfName } from './kinds.ts';
import { buildTimeOf } from './patches.ts';
import { importsOf, literalsIn, referencesOf } from './references.ts';

/** The files of a disk or of a room. */
export interface Tree {
  paths: readonly string[];
  /** Undefined when there is no such text file. */
  read(path: string): string | undefined;
  /** Where a path leads through symbolic links. It may be absolute, or start at `~/`. */
  real(path: string): string;
  /** Whether a manifest that is broken for the moment may be a macro's. */
  distrustsBroken: boolean;
}

const BUILD_TIME = 'it is compiled into a build script or a procedural macro';

/** The folders of all packages to which any string in a manifest may lead. */
function foldersNamedIn(manifest: string, files: ProjectFiles): string[] {
  const named = new Set(
    literalsIn(files.read(manifest)).map((value) => resolvePath(resolvePath(manifest, '..'), value)),
  );
  const folders = [...files.paths].filter(isManifest).map((path) => resolvePath(path, '..'));
  return folders
    .filter((folder) => named.has(folder))
    .flatMap((folder) => readWorkspace(files, { folder })?.packages.map((owner) => owner.folder) ?? []);
}

/** The files that tools run by themselves, though their names look harmless. */
export class Reach {
  private readonly files = new Map<string, string>();
  /** All Rust source below these. */
  private readonly folders = new Map<string, string>();
  /** Everything below these, which symbolic links give another name. */
  private readonly linked = new Map<string, string>();
  private readonly followed = new Set<string>();

  constructor(private readonly tree: Tree) {
    this.addBuildTime();
    for (const path of tree.paths) {
      const reason = reasonOfName(path);
      const real = reason ? tree.real(path) : path;
      if (real !== path) {
        this.add(path, `a symbolic link leads to it, and ${reason}`);
        if (real) this.linked.set(`${foldPath(real)}/`, path);
      }
      if (mayImport(path)) this.addInstructions(path);
    }
  }

  reason(path: string): string | undefined {
    const folded = foldPath(path);
    const above = folded.endsWith('.rs') ? [...this.folders].find(([folder]) => isWithin(folded, folder)) : undefined;
    return this.files.get(folded) ?? above?.[1] ?? this.reasonOfLinks(folded);
  }

  private reasonOfLinks(folded: string): string | undefined {
    for (const [folder, link] of this.linked) {
      const reason = folded.startsWith(folder) && reasonOfName(`${link}/${folded.slice(folder.length)}`);
      if (reason) return `a symbolic link leads to it, and ${reason}`;
    }
    return undefined;
  }

  private add(path: string, reason: string): void {
    for (const name of [path, this.tree.real(path)]) this.files.set(foldPath(name), reason);
  }

  private addFolder(folder: string, reason = BUILD_TIME): void {
    for (const name of [folder, this.tree.real(folder)]) this.folders.set(foldPath(name), reason);
  }

  private addBuildTime(): void {
    const { tree } = this;
    const files = { paths: tree.paths, read: (path: string) => tree.read(path) ?? '' };
    // Cargo's configuration can put a folder in the place of any dependency.
    const overrides = tree.paths
      .filter(isCargoConfig)
      .flatMap((path) => literalsIn(files.read(path)).map((value) => resolvePath(resolvePath(path, '../..'), value)))
      .map(tree.real);
    const covered = new Set<string>();
    // What a manifest depends on cannot be told while it is half typed, and must not slip through meanwhile.
    const suspects = new Set<string>();
    for (const manifest of tree.paths.filter(isManifest).sort((a, b) => a.length - b.length)) {
      const folder = resolvePath(manifest, '..');
      // Cargo finds this one by its name, as soon as it exists.
      this.addSource(resolvePath(folder, 'build.rs'), folder);
      const workspace = covered.has(folder) ? undefined : readWorkspace(files, { folder });
      if (!workspace) continue;
      for (const member of workspace.members) covered.add(member.folder);
      const broken = tree.distrustsBroken ? workspace.problems.filter(({ line }) => line !== undefined) : [];
      for (const { path } of broken) {
        this.addFolder(resolvePath(path, '..'), 'its Cargo.toml cannot be read, so it may be a macro');
        if (!workspace.packages.some((owner) => owner.manifestPath === path))
          for (const other of [folder, ...foldersNamedIn(path, files)]) suspects.add(other);
      }
      const overriding = workspace.packages.filter((owner) => overrides.includes(owner.folder));
      const lock = workspace.patches.length > 0 ? files.read(resolvePath(folder, 'Cargo.lock')) : '';
      for (const { package: owner, target } of buildTimeOf(workspace, overriding, lock)) {
        this.addSource(target.path, owner.folder);
        if (target.kind === 'lib') this.addFolder(resolvePath(target.path, '..'));
      }
    }
    for (const folder of suspects)
      if (!this.folders.has(foldPath(folder)))
        this.addFolder(folder, 'a Cargo.toml that may build with it cannot be read');
  }

  private addSource(root: string, packageFolder: string): void {
    const queue = [root];
    for (const path of queue) {
      if (this.followed.has(path)) continue;
      this.followed.add(path);
      this.add(path, BUILD_TIME);
      const { paths, anyBelow } = referencesOf(path, this.tree.read(path) ?? '', packageFolder);
      // A link can lead back up, and make ever longer paths to the same files.
      for (const next of paths) if (next.length < 1000) queue.push(next);
      if (anyBelow) this.addFolder(resolvePath(path, '..'));
    }
  }

  private addInstructions(root: string): void {
    const found = new Set([root]);
    for (const path of found) {
      const text = this.tree.read(path) ?? '';
      // Whether a link's imports start from the link or from its target is up to the agent.
      for (const name of new Set([path, this.tree.real(path)].flatMap((from) => importsOf(from, text)))) {
        const imported = this.tree.real(name);
        this.add(imported, 'agents take it as instructions');
        if (!imported.endsWith('.rs')) found.add(imported);
      }
    }
  }
}
