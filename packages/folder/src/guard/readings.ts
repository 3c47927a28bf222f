import { readIndexedWorkspace, resolvePath, type Sources } from '@crabrix/project/cargo';
import { isCargoConfig } from '@crabrix/project/folder';
import type { Question } from './memo.ts';
import { buildTimeOf } from './patches.ts';
import { importsOf, literalsIn, type References, referencesOf } from './references.ts';
import type { Tree } from './tree.ts';

/** What matters to the guard of one workspace. */
interface BuildTime {
  /** The folders of its members. */
  members: string[];
  /** The roots of the crates that run at build time. */
  crates: { path: string; packageFolder: string; isLibrary: boolean }[];
  /** The folders of the manifests that cannot be read, and those of the packages that they may build with. */
  broken: string[];
  suspects: string[];
}

/** What a tree's files say. Each answer is kept apart, so that a change costs only the reading of what it touched. */
export interface Readings {
  manifests(): readonly string[];
  named(): readonly string[];
  buildTime: Question<BuildTime | undefined>;
  references: Question<References>;
  imports: Question<string[]>;
}

export function readingsOf(tree: Tree): Readings {
  const { memo, listing } = tree;
  const manifests = memo.fact(() => listing.manifests());
  const named = memo.fact(() => listing.named.list);
  const sources: Sources = {
    has: memo.fact((path) => listing.has(path)),
    rootsIn: memo.fact((folder) => listing.rootsIn(folder)),
    manifests: () => manifests(''),
  };
  const text = memo.derived((path) => (tree.has(path) && tree.stamp(path) ? tree.read(path) : ''));
  const workspaceAt = (folder: string) => readIndexedWorkspace(sources, text, { folder });
  const pathsIn = (file: string, from: string): string[] =>
    literalsIn(text(file)).map((value) => resolvePath(resolvePath(file, from), value));

  // Cargo's configuration can put a folder in the place of any dependency.
  const overrides = memo.derived(() =>
    named('')
      .filter(isCargoConfig)
      .flatMap((path) => pathsIn(path, '../..'))
      .map((path) => tree.real(path)),
  );

  /** The folders of all packages to which any string in a manifest may lead. */
  const foldersNamedIn = (manifest: string): string[] => {
    const mentioned = new Set(pathsIn(manifest, '..'));
    return sources
      .manifests()
      .map((path) => resolvePath(path, '..'))
      .filter((folder) => mentioned.has(folder))
      .flatMap((folder) => workspaceAt(folder)?.packages.map((owner) => owner.folder) ?? []);
  };

  const buildTime = memo.derived((folder): BuildTime | undefined => {
    const workspace = workspaceAt(folder);
    if (!workspace) return undefined;
    const { members, packages, patches, problems } = workspace;
    const broken = tree.distrustsBroken ? problems.filter(({ line }) => line !== undefined) : [];
    const overridden = overrides('');
    const overriding = packages.filter((owner) => overridden.includes(owner.folder));
    const lock = patches.length > 0 ? text(resolvePath(folder, 'Cargo.lock')) : '';
    return {
      members: members.map((member) => member.folder),
      crates: buildTimeOf(workspace, overriding, lock).map(({ package: owner, target }) => ({
        path: target.path,
        packageFolder: owner.folder,
        isLibrary: target.kind === 'lib',
      })),
      broken: broken.map(({ path }) => resolvePath(path, '..')),
      // What a manifest depends on cannot be told while it is half typed, and must not slip through meanwhile.
      suspects: broken
        .filter(({ path }) => !packages.some((owner) => owner.manifestPath === path))
        .flatMap(({ path }) => [folder, ...foldersNamedIn(path)]),
    };
  });

  const references = memo.derived((path) => referencesOf(path, text(path)));

  return {
    manifests: sources.manifests,
    named: () => named(''),
    buildTime,
    // Far more source is looked for than is there.
    references: (path) => (tree.has(path) ? references(path) : { paths: [], inPackage: [], anyBelow: false }),
    // Whether a link's imports start from the link or from its target is up to the agent.
    imports: memo.derived((path) => [
      ...new Set([path, tree.real(path)].flatMap((from) => importsOf(from, text(path)))),
    ]),
  };
}
