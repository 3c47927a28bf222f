import { posix } from 'node:path';
import { isOutside, isTable, MANIFEST, resolvePath, type Table, type Workspace } from '@crabrix/project/cargo';
import { parseToml } from '../../cargo/config.ts';

const DEPENDENCIES = /^(dev[-_]|build[-_])?dependencies$/;
const PUBLIC_GIT = /^(https?|git):\/\/[^/@]+\//;

const entriesOf = (value: unknown): [string, unknown][] => (isTable(value) ? Object.entries(value) : []);

/** The manifests that Cargo reads: each package's, and those above it, from which it may inherit. */
export function manifestsOf({ packages, problems }: Workspace, texts: Record<string, string>): string[] {
  const paths = new Set([MANIFEST]);
  for (const path of [...packages.map(({ manifestPath }) => manifestPath), ...problems.map(({ path }) => path)]) {
    for (let at = posix.dirname(path); at !== '.' && !isOutside(at); at = posix.dirname(at))
      paths.add(`${at}/${MANIFEST}`);
  }
  return [...paths].filter((path) => Object.hasOwn(texts, path));
}

/** Every table of a manifest that can say where a crate comes from, under that crate's name. */
function dependenciesIn(manifest: Table, inherited: Set<string>): [string, unknown][] {
  const holders = [manifest, ...entriesOf(manifest.target).map(([, platform]) => platform)];
  const shared = isTable(manifest.workspace) ? entriesOf(manifest.workspace.dependencies) : [];
  return [
    ...holders.flatMap(entriesOf).flatMap(([key, table]) => (DEPENDENCIES.test(key) ? entriesOf(table) : [])),
    ...shared.filter(([name]) => inherited.has(name)),
    ...entriesOf(manifest.patch).flatMap(([, table]) => entriesOf(table)),
    ...entriesOf(manifest.replace),
  ];
}

/**
 * Why the project's dependencies will not be fetched, if so. It reads the manifests for itself, and fetching is shown
 * no others, so that nothing which Cargo would contact goes unchecked.
 */
export function refuseSources(paths: string[], texts: Record<string, string>, allowGit: boolean): string | undefined {
  const manifests = paths.map((path) => ({ path, manifest: parseToml(texts[path] ?? '') ?? {} }));
  const inheriting = manifests.flatMap(({ manifest }) => dependenciesIn(manifest, new Set()));
  const inherited = new Set(inheriting.filter(([, spec]) => isTable(spec) && spec.workspace).map(([name]) => name));
  for (const { path, manifest } of manifests) {
    for (const [name, spec] of dependenciesIn(manifest, inherited)) {
      const problem = isTable(spec) && problemWith(spec, posix.dirname(path), allowGit);
      if (problem) return `The dependency ${name} in ${path} ${problem}`;
    }
    const { workspace, package: own } = manifest;
    const folders = [isTable(workspace) && workspace.members, isTable(own) && own.workspace].flat();
    const stray = folders.find(
      (folder) => typeof folder === 'string' && isOutside(resolvePath(posix.dirname(path), folder)),
    );
    if (stray)
      return `${path} names ${stray}, which is outside the project. Share the folder that holds the whole workspace.`;
  }
  return undefined;
}

function problemWith(spec: Table, folder: string, allowGit: boolean): string | undefined {
  const { git, path } = spec;
  const registry =
    spec['registry-index'] ?? spec.registry_index ?? (spec.registry === 'crates-io' ? undefined : spec.registry);
  if (registry !== undefined && (path === undefined || git !== undefined)) {
    return `comes from the registry ${registry}. Only crates.io is used here: copy the crate into the project, and give its path.`;
  }
  if (git !== undefined && !PUBLIC_GIT.test(String(git))) {
    return `comes from ${git}, which needs this machine's files or credentials. Use a public https address.`;
  }
  if (git !== undefined && !allowGit) {
    return `comes from the Git repository ${git}. The person at this machine can allow that with --allow-git.`;
  }
  if (path !== undefined && isOutside(resolvePath(folder, String(path)))) {
    return `is at ${path}, outside the project. Share a folder that holds both, or depend on a published version.`;
  }
  return undefined;
}
