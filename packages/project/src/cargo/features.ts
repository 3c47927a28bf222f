import type { Manifest } from './manifest.ts';
import type { Dependency } from './model.ts';

/** One entry of a feature's list: `name`, `dep:name`, `name/feature` or `name?/feature`. */
export type FeatureValue =
  | { kind: 'feature'; feature: string }
  | { kind: 'dependency'; dependency: string }
  | { kind: 'forward'; dependency: string; feature: string; weak: boolean };

export function parseFeatureValue(value: string): FeatureValue {
  const [, dependency, weak, feature] = /^([^/]*?)(\??)\/(.*)$/s.exec(value) ?? [];
  if (dependency !== undefined && feature !== undefined) return { kind: 'forward', dependency, feature, weak: !!weak };
  return value.startsWith('dep:')
    ? { kind: 'dependency', dependency: value.slice(4) }
    : { kind: 'feature', feature: value };
}

export function readFeatures(manifest: Manifest, dependencies: Dependency[]): Record<string, string[]> {
  const table = manifest.table(manifest.root, 'features') ?? {};
  const features = new Map(Object.keys(table).map((name) => [name, manifest.strings(table, name) ?? []]));
  const mentioned = new Set([...features.values()].flat());
  const known = new Set(dependencies.map(({ name }) => name));
  const optional = new Set(dependencies.filter((dependency) => dependency.optional).map(({ name }) => name));
  for (const name of optional) {
    if (!features.has(name) && !mentioned.has(`dep:${name}`)) features.set(name, [`dep:${name}`]);
  }
  for (const text of mentioned) {
    const value = parseFeatureValue(text);
    const exists =
      value.kind === 'feature'
        ? features.has(value.feature)
        : (value.kind === 'forward' && !value.weak ? known : optional).has(value.dependency);
    if (!exists) manifest.refuse(`a feature includes \`${text}\`, which is no feature or optional dependency`);
  }
  for (const [name, entries] of features)
    if (entries.includes(name)) manifest.refuse(`the feature \`${name}\` includes itself`);
  return Object.fromEntries(features);
}
