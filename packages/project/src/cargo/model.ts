/** A project as Cargo sees it. Every path is relative to the project's folder, which is itself `''`. */

export type CargoEdition = '2015' | '2018' | '2021' | '2024';

export type Table = Readonly<Record<string, unknown>>;

export interface ProjectFiles {
  paths: Iterable<string>;
  /** Only ever asked for a Cargo.toml that is among `paths`. */
  read(path: string): string;
}

export type TargetKind = 'lib' | 'bin' | 'example' | 'test' | 'bench' | 'build-script';

export interface Target {
  kind: TargetKind;
  name: string;
  /** The crate's root. A manifest may name one that does not exist. */
  path: string;
  edition: CargoEdition;
  /** As for `--crate-type`: `bin`, `lib`, `cdylib`, `proc-macro` and so on. */
  crateTypes: string[];
  /** Whether a plain `cargo test` runs it. */
  test: boolean;
  doctest: boolean;
  /** False when its tests are a `main` of its own. */
  harness: boolean;
  requiredFeatures: string[];
}

export type DependencySource =
  /** `registry` is absent for crates.io. */
  | { kind: 'registry'; registry?: string }
  | { kind: 'git'; url: string }
  /** A `folder` that `isOutside` lies beyond the project. */
  | { kind: 'path'; folder: string };

export interface Dependency {
  /** Its key in the manifest, by which features and code name it. */
  name: string;
  package: string;
  /** Whether the manifest has a `package` key for it, so that `name` replaces the library's own. */
  renamed: boolean;
  kind: 'normal' | 'dev' | 'build';
  /** As written, or `*`. */
  requirement: string;
  source: DependencySource;
  optional: boolean;
  defaultFeatures: boolean;
  features: string[];
  /** A target triple or `cfg(…)`. */
  platform?: string;
}

export interface Package {
  name: string;
  version: string;
  folder: string;
  manifestPath: string;
  edition: CargoEdition;
  defaultRun?: string;
  targets: Target[];
  dependencies: Dependency[];
  /** With the implicit feature of each optional dependency. */
  features: Record<string, string[]>;
  /** The `[package]` table, with what it inherits filled in. */
  fields: Table;
  /** The `[lints]` table, its own or the workspace's. */
  lints: Table;
}

/** Something for which Cargo refuses a manifest. */
export interface ManifestProblem {
  path: string;
  line?: number;
  message: string;
}

export interface Workspace {
  /** The members, and every other package of the project that a path dependency or a patch leads to. */
  packages: Package[];
  members: Package[];
  /** What a command with no `--package` works on. */
  defaultMembers: Package[];
  /** The packages that `[patch]` or `[replace]` puts in place of published ones. */
  patches: Package[];
  resolver: '1' | '2' | '3';
  /** The root manifest as written, for `[profile]`, `[patch]` and the like. */
  manifest: Table;
  /** With any of these Cargo builds nothing, and the rest of this is a best guess. */
  problems: ManifestProblem[];
}
