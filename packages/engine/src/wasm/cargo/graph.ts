import { type Dependency, isProcMacro, type Package, parseFeatureValue } from '@crabrix/project/cargo';
import { isFor } from '../../cargo/platform.ts';
import { type Located, type Locator, Refusal } from './locator.ts';
import { PLATFORM } from './platform.ts';

/** A package with the features that the whole build turns on for it. */
export interface Unit extends Located {
  /** What others asked for, each as an entry of a feature's list. */
  requested: Set<string>;
  /** Whether the job chose it, and did not just need it. */
  isPrimary: boolean;
  features: Set<string>;
  /** A string names a dependency that the engine lacks. */
  edges: Map<Dependency, Unit | string>;
  /** Features that a crate of the set has only in another version. */
  lacking: Set<string>;
  /** How a crate of the set answers to a dependency of the project itself. */
  direct?: Located['match'];
}

export type Graph = Map<Package, Unit>;

export interface Roots {
  /** Each with the features that the job asks of it. */
  packages: Map<Package, string[]>;
  devDependencies: ReadonlySet<Dependency>;
  cfgs: readonly string[];
}

/** Unifies features as Cargo does, by passing on what each package needs until nothing changes. */
export async function resolveGraph(locator: Locator, roots: Roots): Promise<Graph> {
  const graph: Graph = new Map();
  const changed = new Set<Unit>();
  const request = (located: Located, features: string[]): Unit => {
    const known = graph.get(located.package);
    const unit = known ?? {
      ...located,
      isPrimary: roots.packages.has(located.package),
      requested: new Set(),
      features: new Set(),
      edges: new Map(),
      lacking: new Set(),
    };
    if (!known || features.some((feature) => !unit.requested.has(feature))) changed.add(unit);
    for (const feature of features) unit.requested.add(feature);
    graph.set(located.package, unit);
    return unit;
  };
  const platform = { ...PLATFORM, cfgs: [...PLATFORM.cfgs, ...roots.cfgs] };
  const applies = (dependency: Dependency): boolean =>
    (dependency.kind === 'normal' || roots.devDependencies.has(dependency)) &&
    (dependency.platform === undefined || isFor(dependency.platform, platform));

  for (const [root, features] of roots.packages) request({ package: root }, [...defaultsOf(root), ...features]);
  for (const unit of changed) {
    changed.delete(unit);
    const { enabled, forwarded } = expandFeatures(unit);
    for (const dependency of unit.package.dependencies.filter(applies)) {
      const { name, optional, features, defaultFeatures } = dependency;
      if (optional && !enabled.has(name)) continue;
      const found = await locator.locate(unit, dependency);
      const defaults = defaultFeatures && typeof found !== 'string' ? defaultsOf(found.package) : [];
      const wanted = [...features, ...defaults, ...(forwarded.get(name) ?? [])];
      const edge = typeof found === 'string' ? found : request(found, wanted);
      unit.edges.set(dependency, edge);
      if (typeof edge !== 'string' && typeof found !== 'string' && !unit.pinned) edge.direct = found.match;
    }
  }
  return graph;
}

export function defaultsOf({ features }: Package): string[] {
  return Object.hasOwn(features, 'default') ? ['default'] : [];
}

/** Fills in the unit's features. Gives the optional dependencies that they enable, and the features they pass on. */
export function expandFeatures(unit: Pick<Unit, 'package' | 'pinned' | 'requested' | 'features' | 'lacking'>): {
  enabled: Set<string>;
  forwarded: Map<string, string[]>;
} {
  const { name, features: table, dependencies, manifestPath } = unit.package;
  const enabled = new Set<string>();
  const forwarded = new Map<string, string[]>();
  const entries = new Set(unit.requested);
  for (const entry of entries) {
    const value = parseFeatureValue(entry);
    if (value.kind === 'dependency') enabled.add(value.dependency);
    else if (value.kind === 'forward') {
      const { dependency, feature, weak } = value;
      forwarded.set(dependency, [...(forwarded.get(dependency) ?? []), feature]);
      if (weak || !dependencies.some((each) => each.name === dependency && each.optional)) continue;
      enabled.add(dependency);
      if (Object.hasOwn(table, dependency)) entries.add(dependency);
    } else if (Object.hasOwn(table, entry)) {
      unit.features.add(entry);
      for (const next of table[entry] ?? []) entries.add(next);
    } else {
      if (!unit.pinned) throw new Refusal(manifestPath, `the package \`${name}\` has no feature \`${entry}\``);
      unit.lacking.add(entry);
    }
  }
  return { enabled, forwarded };
}

export function edgesOf(unit: Unit, kinds: Dependency['kind'][]): [Dependency, Unit][] {
  return [...unit.edges].flatMap(([dependency, edge]): [Dependency, Unit][] =>
    kinds.includes(dependency.kind) && typeof edge !== 'string' ? [[dependency, edge]] : [],
  );
}

/** These units and all that their libraries need, each after what it needs. */
export function closure(units: Unit[]): Unit[] {
  const done = new Set<Unit>();
  const open = new Set<Unit>();
  const visit = (unit: Unit): void => {
    if (done.has(unit)) return;
    if (open.has(unit)) throw new Refusal(unit.package.manifestPath, `\`${unit.package.name}\` depends on itself`);
    open.add(unit);
    for (const [, next] of edgesOf(unit, ['normal'])) visit(next);
    done.add(unit);
  };
  units.forEach(visit);
  return [...done];
}

/** What keeps the engine from building this, in words that follow "lacks". */
export function obstacles(edge: Unit | string | undefined): string[] {
  if (typeof edge !== 'object') return edge === undefined ? [] : [edge];
  const found = closure([edge]).flatMap(({ package: { name, version, targets }, pinned, edges, lacking }) => [
    ...(!pinned && targets.some(({ kind }) => kind === 'build-script') ? [`the build script of ${name}`] : []),
    ...(targets.some(isProcMacro) ? [`the procedural macro ${name}`] : []),
    ...[...lacking].map((feature) => `the feature ${feature}, which ${name} ${version} does not have`),
    ...[...edges].flatMap(([{ kind }, next]) => (kind === 'normal' && typeof next === 'string' ? [next] : [])),
  ]);
  return [...new Set(found)];
}
