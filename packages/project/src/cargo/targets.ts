import type { Manifest } from './manifest.ts';
import type { CargoEdition, Table, Target, TargetKind } from './model.ts';
import { resolvePath } from './paths.ts';
import type { Sources } from './sources.ts';

interface Found {
  name: string;
  path: string;
}

interface Context {
  manifest: Manifest;
  sources: Sources;
  fields: Table;
  name: string;
  edition: CargoEdition;
}

const CONVENTIONS = {
  bin: { folder: 'src/bin', auto: 'autobins' },
  example: { folder: 'examples', auto: 'autoexamples' },
  test: { folder: 'tests', auto: 'autotests' },
  bench: { folder: 'benches', auto: 'autobenches' },
} as const;

const FORBIDDEN_PROGRAMS = ['build', 'deps', 'examples', 'incremental'];

/** What the manifest declares and what Cargo discovers beside it, in Cargo's order. */
export function readTargets(context: Context): Target[] {
  const library = readLibrary(context);
  const targets = [
    ...library,
    ...(['bin', 'example', 'test', 'bench'] as const).flatMap((kind) => readKind(context, kind, library.length > 0)),
  ];
  if (targets.length === 0) {
    context.manifest.refuse('the package has no target: add src/main.rs, src/lib.rs, a [lib] or a [[bin]]');
  }
  return [...targets, ...readBuildScript(context)];
}

function readLibrary(context: Context): Target[] {
  const { manifest, fields, edition } = context;
  const usual = firstFile(context, ['src/lib.rs']);
  const declared = manifest.table(manifest.root, 'lib');
  if (!declared && (!usual || manifest.boolean(fields, 'autolib') === false)) return [];
  const table = declared ?? {};
  const name = manifest.string(table, 'name') ?? context.name.replaceAll('-', '_');
  if (name.includes('-')) manifest.refuse(`the library's name \`${name}\` cannot have a hyphen`);
  const path =
    declaredPath(manifest, table) ?? usual ?? firstFile(context, edition === '2015' ? [`src/${name}.rs`] : []);
  if (path !== undefined) return [target(context, 'lib', { name, path }, table)];
  manifest.refuse(`the library \`${name}\` has no src/lib.rs and no \`path\``);
  return [];
}

function readKind(context: Context, kind: keyof typeof CONVENTIONS, hasLibrary: boolean): Target[] {
  const { manifest, sources, fields, edition } = context;
  const { folder, auto } = CONVENTIONS[kind];
  const main = kind === 'bin' ? firstFile(context, ['src/main.rs']) : undefined;
  const usual = resolvePath(manifest.folder, folder);
  const found = [
    ...(main ? [{ name: context.name, path: main }] : []),
    ...sources
      .rootsIn(usual)
      .map((path) => ({ name: path.slice(usual.length + 1).replace(/(\/main)?\.rs$/, ''), path })),
  ];
  const tables = manifest.tables(manifest.root, kind);

  const declared = (tables ?? []).flatMap((table) => {
    const name = manifest.string(table, 'name');
    if (!name) return manifest.refuse(`a [[${kind}]] needs a \`name\``) ?? [];
    const named = found.filter((root) => root.name === name);
    const path =
      declaredPath(manifest, table) ??
      (named.length === 1 ? named[0]?.path : undefined) ??
      firstFile(context, edition === '2015' ? pathsOf2015(kind, name, hasLibrary) : []);
    if (path !== undefined) return [target(context, kind, { name, path }, table)];
    return manifest.refuse(`the ${kind} \`${name}\` needs a \`path\`, or one file at ${folder}/${name}.rs`) ?? [];
  });

  // In 2015, declaring one target of a kind turns discovery off for that kind.
  const discovers = manifest.boolean(fields, auto) ?? (edition !== '2015' || !tables);
  const [names, paths] = [new Set(declared.map(({ name }) => name)), new Set(declared.map(({ path }) => path))];
  const discovered = found.filter(({ name, path }) => discovers && !names.has(name) && !paths.has(path));
  const targets = [...declared, ...discovered.map((root) => target(context, kind, root, {}))];
  targets.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  for (const [index, { name }] of targets.entries()) {
    if (name === targets[index - 1]?.name) manifest.refuse(`two ${kind} targets are named \`${name}\``);
    if (kind === 'bin' && FORBIDDEN_PROGRAMS.includes(name)) manifest.refuse(`a program cannot be named \`${name}\``);
  }
  return targets;
}

function pathsOf2015(kind: TargetKind, name: string, hasLibrary: boolean): string[] {
  if (kind === 'bin') return [...(hasLibrary ? [] : [`src/${name}.rs`]), 'src/main.rs', 'src/bin/main.rs'];
  return kind === 'bench' && name === 'bench' ? ['src/bench.rs'] : [];
}

function readBuildScript(context: Context): Target[] {
  const { manifest, fields } = context;
  if (fields.build === false) return [];
  const stated = fields.build === true ? 'build.rs' : manifest.string(fields, 'build');
  const path = stated === undefined ? firstFile(context, ['build.rs']) : resolvePath(manifest.folder, stated);
  if (path === undefined) return [];
  const stem = path.slice(path.lastIndexOf('/') + 1).replace(/\.[^.]*$/, '');
  return [target(context, 'build-script', { name: `build-script-${stem}`, path }, {})];
}

function declaredPath(manifest: Manifest, table: Table): string | undefined {
  const path = manifest.string(table, 'path');
  return path === undefined ? undefined : resolvePath(manifest.folder, path);
}

function firstFile({ manifest, sources }: Context, paths: string[]): string | undefined {
  return paths.map((path) => resolvePath(manifest.folder, path)).find((path) => sources.has(path));
}

function target({ manifest, edition }: Context, kind: TargetKind, found: Found, table: Table): Target {
  const isMacro = kind === 'lib' && manifest.boolean(table, manifest.spelling(table, 'proc-macro', edition));
  const stated = manifest.strings(table, manifest.spelling(table, 'crate-type', edition));
  const crateTypes = isMacro ? ['proc-macro'] : (stated ?? [kind === 'lib' ? 'lib' : 'bin']);
  const isLinkable = kind === 'lib' && crateTypes.some((type) => ['lib', 'rlib', 'proc-macro'].includes(type));
  return {
    kind,
    ...found,
    edition: manifest.edition(table) ?? edition,
    crateTypes,
    test: manifest.boolean(table, 'test') ?? (kind === 'lib' || kind === 'bin' || kind === 'test'),
    doctest: isLinkable && (manifest.boolean(table, 'doctest') ?? true),
    harness: manifest.boolean(table, 'harness') ?? true,
    requiredFeatures: kind === 'lib' ? [] : (manifest.strings(table, 'required-features') ?? []),
  };
}
