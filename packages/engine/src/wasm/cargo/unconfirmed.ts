import type { Dependency, Package, Table, Workspace } from '@crabrix/project/cargo';
import { allows, type Match, matchPin, readLock } from '../../crates/versions.ts';
import { defaultsOf, expandFeatures } from './graph.ts';
import { locateInProject } from './locator.ts';
import { inWords } from './runner.ts';

/** A dependency from outside the project, with every feature that anything in the project can ask of it. */
interface Wanted {
  dependency: Dependency;
  features: string[];
}

export interface Unconfirmed {
  /** These may not exist. */
  dependencies: Dependency[];
  /** These exist, but may not have the feature. */
  features: { dependency: Dependency; feature: string }[];
  /** Crates of the set that have the features, and stand in for another version in showing so. */
  standIns: Match[];
}

/**
 * Before it builds anything, Cargo looks up every dependency and its features, also those that the job has no use for.
 * The engine asks no registry. It knows a package from the project, its lock file or the set, and a lock file lists no
 * features. Throws a `Refusal` for what the project's own packages show to be wrong.
 */
export function findUnconfirmed(workspace: Workspace, lock: Table, chosen: Map<Package, string[]>): Unconfirmed {
  const locked = { registry: readLock(lock), git: readLock(lock, 'git'), path: [] };
  const found: Unconfirmed = { dependencies: [], features: [], standIns: [] };
  for (const { dependency, features } of wantedFromOutside(workspace, chosen)) {
    const { package: name, requirement, source } = dependency;
    const isPublished = source.kind === 'registry' && !source.registry;
    const match = isPublished ? matchPin(name, requirement, locked.registry) : undefined;
    const isLocked = locked[source.kind].some(
      (each) => each.name === name && (requirement === '*' || allows(requirement, each.version)),
    );
    const exists = isLocked || (match && !match.unconfirmed);
    if (!exists) found.dependencies.push(dependency);
    else if (features.length > 0) {
      const unknown = features.filter((feature) => !match?.pin.features.includes(feature));
      found.features.push(...unknown.map((feature) => ({ dependency, feature })));
      if (match && unknown.length === 0) found.standIns.push(match);
    }
  }
  return found;
}

/** Why a pass is not yet Cargo's, as sentences. A dependency that was `used` has had its own say. */
export function doubts({ dependencies, features }: Unconfirmed, used: Dependency[]): string[] {
  const names = dependencies
    .filter((each) => !used.includes(each))
    .map((each) => `${each.package} ${each.requirement}`);
  const asked = features.map(({ dependency, feature }) => `${dependency.package}/${feature}`);
  const lookUp = (what: string) =>
    `Cargo would first look up ${what}, which the wasm engine cannot. Check the spelling`;
  return [
    ...(names.length > 0 ? [`${lookUp(inWords(names))}, or add Cargo.lock.`] : []),
    ...(asked.length > 0 ? [`${lookUp(`the feature${new Set(asked).size > 1 ? 's' : ''} ${inWords(asked)}`)}.`] : []),
  ];
}

/** As for a lock file: on every platform, and with every feature of every member. */
function wantedFromOutside(workspace: Workspace, chosen: Map<Package, string[]>): Wanted[] {
  const requests = new Map<Package, Set<string>>();
  const changed = new Set<Package>();
  const request = (owner: Package, features: string[]): void => {
    const before = requests.get(owner);
    const after = new Set([...(before ?? []), ...features]);
    if (after.size !== before?.size) changed.add(owner);
    requests.set(owner, after);
  };
  for (const member of workspace.members) request(member, Object.keys(member.features));
  for (const [owner, features] of chosen) request(owner, features);

  const wanted = new Map<Dependency, Wanted>();
  for (const owner of changed) {
    changed.delete(owner);
    const { enabled, forwarded } = expandFeatures({
      package: owner,
      requested: requests.get(owner) ?? new Set(),
      features: new Set(),
      lacking: new Set(),
    });
    for (const dependency of owner.dependencies) {
      const { name, kind, optional, defaultFeatures } = dependency;
      if (kind === 'dev' && !workspace.members.includes(owner)) continue;
      // Here `name?/feature` brings the dependency in, too.
      if (optional && !enabled.has(name) && !forwarded.has(name)) continue;
      const features = [...dependency.features, ...(forwarded.get(name) ?? [])];
      const own = locateInProject(workspace, owner, dependency);
      if (own) request(own, [...features, ...(defaultFeatures ? defaultsOf(own) : [])]);
      else wanted.set(dependency, { dependency, features });
    }
  }
  return [...wanted.values()];
}
