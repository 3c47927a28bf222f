import { posix } from 'node:path';
import { buildTimeTargets, isTable, type Workspace } from '@crabrix/project/cargo';
import type { SourceFile } from '@crabrix/runtime';
import { type CargoConfig, parseToml } from '../../cargo/config.ts';

/** A fingerprint for each thing that may run while a project compiles, such as a build script or a macro crate. */
export function makersOf(
  workspace: Workspace,
  files: readonly SourceFile[],
  config: CargoConfig,
  lock: string,
): string[] {
  const targets = buildTimeTargets(workspace);
  const own = targets.flatMap(({ package: owner, target }) => {
    const folder = posix.dirname(target.path);
    // Beside a manifest lies the whole package, which a build script's modules cannot be told from.
    const hasOwnFolder = folder !== (owner.folder || '.');
    return files.filter(({ path }) => path === target.path || (hasOwnFolder && path.startsWith(`${folder}/`)));
  });
  const crates = [parseToml(lock)?.package].flat().filter(isTable);
  return [
    ...targets.map(({ target }) => `root ${target.path}`),
    ...own.map(({ path, hash }) => `file ${path} ${hash}`),
    ...crates.filter(({ source }) => source).map(({ name, version, source }) => `crate ${name} ${version} ${source}`),
    // LD_PRELOAD, for one, runs code in the compiler.
    ...Object.entries(config.env).map((variable) => `env ${JSON.stringify(variable)}`),
  ];
}
