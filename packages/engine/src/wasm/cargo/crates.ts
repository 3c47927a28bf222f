import { parseFeatureValue, type Target } from '@crabrix/project/cargo';
import type { Crate } from './build.ts';
import { edgesOf, type Unit } from './graph.ts';

/** Which crates each of Cargo's commands makes of a package. */

export function lackingFeatures(unit: Unit, target: Target): string[] {
  return target.requiredFeatures.filter((text) => {
    const value = parseFeatureValue(text);
    if (value.kind !== 'forward') return !unit.features.has(text);
    const edges = edgesOf(unit, ['normal', 'dev']);
    return !edges.some(([{ name }, next]) => name === value.dependency && next.features.has(value.feature));
  });
}

function targetsOf(unit: Unit): Target[] {
  return unit.package.targets.filter((target) => lackingFeatures(unit, target).length === 0);
}

/** For `cargo check` and `cargo build`, beside the library. */
export function programCrates(unit: Unit): Crate[] {
  return targetsOf(unit).flatMap((target) => (target.kind === 'bin' ? [{ unit, target, role: 'plain' }] : []));
}

/** For `cargo test`: first what it only builds, then what it runs, in its order. */
export function testCrates(unit: Unit): Crate[] {
  const targets = targetsOf(unit);
  const tested = ['lib', 'bin', 'test', 'bench', 'example'].flatMap((kind) =>
    targets.filter((target) => target.kind === kind && target.test),
  );
  const needsPrograms = tested.some(({ kind }) => kind === 'test' || kind === 'bench');
  const built = targets.filter(({ kind, test }) => (kind === 'bin' ? needsPrograms : kind === 'example' && !test));
  return [
    ...built.map((target): Crate => ({ unit, target, role: 'plain' })),
    ...tested.map((target): Crate => ({ unit, target, role: 'test' })),
    ...targets.filter(({ doctest }) => doctest).map((target): Crate => ({ unit, target, role: 'doctest' })),
  ];
}
