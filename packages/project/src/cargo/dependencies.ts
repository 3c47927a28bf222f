import { isTable, type Manifest } from './manifest.ts';
import type { CargoEdition, Dependency, DependencySource, Table } from './model.ts';
import { resolvePath } from './paths.ts';

/** The `[workspace]` table that a package inherits from, and the folder that its paths start in. */
export interface Inherited {
  table: Table;
  folder: string;
}

const SECTIONS = { normal: 'dependencies', dev: 'dev-dependencies', build: 'build-dependencies' } as const;

export function readDependencies(manifest: Manifest, edition: CargoEdition, inherited?: Inherited): Dependency[] {
  const platforms = manifest.table(manifest.root, 'target') ?? {};
  return [undefined, ...Object.keys(platforms)].flatMap((platform) => {
    const scope = platform === undefined ? manifest.root : (manifest.table(platforms, platform) ?? {});
    return (['normal', 'dev', 'build'] as const).flatMap((kind) => {
      const key = kind === 'normal' ? SECTIONS.normal : manifest.spelling(scope, SECTIONS[kind], edition);
      return Object.entries(manifest.table(scope, key) ?? {}).flatMap(([name, value]) => {
        const dependency = readDependency(manifest, name, value, edition, inherited);
        if (dependency?.optional && kind === 'dev')
          manifest.refuse(`the dev-dependency \`${name}\` cannot be optional`);
        return dependency ? [{ ...dependency, kind, ...(platform !== undefined && { platform }) }] : [];
      });
    });
  });
}

function readDependency(
  manifest: Manifest,
  name: string,
  value: unknown,
  edition: CargoEdition,
  inherited: Inherited | undefined,
): Omit<Dependency, 'kind'> | undefined {
  const expand = (written: unknown): unknown => (typeof written === 'string' ? { version: written } : written);
  const own = expand(value);
  if (!isTable(own)) return manifest.refuse(`the dependency \`${name}\` must be a version or a table`);
  const inherits = manifest.boolean(own, 'workspace');
  const base = inherits ? expand(inherited && manifest.table(inherited.table, 'dependencies')?.[name]) : own;
  if (!isTable(base)) return manifest.refuse(`\`${name}\` is inherited, but no [workspace.dependencies] has it`);

  const version = manifest.string(base, 'version');
  const source = readSource(manifest, base, inherits && inherited ? inherited.folder : manifest.folder);
  if (version === undefined && source.kind === 'registry') manifest.refuse(`\`${name}\` needs a version or a path`);
  const features = (inherits ? [base, own] : [own]).flatMap((table) => manifest.strings(table, 'features') ?? []);
  const foreign = features.find((feature) => /\/|^dep:/.test(feature));
  if (foreign) manifest.refuse(`\`${name}\` can be given only features of its own, and \`${foreign}\` is none`);
  const real = manifest.string(base, 'package');
  return {
    name,
    package: real ?? name,
    renamed: real !== undefined,
    requirement: version ?? '*',
    source,
    optional: manifest.boolean(own, 'optional') ?? false,
    // A member can turn on the defaults that its workspace turned off, but not the reverse.
    defaultFeatures:
      (manifest.boolean(base, manifest.spelling(base, 'default-features', inherits ? '2021' : edition)) ?? true) ||
      manifest.boolean(own, manifest.spelling(own, 'default-features', edition)) === true,
    features,
  };
}

function readSource(manifest: Manifest, table: Table, folder: string): DependencySource {
  const [path, url] = [manifest.string(table, 'path'), manifest.string(table, 'git')];
  if (url !== undefined) return { kind: 'git', url };
  if (path !== undefined) return { kind: 'path', folder: resolvePath(folder, path) };
  const registry = manifest.string(table, 'registry') ?? manifest.string(table, 'registry-index');
  return { kind: 'registry', ...(registry !== undefined && registry !== 'crates-io' && { registry }) };
}

/** The folders that `[patch]` and `[replace]` put in place of other packages. */
export function patchFolders(manifest: Manifest): string[] {
  const sections = [...Object.values(manifest.table(manifest.root, 'patch') ?? {}), manifest.root.replace];
  return sections
    .filter(isTable)
    .flatMap((section) => Object.values(section).filter(isTable))
    .map((entry) => readSource(manifest, entry, manifest.folder))
    .flatMap((source) => (source.kind === 'path' ? [source.folder] : []));
}
