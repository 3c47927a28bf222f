import { isTable, type Package, type Table, type Target, type Workspace } from '@crabrix/project/cargo';
import type { CargoConfig } from '../../cargo/config.ts';
import { defaultProfile, type Profile } from '../arguments.ts';

/** What a manifest says about how its crates are compiled. */

const LINT_LEVELS = ['allow', 'warn', 'deny', 'forbid'];

function at(value: unknown, ...keys: string[]): Table {
  const found = keys.reduce((table, key) => (isTable(table) ? table[key] : undefined), value);
  return isTable(found) ? found : {};
}

export interface ProfileChoice {
  release: boolean;
  testing: boolean;
}

/** The settings of `[profile]` that a program can tell apart. */
export function profileOf(workspace: Workspace, owner: Package, choice: ProfileChoice): Profile & { aborts: boolean } {
  const names = choice.release ? ['release'] : choice.testing ? ['dev', 'test'] : ['dev'];
  const tables = names.map((name) => at(workspace.manifest, 'profile', name));
  const patterns = [...(workspace.members.includes(owner) ? [] : ['*']), owner.name];
  const overrides = patterns.flatMap((pattern) => tables.map((table) => at(table, 'package', pattern)));
  const settings: Table = Object.assign({}, ...tables, ...overrides);
  const usual = defaultProfile(choice.release);
  const flag = (key: string, otherwise: boolean) => (typeof settings[key] === 'boolean' ? settings[key] : otherwise);
  return {
    overflowChecks: flag('overflow-checks', usual.overflowChecks),
    debugAssertions: flag('debug-assertions', usual.debugAssertions),
    // The test harness needs to catch panics, so Cargo ignores the setting there.
    aborts: !choice.testing && settings.panic === 'abort',
  };
}

export function lintArguments({ lints }: Package): string[] {
  return Object.entries(at(lints, 'rust'))
    .map(([name, value]) => ({ name, level: at(value).level ?? value, priority: Number(at(value).priority ?? 0) }))
    .filter(({ name, level }) => /^[\w-]+$/.test(name) && LINT_LEVELS.includes(level as string))
    .sort((a, b) => a.priority - b.priority || b.name.localeCompare(a.name))
    .map(({ name, level }) => `--${level}=${name}`);
}

export function crateName({ name }: { name: string }): string {
  return name.replaceAll('-', '_');
}

/** What any shell would have set. They are the engine's own, and say nothing of the device. */
export const SHELL_VARIABLES = { PATH: '/usr/bin:/bin', HOME: '/tmp' };

/** The variables that Cargo sets for a crate, for `env!` and for the running program. */
export function cargoVariables(owner: Package, target: Target): Record<string, string> {
  const [, major = '', minor = '', patch = '', pre = ''] =
    /^(\d+)\.(\d+)\.(\d+)(?:-([^+]*))?/.exec(owner.version) ?? [];
  const field = (key: string) =>
    [owner.fields[key]]
      .flat()
      .filter((each) => typeof each === 'string')
      .join(':');
  const described = [
    'authors',
    'description',
    'homepage',
    'license',
    'license-file',
    'readme',
    'repository',
    'rust-version',
  ];
  const programs = owner.targets.filter(({ kind }) => kind === 'bin');
  return {
    CARGO: 'cargo',
    CARGO_CRATE_NAME: crateName(target),
    CARGO_MANIFEST_DIR: `/${owner.folder}`,
    CARGO_MANIFEST_PATH: `/${owner.manifestPath}`,
    CARGO_PKG_NAME: owner.name,
    CARGO_PKG_VERSION: owner.version,
    CARGO_PKG_VERSION_MAJOR: major,
    CARGO_PKG_VERSION_MINOR: minor,
    CARGO_PKG_VERSION_PATCH: patch,
    CARGO_PKG_VERSION_PRE: pre,
    ...Object.fromEntries(described.map((key) => [`CARGO_PKG_${crateName({ name: key }).toUpperCase()}`, field(key)])),
    ...((target.kind === 'bin' || target.kind === 'example') && { CARGO_BIN_NAME: target.name }),
    ...((target.kind === 'test' || target.kind === 'bench') && {
      CARGO_TARGET_TMPDIR: '/tmp',
      ...Object.fromEntries(programs.map(({ name }) => [`CARGO_BIN_EXE_${name}`, `/target/debug/${name}`])),
    }),
  };
}

/** Without those that would steer the compiler, which shares the program's environment here. */
export function configVariables({ env }: CargoConfig): Record<string, string> {
  const entries = Object.entries(env).filter(([name]) => !/^(MIRI|RUSTC)_/.test(name));
  return Object.fromEntries(entries.map(([name, { value, relative }]) => [name, relative ? `/${value}` : value]));
}

export function environment(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}
