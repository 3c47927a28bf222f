import { type Dependency, MANIFEST, type Package, parseFeatureValue } from '@crabrix/project/cargo';
import type { Match } from '../../crates/versions.ts';
import { type Graph, obstacles, resolveGraph, type Unit } from './graph.ts';
import { type Locator, Refusal } from './locator.ts';

export interface Plan {
  /** The chosen packages that the engine can build. */
  roots: Unit[];
  /** The others, each with what the engine lacks for it. */
  blocked: Map<Package, string[]>;
  /** Dev-dependencies that are left out, likewise. */
  missing: Map<Dependency, string[]>;
}

export interface Choice {
  packages: Package[];
  features: string[];
  /** The dev-dependencies that the job has a use for. */
  devDependencies: Dependency[];
  cfgs: readonly string[];
}

/** Decides what can be built. A dev-dependency is tried alone first, since its features may spoil a crate that others need. */
export async function planBuild(locator: Locator, choice: Choice): Promise<Plan> {
  const packages = featuresByPackage(choice);
  const resolve = (devDependencies: Dependency[]) =>
    resolveGraph(locator, { packages, devDependencies: new Set(devDependencies), cfgs: choice.cfgs });
  const edgeOf = (graph: Graph, dependency: Dependency) =>
    [...graph.values()].map(({ edges }) => edges.get(dependency)).find(Boolean);

  const usable: Dependency[] = [];
  const missing: Plan['missing'] = new Map();
  for (const dependency of choice.devDependencies) {
    const lacks = obstacles(edgeOf(await resolve([...usable, dependency]), dependency));
    if (lacks.length > 0) missing.set(dependency, lacks);
    else usable.push(dependency);
  }
  const graph = await resolve(usable);
  const units = choice.packages.map((owner) => graph.get(owner) as Unit);
  const blocked = new Map(
    units.map((unit) => [unit.package, obstacles(unit)] as const).filter(([, lacks]) => lacks.length > 0),
  );
  return { roots: units.filter((unit) => !blocked.has(unit.package)), blocked, missing };
}

/** As `--features`: each goes to every chosen package that has it, and one that none has is an error. */
export function featuresByPackage({
  packages,
  features,
}: Pick<Choice, 'packages' | 'features'>): Map<Package, string[]> {
  const asOwn = (owner: Package, text: string): string[] => {
    const value = parseFeatureValue(text);
    if (value.kind !== 'forward') return Object.hasOwn(owner.features, text) ? [text] : [];
    if (owner.dependencies.some(({ name }) => name === value.dependency)) return [text];
    return owner.name === value.dependency ? asOwn(owner, value.feature) : [];
  };
  const unknown = features.find(
    (text) => text !== 'default' && packages.every((owner) => asOwn(owner, text).length === 0),
  );
  if (unknown) throw new Refusal(packages[0]?.manifestPath ?? MANIFEST, `there is no feature \`${unknown}\``);
  return new Map(packages.map((owner) => [owner, features.flatMap((text) => asOwn(owner, text))]));
}

/** What a result must say about the versions of these crates. */
export function standIns(matches: Match[]): { locked: string[]; unconfirmed: string[] } {
  return {
    locked: matches.flatMap(({ pin, locked }) =>
      locked ? [`${pin.name} ${pin.version} stood in for ${locked}.`] : [],
    ),
    unconfirmed: matches.flatMap(({ pin, unconfirmed }) =>
      unconfirmed ? [`${pin.name} ${pin.version} stood in for the newer version that Cargo.toml asks for.`] : [],
    ),
  };
}
