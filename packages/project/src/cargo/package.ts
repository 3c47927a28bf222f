import { type Inherited, readDependencies } from './dependencies.ts';
import { readFeatures } from './features.ts';
import { isTable, type Manifest } from './manifest.ts';
import type { Package, Table } from './model.ts';
import type { Sources } from './sources.ts';
import { readTargets } from './targets.ts';

const NAME = /^[\p{XID_Start}_][\p{XID_Continue}-]*$/u;
const VERSION = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[\w.-]+)?(\+[\w.-]+)?$/;

/** The minor version of Rust 1 that brought each edition. */
const FIRST_RUST = { 2015: 0, 2018: 31, 2021: 56, 2024: 85 };

/** Undefined for a manifest that has no package. */
export function readPackage(manifest: Manifest, sources: Sources, inherited?: Inherited): Package | undefined {
  const written = manifest.table(manifest.root, 'package') ?? manifest.table(manifest.root, 'project');
  if (!written) return undefined;
  const inherit = (key: string, value: unknown, from: Table | undefined): unknown => {
    if (key === 'metadata' || !isTable(value) || value.workspace !== true) return value;
    return from?.[key] ?? manifest.refuse(`\`${key}\` is inherited, but no workspace in the project gives it`);
  };
  const shared = inherited && manifest.table(inherited.table, 'package');
  const fields = Object.fromEntries(Object.entries(written).map(([key, value]) => [key, inherit(key, value, shared)]));
  const lints = inherit('lints', manifest.table(manifest.root, 'lints'), inherited?.table);

  const name = manifest.string(fields, 'name') ?? '';
  if (!NAME.test(name))
    manifest.refuse('the package needs a `name` of letters, digits, `-` and `_`, with no digit first');
  const version = manifest.string(fields, 'version') ?? '0.0.0';
  if (!VERSION.test(version)) manifest.refuse('`version` must have three numbers, as in "0.1.0"');
  const edition = manifest.edition(fields) ?? '2015';
  const targets = readTargets({ manifest, sources, fields, name, edition });
  const rust = manifest.string(fields, 'rust-version');
  if (rust !== undefined && !/^\d+(\.\d+){0,2}$/.test(rust)) manifest.refuse('`rust-version` must be as in "1.85"');
  if (Number(/^1\.(\d+)/.exec(rust ?? '')?.[1]) < FIRST_RUST[edition]) {
    manifest.refuse(`\`rust-version\` must be at least 1.${FIRST_RUST[edition]} for edition ${edition}`);
  }
  if (fields.links !== undefined && !targets.some(({ kind }) => kind === 'build-script')) {
    manifest.refuse('`links` needs a build script');
  }
  const defaultRun = manifest.string(fields, 'default-run');
  if (defaultRun !== undefined && !targets.some((target) => target.kind === 'bin' && target.name === defaultRun)) {
    manifest.refuse(`\`default-run\` names \`${defaultRun}\`, which is no program of the package`);
  }
  const dependencies = readDependencies(manifest, edition, inherited);
  return {
    name,
    version,
    folder: manifest.folder,
    manifestPath: manifest.path,
    edition,
    ...(defaultRun !== undefined && { defaultRun }),
    targets,
    dependencies,
    features: readFeatures(manifest, dependencies),
    fields,
    lints: isTable(lints) ? lints : {},
  };
}
