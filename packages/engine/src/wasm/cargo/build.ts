import { libraryOf, type Target, type Workspace } from '@crabrix/project/cargo';
import { type DebugBuild, type Driver, type Observer, unsupported } from '../../backend.ts';
import type { CargoConfig } from '../../cargo/config.ts';
import { ADAPTATIONS, BORROWED } from '../../crates/adaptations.ts';
import { DEBUG_CRATE } from '../../debug/crate.ts';
import { sourceArgument } from '../../rustc-arguments.ts';
import { profileArguments } from '../arguments.ts';
import { type Compiler, DEAF, DEBUG_LIBRARY, digest } from '../compiler.ts';
import type { Controls } from '../controls.ts';
import { READS_ARGUMENTS } from '../facades.ts';
import { stabilisedFeatures } from '../features.ts';
import type { Sources } from '../sources.ts';
import { SYSTEM_FOLDER } from '../task.ts';
import { closure, edgesOf, type Unit } from './graph.ts';
import { BuildFailure, type BuiltLibrary, type Libraries, type LinkedCompilation } from './libraries.ts';
import {
  cargoVariables,
  configVariables,
  crateName,
  environment,
  lintArguments,
  type ProfileChoice,
  profileOf,
  SHELL_VARIABLES,
} from './settings.ts';

/** What every step of one job shares. */
export interface Context {
  driver: Driver;
  compiler: Compiler;
  libraries: Libraries;
  workspace: Workspace;
  sources: Sources;
  profile: ProfileChoice;
  config: CargoConfig;
}

/** A target, as one of the crates that Cargo makes of it. */
export interface Crate {
  unit: Unit;
  target: Target;
  /** A `test` has `cfg(test)`; a `doctest` is one example from the library's documentation. */
  role: 'plain' | 'test' | 'doctest';
}

const LINKABLE = ['lib', 'rlib', 'dylib'];

export function isLibrary({ target, role }: Crate): boolean {
  return role === 'plain' && !target.crateTypes.includes('bin');
}

export function usesDevDependencies({ target, role }: Crate): boolean {
  return role !== 'plain' || (target.kind !== 'lib' && target.kind !== 'bin');
}

/** The libraries that a crate can name, by those names. */
export function externsOf(crate: Crate): Map<string, Unit> {
  const { unit, target, role } = crate;
  const edges: [string | undefined, Unit][] = edgesOf(
    unit,
    usesDevDependencies(crate) ? ['normal', 'dev'] : ['normal'],
  ).map(([dependency, next]) => [dependency.renamed ? crateName(dependency) : undefined, next]);
  if (target.kind !== 'lib' || role === 'doctest') edges.push([undefined, unit]);
  return new Map(
    edges.flatMap(([name, next]): [string, Unit][] => {
      const library = libraryOf(next.package);
      return library?.crateTypes.some((type) => LINKABLE.includes(type)) ? [[name ?? library.name, next]] : [];
    }),
  );
}

/** The libraries of one job, and the compiler's command for each crate that uses them. */
export class Build {
  readonly #context: Context;
  readonly #debug?: DebugBuild;
  readonly #built = new Map<Unit, BuiltLibrary>();

  constructor(context: Context, debug?: DebugBuild) {
    this.#context = context;
    this.#debug = debug;
  }

  /** The project's files that this crate's libraries are made of. */
  readFor(crate: Crate): string[] {
    return closure([...externsOf(crate).values()]).flatMap((unit) => this.#built.get(unit)?.read ?? []);
  }

  /** Compiles the libraries of these units, side by side where they allow. Throws a `BuildFailure`. */
  async compile(units: Unit[], controls: Controls, observer: Observer): Promise<void> {
    const pending = new Map<Unit, Promise<void>>();
    const all = closure(units);
    let done = 0;
    for (const unit of all) {
      const progress = () =>
        this.#context.driver.progress({ step: 'compiling', done, total: all.length, name: unit.package.name });
      const compile = async () => {
        await Promise.all(edgesOf(unit, ['normal']).map(([, next]) => pending.get(next)));
        const target = libraryOf(unit.package);
        if (target)
          this.#built.set(unit, await this.#library({ unit, target, role: 'plain' }, controls, observer, progress));
        done++;
      };
      pending.set(unit, compile());
    }
    await Promise.all(pending.values());
  }

  /** For one of the project's crates, once the libraries that it names are compiled. */
  compilation(crate: Crate): LinkedCompilation {
    const { sources, workspace, profile, config } = this.#context;
    const { unit, target, role } = crate;
    const { args, libraries } = this.#common(crate);
    const paths = sources.reach(target.path);
    const isProgram = !isLibrary(crate);
    return {
      goal: isProgram ? 'check' : 'library',
      args: [
        ...args,
        // Other crates would otherwise know a library's files by absolute paths, in panics and in diagnostics.
        ...(isProgram ? [] : ['--remap-path-prefix=/=']),
        ...(role === 'test' ? [target.harness ? '--test' : '--cfg=test'] : []),
        ...(profileOf(workspace, unit.package, profile).aborts ? ['-Cpanic=abort'] : []),
        ...(role === 'doctest' ? config.docCfgs : config.cfgs).map((cfg) => `--cfg=${cfg}`),
        ...(role === 'doctest' ? [] : lintArguments(unit.package)),
        ...(this.#debug ? ['--cap-lints=allow', `--extern=${DEBUG_CRATE.name}=${DEBUG_LIBRARY}`] : []),
      ],
      env: environment({
        ...SHELL_VARIABLES,
        ...configVariables(config),
        ...(unit.isPrimary && { CARGO_PRIMARY_PACKAGE: '1' }),
        ...cargoVariables(unit.package, target),
        // Cargo starts tests in their package's folder.
        ...(role !== 'plain' && { MIRI_CWD: `/${unit.package.folder}` }),
      }),
      features: stabilisedFeatures(target.edition),
      stable: true,
      libraries,
      files: sources.files,
      sources: this.#debug?.sources,
      rewrite: { root: target.path, edition: target.edition, paths },
      // The debugger's own reads of locals would break the aliasing rules for the program's raw pointers.
      checked: !this.#debug && sources.hasUnsafe([...paths, ...this.readFor(crate)]),
      readsArguments: sources.mention(READS_ARGUMENTS, paths),
      texts: sources.texts,
    };
  }

  async #library(crate: Crate, controls: Controls, observer: Observer, onCompile: () => void): Promise<BuiltLibrary> {
    const { libraries, sources } = this.#context;
    const { package: owner, pinned } = crate.unit;
    const file = `lib${crateName(crate.target)}${suffixOf(crate.unit)}.rlib`;
    if (!pinned)
      return libraries.local({ file, compilation: this.compilation(crate), controls, onCompile }, sources, observer);

    const { cfgs = [], generated = {} } = ADAPTATIONS[owner.name]?.(owner.version) ?? {};
    const { path: root, edition } = crate.target;
    const common = this.#common(crate);
    const out = `${owner.folder}/out`;
    const compilation = {
      goal: 'library' as const,
      args: [
        ...common.args,
        '--cap-lints=allow',
        ...(pinned.borrows ? [`--extern=${BORROWED}`] : []),
        ...['miri', ...cfgs].map((cfg) => `--cfg=${cfg}`),
      ],
      env: environment({ ...cargoVariables(owner, crate.target), OUT_DIR: `/${out}` }),
      features: [
        ...(edition === '2024' ? stabilisedFeatures(edition) : ['diagnostic_namespace']),
        ...(pinned.borrows ? ['rustc_private'] : []),
      ],
      libraries: common.libraries,
      files: pinned.files,
      sources: Object.fromEntries(Object.entries(generated).map(([name, text]) => [`${out}/${name}`, text])),
      ...(edition === '2024' && {
        rewrite: { root, edition, paths: [...pinned.files.keys()].filter((path) => path.endsWith('.rs')) },
      }),
    };
    let firstError: string | undefined;
    const diagnostic: Observer['diagnostic'] = ({ message }) => {
      firstError ??= message;
    };
    const order = { file, compilation, controls: { signal: controls.signal }, onCompile };
    return libraries.pinned(order, { ...DEAF, diagnostic }).catch((error) => {
      if (firstError === undefined) throw error;
      const what = `${owner.name} ${owner.version} with these features (${firstError})`;
      throw new BuildFailure(unsupported(`The wasm engine cannot compile ${what}. ${USE_CARGO}`));
    });
  }

  #common(crate: Crate): { args: string[]; libraries: BuiltLibrary[] } {
    const { workspace, profile } = this.#context;
    const { unit, target, role } = crate;
    const externs = externsOf(crate);
    const args = [
      sourceArgument(target.path),
      `--crate-name=${role === 'doctest' ? 'rust_out' : crateName(target)}`,
      `--edition=${target.edition}`,
      '--error-format=json',
      ...(isLibrary(crate)
        ? ['--crate-type=lib', `-Cmetadata=${suffixOf(unit)}`, `-Cextra-filename=${suffixOf(unit)}`]
        : []),
      ...[...unit.features].sort().map((feature) => `--cfg=feature=${JSON.stringify(feature)}`),
      ...profileArguments(profileOf(workspace, unit.package, profile)),
      ...[...externs].map(([name, next]) => `--extern=${name}=${SYSTEM_FOLDER}/${this.#built.get(next)?.file}`),
    ];
    return { args, libraries: closure([...externs.values()]).flatMap((each) => this.#built.get(each) ?? []) };
  }
}

export const USE_CARGO = 'Run this on a participant who has Cargo, such as one started with `crabrix runner`.';

/** Tells apart the versions of one crate. */
function suffixOf({ package: { manifestPath } }: Unit): string {
  return `-${digest(manifestPath).slice(0, 12)}`;
}
