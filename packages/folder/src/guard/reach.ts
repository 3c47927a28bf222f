import { foldPath } from '@crabrix/project';
import { resolvePath } from '@crabrix/project/cargo';
import { mayImport, reasonOfName } from './kinds.ts';
import { type Place, Places } from './places.ts';
import { type Readings, readingsOf } from './readings.ts';
import type { Tree } from './tree.ts';

const BUILD_TIME = 'it is compiled into a build script or a procedural macro';

/** Gives a tree's reach as of its memo's round. It is the same object for as long as nothing in it can have changed. */
export function reachOf(tree: Tree): () => Reach {
  const readings = readingsOf(tree);
  const reach = tree.memo.derived(() => new Reach(tree, readings), Object.is);
  return () => reach('');
}

/** The files that tools run by themselves, though their names look harmless. */
export class Reach extends Places {
  /** By package, since what a file includes may start from the folder of whichever package compiles it. */
  private readonly followed = new Map<string, Set<string>>();

  constructor(
    private readonly tree: Tree,
    private readonly readings: Readings,
  ) {
    super();
    this.addBuildTime();
    for (const path of readings.named()) {
      const reason = reasonOfName(path);
      const real = reason ? tree.real(path) : path;
      if (real !== path) {
        this.add(path, `a symbolic link leads to it, and ${reason}`);
        if (real) this.linked.set(`${foldPath(real)}/`, path);
      }
      if (mayImport(path)) this.addInstructions(path);
    }
  }

  /** All but those that are in doubt only while a manifest cannot be read. */
  certain(): Place[] {
    return [
      ...[...this.files.keys()].map((path): Place => ['file', path]),
      ...[...this.folders].filter(([, reason]) => reason === BUILD_TIME).map(([path]): Place => ['folder', path]),
      ...[...this.linked].map(([path, link]): Place => ['linked', path, link]),
    ];
  }

  private add(path: string, reason: string): void {
    for (const name of [path, this.tree.real(path)]) this.files.set(foldPath(name), reason);
  }

  private addFolder(folder: string, reason = BUILD_TIME): void {
    for (const name of [folder, this.tree.real(folder)]) this.folders.set(foldPath(name), reason);
  }

  private addBuildTime(): void {
    const covered = new Set<string>();
    const suspects = new Set<string>();
    for (const manifest of this.readings.manifests().toSorted((a, b) => a.length - b.length)) {
      const folder = resolvePath(manifest, '..');
      // Cargo finds this one by its name, as soon as it exists.
      this.addSource(resolvePath(folder, 'build.rs'), folder);
      const workspace = covered.has(folder) ? undefined : this.readings.buildTime(folder);
      if (!workspace) continue;
      for (const member of workspace.members) covered.add(member);
      for (const broken of workspace.broken)
        this.addFolder(broken, 'its Cargo.toml cannot be read, so it may be a macro');
      for (const suspect of workspace.suspects) suspects.add(suspect);
      for (const { path, packageFolder, isLibrary } of workspace.crates) {
        this.addSource(path, packageFolder);
        if (isLibrary) this.addFolder(resolvePath(path, '..'));
      }
    }
    for (const folder of suspects)
      if (!this.folders.has(foldPath(folder)))
        this.addFolder(folder, 'a Cargo.toml that may build with it cannot be read');
  }

  private addSource(root: string, packageFolder: string): void {
    const followed = this.followed.get(packageFolder) ?? new Set();
    this.followed.set(packageFolder, followed);
    const queue = [root];
    for (const path of queue) {
      if (followed.has(path)) continue;
      followed.add(path);
      this.add(path, BUILD_TIME);
      const { paths, inPackage, anyBelow } = this.readings.references(path);
      // A link can lead back up, and make ever longer paths to the same files.
      for (const next of [...paths, ...inPackage.map((name) => resolvePath(packageFolder, name))])
        if (next.length < 1000) queue.push(next);
      if (anyBelow) this.addFolder(resolvePath(path, '..'));
    }
  }

  private addInstructions(root: string): void {
    const found = new Set([root]);
    for (const path of found) {
      for (const name of this.readings.imports(path)) {
        const imported = this.tree.real(name);
        this.add(imported, 'agents take it as instructions');
        if (!imported.endsWith('.rs')) found.add(imported);
      }
    }
  }
}
