import type { Package, Target, Workspace } from './model.ts';
import { isWithin } from './paths.ts';

export interface PackageTarget {
  package: Package;
  target: Target;
}

export function targetsOf(packages: Package[]): PackageTarget[] {
  return packages.flatMap((owner) => owner.targets.map((target) => ({ package: owner, target })));
}

export function libraryOf(owner: Package): Target | undefined {
  return owner.targets.find(({ kind }) => kind === 'lib');
}

export function isProcMacro(target: Target): boolean {
  return target.crateTypes.includes('proc-macro');
}

/** What `cargo run` can start in these packages: with `--bin`, or with `--example`. */
export function programsOf(packages: Package[]): PackageTarget[] {
  return targetsOf(packages).filter(
    ({ target }) => (target.kind === 'bin' || target.kind === 'example') && target.crateTypes.includes('bin'),
  );
}

/** What a plain `cargo run` starts in these packages. Undefined when there is no program, or a choice of them. */
export function defaultProgram(packages: Package[]): PackageTarget | undefined {
  const programs = targetsOf(packages).filter(({ target }) => target.kind === 'bin');
  const named = programs.filter((program) => program.target.name === program.package.defaultRun);
  return named.length === 1 ? named[0] : programs.length === 1 ? programs[0] : undefined;
}

/** The file to open first: the default program, or else the likeliest program, or else a library. */
export function defaultEntry({ defaultMembers, members }: Workspace): PackageTarget | undefined {
  const likeliest = (packages: Package[]): PackageTarget | undefined => {
    // A library's workspace keeps the programs that test it in members that are never published.
    const published = targetsOf(packages.filter(({ fields }) => fields.publish !== false));
    const targets = [...published, ...targetsOf(packages)];
    const first = (kind: string, among: PackageTarget[]) => among.find(({ target }) => target.kind === kind);
    return (
      defaultProgram(packages) ??
      targets.find(({ target, package: owner }) => target.kind === 'bin' && target.name === owner.name) ??
      first('bin', published) ??
      first('lib', published) ??
      first('bin', targets) ??
      first('lib', targets)
    );
  };
  return likeliest(defaultMembers) ?? likeliest(members);
}

/** The member's target whose root is this file. */
export function targetAt({ defaultMembers, members }: Workspace, path: string): PackageTarget | undefined {
  return targetsOf([...defaultMembers, ...members]).find(({ target }) => target.path === path);
}

/** The innermost package whose folder holds this file. */
export function packageAt({ packages }: Workspace, path: string): Package | undefined {
  return packages.filter(({ folder }) => isWithin(path, folder)).sort((a, b) => b.folder.length - a.folder.length)[0];
}

/**
 * The crates whose code runs when the project is merely built, or opened in an editor: build scripts, procedural
 * macros, and the project's libraries that are compiled into them. A patch counts, since any macro may depend on it.
 */
export function buildTimeTargets({ packages, patches }: Workspace): PackageTarget[] {
  const byFolder = new Map(packages.map((owner) => [owner.folder, owner]));
  const needs = (owner: Package, kind: 'normal' | 'build'): Package[] =>
    owner.dependencies.flatMap((dependency) =>
      dependency.kind === kind && dependency.source.kind === 'path'
        ? (byFolder.get(dependency.source.folder) ?? [])
        : [],
    );
  const libraries = new Set([
    ...patches,
    ...packages.filter(({ targets }) => targets.some(isProcMacro)),
    ...packages.flatMap((owner) => needs(owner, 'build')),
  ]);
  for (const owner of libraries) for (const next of needs(owner, 'normal')) libraries.add(next);
  return targetsOf(packages).filter(
    ({ package: owner, target }) => target.kind === 'build-script' || (target.kind === 'lib' && libraries.has(owner)),
  );
}
