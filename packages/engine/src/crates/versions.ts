import { isTable, type Table } from '@crabrix/project/cargo';
import compare from 'semver/functions/compare.js';
import satisfies from 'semver/functions/satisfies.js';
import minVersion from 'semver/ranges/min-version.js';
import validRange from 'semver/ranges/valid.js';
import { PINS, type Pin } from './set.ts';

export interface Match {
  pin: Pin;
  /** The version that Cargo would use, where that is known to be another. */
  locked?: string;
  /** The pin is older than the manifest allows, and no lock file shows that the wanted version exists. */
  unconfirmed?: boolean;
}

export type Lock = { name: string; version: string }[];

/** The packages of a Cargo.lock that come from one kind of source. */
export function readLock(lock: Table, kind: 'registry' | 'git' = 'registry'): Lock {
  const entries = [lock.package].flat().filter(isTable);
  return entries.flatMap(({ name, version, source }) =>
    String(source)
      .replace(/^sparse/, 'registry')
      .startsWith(`${kind}+`)
      ? [{ name: String(name), version: String(version) }]
      : [],
  );
}

/** To Cargo a bare version means `^version`, and a comma means "and". */
function toRange(requirement: string): string {
  const parts = requirement.split(',').map((part) => part.trim());
  return parts.map((part) => (/^\d[^*]*$/.test(part) ? `^${part}` : part)).join(' ');
}

export function isRequirement(requirement: string): boolean {
  return validRange(toRange(requirement)) !== null;
}

export function allows(requirement: string, version: string): boolean {
  return satisfies(version, toRange(requirement));
}

/** Compatible versions agree up to their first number that is not zero. */
function series(version: string | undefined): string | undefined {
  return version && /^(0\.)*\d+/.exec(version)?.[0];
}

export function pinnedVersions(name: string): Pin[] {
  return PINS.filter((pin) => pin.name === name).sort((a, b) => compare(b.version, a.version));
}

export function matchPin(name: string, requirement: string, lock: Lock): Match | undefined {
  const pins = pinnedVersions(name);
  const compatible = (version: string | undefined) => pins.find((pin) => series(pin.version) === series(version));
  const locked = lock.findLast((entry) => entry.name === name && allows(requirement, entry.version))?.version;
  if (locked) {
    const pin = compatible(locked);
    return pin && { pin, ...(pin.version !== locked && { locked }) };
  }
  const allowed = pins.find((pin) => allows(requirement, pin.version));
  if (allowed) return { pin: allowed };
  const lowest = minVersion(toRange(requirement))?.version;
  const pin = compatible(lowest);
  if (!pin || !lowest) return undefined;
  return compare(lowest, pin.version) > 0 ? { pin, unconfirmed: true } : { pin, locked: lowest };
}
