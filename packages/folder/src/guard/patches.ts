import { buildTimeTargets, type Package, type PackageTarget, type Workspace } from '@crabrix/project/cargo';

/** A lock file does not say which published crates run at build time, so their names have to. */
const BUILD_TIME_NAME = /macro|derive|build|codegen|bindgen|[-_](impl|attributes?|internal)$/;

/** The names that published macros and build helpers depend on, however indirectly. */
function neededByMacros(lock: string): Set<string> {
  const needs = new Map<string, string[]>();
  for (const entry of lock.split('[[package]]').filter((entry) => /^source = /m.test(entry))) {
    const name = /^name = "(.*)"/m.exec(entry)?.[1] ?? '';
    needs.set(name, [
      ...(needs.get(name) ?? []),
      ...[...entry.matchAll(/^ "([^ "]+)/gm)].map(([, other = '']) => other),
    ]);
  }
  const needed = new Set([...needs.keys()].filter((name) => BUILD_TIME_NAME.test(name)));
  for (const name of needed) for (const next of needs.get(name) ?? []) needed.add(next);
  return needed;
}

/**
 * The workspace's crates that run at build time. Any macro may depend on a patch, but a workspace such as tokio's
 * patches in all of its own members. So a member counts as a patch only when something is seen to build with it.
 */
export function buildTimeOf(workspace: Workspace, overrides: Package[], lock: string): PackageTarget[] {
  const { members, packages } = workspace;
  const needed = neededByMacros(lock);
  for (let before = -1; ; ) {
    const patches = workspace.patches.filter((patch) => !members.includes(patch) || needed.has(patch.name));
    const targets = buildTimeTargets({ ...workspace, patches: [...patches, ...overrides] });
    if (needed.size === before) return targets;
    before = needed.size;
    const libraries = new Set(targets.filter(({ target }) => target.kind === 'lib').map((found) => found.package));
    for (const owner of packages) {
      for (const { kind, package: name } of owner.dependencies) {
        if (kind === 'build' || (kind === 'normal' && libraries.has(owner))) needed.add(name);
      }
    }
  }
}
